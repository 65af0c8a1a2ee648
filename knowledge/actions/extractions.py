"""An extraction's state changes, from queued to ready or failed. Each is conditional, so jobs may repeat."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from knowledge.actions.embedding_models import lock_spaces
from knowledge.actions.versions import serve_version_in_effect
from knowledge.models import Acronym, Chunk, Document, Embedding, EmbeddingSpace, Extraction, Status
from knowledge.parsing import ParsedFile
from knowledge.text.acronyms import acronyms_in
from knowledge.text.languages import language_of
from knowledge.text.terms import name_of, terms_of
from ragsite.text import clean_line

INSERT_BATCH = 500


class ExtractionCancelled(Exception):
    """The document has been withdrawn or replaced, so its extraction can stop."""


class SpaceChanged(Exception):
    """Another embedding model took over while the document was being embedded."""


def begin_extraction(extraction_id: int) -> Extraction | None:
    pending = Extraction.objects.filter(pk=extraction_id, status__in=Extraction.PENDING)
    if not pending.update(status=Status.PROCESSING, stage=Extraction.Stage.READING, progress=0, started_at=Now()):
        return None
    return Extraction.objects.select_related("version__document__collection").filter(pk=extraction_id).first()


def record_progress(extraction: Extraction, stage: str, share: float) -> None:
    if not Extraction.objects.filter(pk=extraction.pk, status=Status.PROCESSING).update(stage=stage, progress=share):
        raise ExtractionCancelled


def fail_extraction(extraction_id: int, reason: str) -> None:
    Extraction.objects.filter(pk=extraction_id, status__in=Extraction.PENDING).update(
        status=Status.FAILED, error=clean_line(reason), finished_at=timezone.now()
    )


@transaction.atomic
def publish_extraction(
    extraction: Extraction,
    parsed: ParsedFile,
    chunks: Sequence[Chunk],
    space: EmbeddingSpace,
    vectors: Sequence[Sequence[float]],
) -> None:
    """Store the text, chunks and vectors, and make the version in effect live, all in one transaction."""
    lock_spaces(shared=True)
    if not EmbeddingSpace.objects.filter(pk=space.pk, is_active=True).exists():
        raise SpaceChanged
    if not Extraction.objects.filter(pk=extraction.pk, status=Status.PROCESSING).exists():
        return
    Chunk.objects.bulk_create(chunks, batch_size=INSERT_BATCH)
    Acronym.objects.bulk_create(
        Acronym(chunk=chunk, short=short.upper(), long=long, terms=terms_of(long))
        for chunk in chunks
        for short, long in acronyms_in(chunk.text).items()
        if terms_of(long)
    )
    embeddings = [
        Embedding(space=space, chunk=chunk, vector=vector) for chunk, vector in zip(chunks, vectors, strict=True)
    ]
    Embedding.objects.bulk_create(embeddings, batch_size=INSERT_BATCH)
    # Locked late: whoever waits for this row blocks all uploads, and a large file's vectors take long to insert.
    document = Document.objects.select_for_update(no_key=True).filter(pk=extraction.version.document_id).first()
    is_still_wanted = Extraction.objects.filter(pk=extraction.pk, status=Status.PROCESSING).update(
        status=Status.READY,
        title=parsed.title,
        name=name_of(parsed.title),
        language=language_of(parsed.layout.text),
        media_type=parsed.media_type,
        warnings=[clean_line(warning) for warning in parsed.warnings],
        text=parsed.layout.text,
        spans=parsed.layout.spans,
        page_starts=parsed.layout.page_starts,
        boxes=parsed.layout.boxes,
        chunk_count=len(chunks),
        finished_at=timezone.now(),
    )
    if document and is_still_wanted:
        serve_version_in_effect(document)
    else:
        transaction.set_rollback(True)
