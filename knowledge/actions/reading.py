"""Queueing extractions by priority. Small files that were uploaded singly go first, and have a reserved worker slot."""

from django.db.models import Q
from django.db.models.functions import Now

from knowledge.models import Extraction
from ragsite.jobs import Queue, enqueue, move_waiting_jobs, open_jobs

INGEST_TASK = "knowledge.ingest"
TINY_BYTES, SMALL_BYTES = 2**13, 2**20
BURST = 5  # Only this many of one person's uploads, the latest, keep their priority.
# Priorities. The slots for ingestion serve both queues.
TINY, SMALL, SINGLE, BULK, REREADING = 3, 2, 1, 0, -1


class TooSlowForUploadSlot(Exception):
    """A small file has turned out to be slow, so its job must move from the reserved slot to the ingestion queue."""


def queue_extraction(extraction: Extraction, is_bulk: bool) -> None:
    """Queue the extraction. Bulk work is what nobody awaits file by file: archives, syncs, folders and reprocessing."""
    if is_bulk or extraction.version.size > SMALL_BYTES:
        enqueue(INGEST_TASK, priority=BULK if is_bulk else SINGLE, extraction_id=extraction.pk)
        return
    priority = TINY if extraction.version.size <= TINY_BYTES else SMALL
    enqueue(INGEST_TASK, queue=Queue.UPLOADS, priority=priority, extraction_id=extraction.pk)
    # A program that uploads thousands of files one by one would otherwise fill the reserved slot.
    waiting = open_jobs(INGEST_TASK).filter(queue_name=Queue.UPLOADS, status="todo")
    jobs = dict(waiting.values_list("args__extraction_id", "pk"))
    if len(jobs) > BURST:
        own = Extraction.objects.filter(pk__in=jobs, version__uploaded_by=extraction.version.uploaded_by_id)
        earlier = own.order_by("-pk").values_list("pk", flat=True)[BURST:]
        move_waiting_jobs([jobs[pk] for pk in earlier], Queue.INGESTION, BULK)


def is_upload_waiting() -> bool:
    is_due = Q(scheduled_at=None) | Q(scheduled_at__lte=Now())
    return open_jobs(INGEST_TASK).filter(is_due, queue_name=Queue.UPLOADS, status="todo").exists()
