"""Finds documents by title and path, and by their text. No model runs, so it can keep up with typing."""

import re
from collections.abc import Collection, Iterator

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils.translation import gettext

from knowledge import access
from knowledge.index.bm25 import bm25_search, query_terms
from knowledge.models import Document, Status
from knowledge.retrieval.backends import corpus_in
from knowledge.retrieval.scope import Scope
from knowledge.text.terms import terms_of
from ragsite.admin.search.results import Result, Search
from ragsite.text import clean_line, shorten

CHUNKS_PER_RESULT = 40  # Among which a document's best is sought, since one document can have many good ones.
WORDS_BEFORE, EXCERPT_LENGTH = 8, 180


def by_name(search: Search) -> Iterator[Result]:
    """Yield those that the user manages, which open in the console, and others in search, which open in the viewer."""
    managed = access.managed_collections(search.user)
    is_searchable = Exists(access.searchable_documents(search.user).filter(pk=OuterRef("pk")))
    documents = access.citable_documents(search.user).filter(Q(collection__in=managed) | is_searchable)
    rows = search.among(documents, "title", "path").values_list(
        "pk", "title", "path", "collection", "collection__name", "withdrawn_at", "newest_extraction__status"
    )
    managed_ids = set(managed.values_list("pk", flat=True))
    for pk, title, path, collection_id, collection, withdrawn_at, status in rows:
        route, badge = "document", ""
        if collection_id in managed_ids:
            route = "admin:knowledge_document_change"
            badge = "" if status in (None, Status.READY) else str(Status(status).label)
        badge = gettext("Withdrawn") if withdrawn_at else badge
        yield Result(title, reverse(route, args=[pk]), f"{collection} · {path}", badge)


def by_text(search: Search) -> Iterator[Result]:
    """Yield the documents in search that have all the words, by BM25. Each opens at its best passage."""
    weights = dict.fromkeys(terms_of(search.text), 1.0)
    if not weights or not (corpus := corpus_in(Scope(), search.user)).size:
        return
    if not (holders := corpus.extractions_with(query_terms(weights))):
        return
    by_chunk, by_extraction = bm25_search(corpus, weights, CHUNKS_PER_RESULT * search.limit)
    best = sorted(holders, key=lambda pk: (-by_extraction.get(pk, 0), pk))[: search.limit]
    chunks = corpus.chunks.filter(pk__in=list(by_chunk), extraction__in=best).only("extraction", "start", "end", "text")
    # A chunk also matches by its title and headings, so prefer one that shows the words itself.
    ranked = sorted(chunks, key=lambda chunk: (len(weights.keys() & terms_of(chunk.text)), by_chunk[chunk.pk]))
    passages = {chunk.extraction_id: chunk for chunk in ranked}
    documents = Document.objects.filter(live_extraction__in=best).select_related("collection")
    for document in sorted(documents, key=lambda document: best.index(document.live_extraction_id or 0)):
        passage = passages.get(document.live_extraction_id or 0)
        place = {"start": passage.start, "end": passage.end} if passage else None
        yield Result(
            document.title,
            reverse("document", args=[document.pk], query=place),
            f"{document.collection.name} · {document.path}",
            excerpt=excerpt_of(passage.text, weights) if passage else (),
        )


def excerpt_of(text: str, terms: Collection[str]) -> list[tuple[str, bool]]:
    """Return the text from just before its first match, in pieces, with whether each has one of the terms."""

    def matches(piece: str) -> bool:
        return any(term in terms for term in terms_of(piece))

    words = clean_line(text).split()
    start = max(next((n for n, word in enumerate(words) if matches(word)), 0) - WORDS_BEFORE, 0)
    shown = shorten(("…" if start else "") + " ".join(words[start:]), EXCERPT_LENGTH)
    return [(piece, matches(piece)) for piece in re.split(r"(\w+)", shown) if piece]
