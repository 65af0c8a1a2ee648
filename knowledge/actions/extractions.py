"""An extraction's way from queued to ready or failed. Each step is conditional, so jobs may repeat."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from knowledge.models import Chunk, Document, Embedding, EmbeddingSpace, Extraction, Status
from knowledge.parsing import ParsedFile
from ragsite.text import clean_line

INSERT_BATCH = 500


def begin_extraction(extraction_id: int) -> Extraction | None:
    pending = Extraction.objects.filter(pk=extraction_id, status__in=Extraction.PENDING)
    if not pending.update(status=Status.PROCESSING):
        return None
    return Extraction.objects.select_related("version__document").get(pk=extraction_id)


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
    """Text, chunks, vectors and the document's pointer change together or not at all."""
    document = Document.objects.select_for_update().get(pk=extraction.version.document_id)
    is_still_wanted = Extraction.objects.filter(pk=extraction.pk, status=Status.PROCESSING).update(
        status=Status.READY,
        title=parsed.title,
        media_type=parsed.media_type,
        warnings=[clean_line(warning) for warning in parsed.warnings],
        text=parsed.layout.text,
        spans=parsed.layout.spans,
        page_starts=parsed.layout.page_starts,
        boxes=parsed.layout.boxes,
        chunk_count=len(chunks),
        finished_at=timezone.now(),
    )
    if not is_still_wanted:
        return
    Chunk.objects.bulk_create(chunks, batch_size=INSERT_BATCH)
    embeddings = [
        Embedding(space=space, chunk=chunk, vector=vector) for chunk, vector in zip(chunks, vectors, strict=True)
    ]
    Embedding.objects.bulk_create(embeddings, batch_size=INSERT_BATCH)
    # Two workers may finish two versions in either order.
    if extraction.pk > (document.live_extraction_id or 0):
        document.live_extraction, document.title = extraction, parsed.title
        document.save(update_fields=["live_extraction", "title"])
