"""Gives chunks their keyword terms.

A document's names are terms of its first chunk, so rights, packing and purging treat them as they do any other.
"""

from knowledge.index.segments import mark_terms_changed
from knowledge.models import Chunk, Document
from knowledge.text.document_names import document_names
from knowledge.text.identifiers import sections_begun
from knowledge.text.keywords import further_terms
from knowledge.text.terms import as_tsvector, terms_of


def set_terms(chunk: Chunk, path: str, title: str, text: str) -> None:
    """Set the terms of a chunk of the document with this path, title and text, without saving it."""
    words = terms_of(chunk.searchable_text)
    further = further_terms(chunk.searchable_text) + sections_begun(chunk.text, chunk.headings)
    names = document_names(path, title, text) if chunk.position == 0 else []
    # The further terms spell the same words again, so they add nothing to the length.
    chunk.terms, chunk.term_count = as_tsvector(words + further + names), len(words)


def index_new_path(document: Document) -> None:
    """Let search know the document by its present path alone. Call in the transaction that holds its lock."""
    for pk in document.versions.filter(extractions__chunk_count__gt=0).values_list("extractions", flat=True):
        mark_terms_changed(pk)
        for chunk in Chunk.objects.filter(extraction=pk, position=0).select_related("extraction"):
            set_terms(chunk, document.path, chunk.extraction.title, chunk.extraction.text)
            chunk.save(update_fields=["terms", "term_count"])
