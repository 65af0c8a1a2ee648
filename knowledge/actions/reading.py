"""Queues the reading of a file. Small files that were uploaded singly go first, and have a slot kept for them."""

from knowledge.models import Extraction
from ragsite.jobs import Queue, enqueue

INGEST_TASK = "knowledge.ingest"
SMALL_BYTES = 2**20
# Priorities. The slots for ingestion serve both queues.
SMALL, SINGLE, BULK = 2, 1, 0


def queue_reading(extraction: Extraction, is_bulk: bool) -> None:
    """Bulk is whatever nobody waits for file by file: an archive's files, a sync, a folder, "Read again"."""
    if is_bulk or extraction.version.size > SMALL_BYTES:
        enqueue(INGEST_TASK, priority=BULK if is_bulk else SINGLE, extraction_id=extraction.pk)
    else:
        enqueue(INGEST_TASK, queue=Queue.UPLOADS, priority=SMALL, extraction_id=extraction.pk)
