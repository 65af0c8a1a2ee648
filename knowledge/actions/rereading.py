"""Reading stored versions again after an upgrade. Each keeps serving, unchanged, until its new reading is ready."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from knowledge.actions.common import lock_library
from knowledge.actions.documents import reprocess_document
from knowledge.actions.reading import INGEST_TASK, REREADING
from knowledge.models import Document, DocumentVersion, Extraction, Status
from knowledge.parsing import ParsedFile
from ragsite.accounts.identity import OPERATOR
from ragsite.jobs import enqueue

REREAD_TASK = "knowledge.reread"
WITHHOLD_TASK = "chat.withhold_answers"  # By name, because answers belong to the app above this one.
BATCH = 50


def outdated_versions() -> QuerySet[DocumentVersion]:
    """Return the versions that an older parser read. A migration marks their extractions when the parsers change."""
    outdated = Extraction.objects.filter(is_outdated=True).values("version")
    versions = DocumentVersion.objects.filter(pk__in=outdated, withdrawn_at=None, document__withdrawn_at=None)
    return versions.exclude(original="")


@transaction.atomic
def queue_rereading() -> None:
    """Queue the next outdated versions, current ones first, and then this job again."""
    lock_library()
    pending = Extraction.objects.filter(version=OuterRef("pk"), status__in=Extraction.PENDING)
    versions = list(outdated_versions().filter(~Exists(pending)).order_by("-replaced_at", "pk")[:BATCH])
    for version in versions:
        if version.document.is_archive:  # Only an archive's newest extraction unpacks it.
            version.extractions.update(is_outdated=False)
            reprocess_document(OPERATOR, version.document)
        else:
            enqueue(INGEST_TASK, priority=REREADING, extraction_id=Extraction.objects.create(version=version).pk)
    if versions:
        enqueue(REREAD_TASK)


def replace_earlier_readings(document: Document, extraction: Extraction, parsed: ParsedFile) -> None:
    """Let a ready extraction take the place of its version's earlier ones, and close those that show more than it."""
    earlier = Extraction.objects.filter(version=extraction.version_id, pk__lt=extraction.pk)
    if Document.objects.filter(pk=document.pk, newest_extraction__in=earlier).update(newest_extraction=extraction):
        document.newest_extraction = extraction
    read = earlier.filter(status=Status.READY, shows_hidden=False)
    leaves_hidden_out = bool(parsed.hidden) and not extraction.version.reads_hidden
    if leaves_hidden_out or parsed.covered:
        showing = read.exclude(text=parsed.layout.text) if leaves_hidden_out else read.filter(is_outdated=True)
        for pk in showing.values_list("pk", flat=True):
            Extraction.objects.filter(pk=pk).update(shows_hidden=True)
            enqueue(WITHHOLD_TASK, extraction_id=pk, successor_id=extraction.pk)
    earlier.filter(is_outdated=True).update(is_outdated=False)
