"""Erasing a document for good. It is hidden at once; a job then erases the answers that used it, and the rest."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from knowledge import access
from knowledge.actions.documents import record_about, withdraw_document
from knowledge.actions.originals import erase_if_unused
from knowledge.actions.segments import erase_terms_of
from knowledge.models import Chunk, Document, Embedding, Extraction, SourceItem
from ragsite.accounts import audit
from ragsite.accounts.identity import Reader
from ragsite.jobs import enqueue

PURGE_TASK = "chat.purge_document"  # By name, because answers belong to the app above this one.


def purged_along_with(documents: QuerySet[Document]) -> QuerySet[Document]:
    """These, the files of those that are archives, and every archive that holds a copy of any of them."""
    wanted = Document.objects.filter(Q(pk__in=documents.values("pk")) | Q(archive__in=documents.values("pk")))
    holders = Document.copies_in.through.objects.filter(from_document__in=wanted).values("to_document")
    return Document.objects.filter(Q(pk__in=wanted) | Q(pk__in=holders), purged_at=None)


@transaction.atomic
def purge_documents(actor: Reader, documents: QuerySet[Document]) -> list[Document]:
    access.require_manager(actor)
    doomed = list(purged_along_with(documents))
    Document.objects.filter(archive__in=doomed).update(archive=None)  # An archive's other files stay.
    SourceItem.objects.filter(document__in=doomed).update(document=None, memo={})
    for document in doomed:
        withdraw_document(actor, document)
        record_about(document, actor, audit.Action.PURGED)
        # The path is given up, so that uploading it again makes another document.
        Document.objects.filter(pk=document.pk).update(purged_at=timezone.now(), path=f"../{document.pk}")
        queue_erasing(document.pk)
    return doomed


def queue_erasing(document_id: UUID, in_seconds: int = 0) -> None:
    enqueue(PURGE_TASK, delay_s=in_seconds, document_id=str(document_id))


@transaction.atomic
def erase_document(document_id: UUID) -> None:
    """Once nothing refers to its passages."""
    document = Document.objects.select_for_update().filter(pk=document_id).exclude(purged_at=None).first()
    if document is None:
        return
    originals = list(document.versions.order_by("sha256").values_list("sha256", "original"))
    erase_terms_of(Extraction.objects.filter(version__document=document))
    Embedding.objects.filter(chunk__extraction__version__document=document).delete()
    Chunk.objects.filter(extraction__version__document=document).only("pk").delete()
    Extraction.objects.filter(version__document=document).only("pk").delete()
    document.delete()
    for sha256, name in originals:
        erase_if_unused(sha256, name)
