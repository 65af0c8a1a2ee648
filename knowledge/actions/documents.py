"""Reprocessing, withdrawing and restoring documents."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext

from knowledge import access
from knowledge.actions import decisions
from knowledge.actions.common import audit_document, lock_document, lock_managed_document, queue_change_notices
from knowledge.actions.reading import queue_extraction
from knowledge.actions.versions import refresh_succession, serve_version_in_effect
from knowledge.models import Decision, Document, DocumentVersion, Extraction, Status
from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR, Reader


@transaction.atomic
def reprocess_document(actor: Reader, document: Document) -> None:
    """Extract the newest version again. The live extraction serves until the new one is ready."""
    document = lock_managed_document(actor, document)
    if document.withdrawn_at is None:
        start_extraction(document, document.versions.latest("number"), is_bulk=True)


@transaction.atomic
def withdraw_document(actor: Reader, document: Document) -> None:
    """Take the document and its members out of search at once. Versions and text stay, for old citations."""
    document = lock_managed_document(actor, document)
    members = list(document.members.filter(withdrawn_at=None, collection__in=access.managed_collections(actor)))
    mark_withdrawn(actor, document, is_missing=False)
    decisions.record_removal(document, Decision.Kind.WITHDRAWN, is_inherited=False)
    for member in members:
        mark_withdrawn(actor, lock_document(member), is_missing=True)
        decisions.record_removal(member, Decision.Kind.WITHDRAWN, is_inherited=True)


@transaction.atomic
def withdraw_missing_document(document: Document) -> None:
    """Withdraw a document whose file has left its source or archive. It is restored if the file returns."""
    document = lock_document(document)
    if document.withdrawn_at is None:
        mark_withdrawn(OPERATOR, document, is_missing=True)
        for member in document.members.filter(withdrawn_at=None):
            withdraw_missing_document(member)


@transaction.atomic
def restore_document(actor: Reader, document: Document) -> None:
    """Undo the document's last withdrawal. Versions that had been withdrawn before that stay withdrawn."""
    document = lock_managed_document(actor, document)
    if (withdrawn_at := document.withdrawn_at) is None:
        return
    members = document.members.filter(is_missing=True, collection__in=access.managed_collections(actor))
    for member in members.filter(withdrawn_at__gte=withdrawn_at):
        restore_document(actor, member)
    document.versions.filter(withdrawn_at=withdrawn_at).update(withdrawn_at=None)
    is_outdated = not document.is_missing and _archive_changed_since_withdrawal(document)
    mark_restored(actor, document)
    if has_failed(document):
        start_extraction(document, document.versions.latest("number"), is_bulk=True)
    if is_outdated and document.archive:
        reprocess_document(OPERATOR, document.archive)


def mark_withdrawn(actor: Reader, document: Document, is_missing: bool) -> None:
    """Mark the locked document and its versions as withdrawn, and fail its pending extractions."""
    if document.withdrawn_at is None:
        audit_document(document, actor, audit.Action.WITHDRAWN)
        document.withdrawn_at = timezone.now()
        document.versions.filter(withdrawn_at=None).update(withdrawn_at=document.withdrawn_at)
    document.is_missing = is_missing
    document.save(update_fields=["withdrawn_at", "is_missing"])
    queue_change_notices(document.pk)
    refresh_succession(document)
    Extraction.objects.filter(version__document=document, status__in=Extraction.PENDING).update(
        status=Status.FAILED, error=gettext("The document was withdrawn before it had been read.")
    )


def mark_restored(actor: Reader, document: Document) -> None:
    """End the locked document's withdrawal. Versions that are still marked as withdrawn stay so."""
    audit_document(document, actor, audit.Action.RESTORED)
    document.withdrawn_at, document.is_missing = None, False
    document.save(update_fields=["withdrawn_at", "is_missing"])
    standing = document.versions.filter(withdrawn_at=None).values_list("sha256", flat=True)
    decisions.forget_checksums(document.decisions.filter(kind=Decision.Kind.WITHDRAWN), standing)
    serve_version_in_effect(document)
    refresh_succession(document)


def start_extraction(document: Document, version: DocumentVersion, is_bulk: bool) -> None:
    """Create and queue an extraction of this version, as the locked document's newest."""
    document.newest_extraction = Extraction.objects.create(version=version)
    document.updated_at = timezone.now()
    document.save(update_fields=["newest_extraction", "updated_at"])
    queue_extraction(document.newest_extraction, is_bulk)


def has_failed(document: Document) -> bool:
    return Extraction.objects.filter(pk=document.newest_extraction_id or 0, status=Status.FAILED).exists()


def _archive_changed_since_withdrawal(member: Document) -> bool:
    """Return whether the member's archive was unpacked since the withdrawal, and can be unpacked again."""
    unpacked = Extraction.objects.filter(
        live_for=member.archive_id, live_for__newest_extraction__status=Status.READY, created_at__gt=member.withdrawn_at
    )
    return bool(member.archive_id) and unpacked.exclude(version__original="").exists()
