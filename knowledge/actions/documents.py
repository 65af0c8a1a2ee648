import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib.auth.models import Group
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from knowledge import access
from knowledge.actions.originals import store_original
from knowledge.actions.reading import queue_reading
from knowledge.models import Collection, Document, DocumentVersion, Extraction, Status
from knowledge.parsing import title_from_filename
from knowledge.paths import normalise_path
from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR, Reader, user_of
from ragsite.accounts.models import User
from ragsite.jobs import enqueue
from ragsite.translation import gettext

CHANGED_TASK = "chat.notify_askers"  # By name, because answers belong to the app above this one.


@dataclass(frozen=True)
class Audience:
    """Narrows a document to some of its collection's readers. An empty one leaves only the admins."""

    groups: Sequence[Group] = ()
    users: Sequence[User] = ()

    @classmethod
    def if_any(cls, groups: Iterable[Group] = (), users: Iterable[User] = ()) -> "Audience | None":
        audience = cls(list(groups), list(users))
        return audience if audience.groups or audience.users else None

    @classmethod
    def of(cls, document: Document) -> "Audience | None":
        named = list(document.allowed_groups.all()), list(document.allowed_users.all())
        return cls(*named) if document.restricted else None


def add_document(
    actor: Reader,
    collection: Collection,
    path: str,
    file: "File[Any]",
    audience: Audience | None = None,
    effective_date: datetime.date | None = None,
) -> Document:
    """A new document, a new version of the one at this path, or nothing if the bytes are the same.

    Without an audience, a document keeps the one that it has.
    """
    access.require_manager(actor)
    path = normalise_path(path)
    with transaction.atomic():
        original = store_original(file)
        document, _ = Document.objects.select_for_update().get_or_create(
            collection=collection, path=path, defaults={"title": title_from_filename(path)}
        )
        if audience:
            for each in (document, *document.members.all()):
                set_audience(each, audience, actor)
        version = document.versions.order_by("number").last()
        if version is None or version.sha256 != original.sha256:
            version = DocumentVersion.objects.create(
                document=document,
                number=version.number + 1 if version else 1,
                original=original.name,
                sha256=original.sha256,
                size=original.size,
                effective_date=effective_date or timezone.localdate(),
                uploaded_by=user_of(actor),
            )
            record_about(document, actor, audit.Action.UPLOADED, version=version.number, sha256=version.sha256)
            _queue_reading(document, version, is_bulk=user_of(actor) is None)
        elif _has_failed(document) or (document.is_archive and document.withdrawn_at):
            _queue_reading(document, version, is_bulk=user_of(actor) is None)
        if document.withdrawn_at:
            record_about(document, actor, audit.Action.RESTORED)
        if document.withdrawn_at and document.live_extraction_id != document.newest_extraction_id:
            document.live_extraction = None  # What was withdrawn must not serve while its successor is read.
        document.withdrawn_at, document.is_missing = None, False
        document.save()
    return document


def follow_document(
    collection: Collection,
    path: str,
    file: "File[Any]",
    audience: Audience | None = None,
    effective_date: datetime.date | None = None,
) -> Document | None:
    """`add_document` for a source or an archive, which must not bring back what an admin withdrew."""
    withdrawn = Document.objects.filter(collection=collection, path=path, is_missing=False).exclude(withdrawn_at=None)
    return None if withdrawn.exists() else add_document(OPERATOR, collection, path, file, audience, effective_date)


@transaction.atomic
def reprocess_document(actor: Reader, document: Document) -> None:
    """Reads the newest version again. The present reading serves until the new one is ready."""
    access.require_manager(actor)
    document = locked(document)
    if document.withdrawn_at is None:
        _queue_reading(document, document.versions.latest("number"), is_bulk=True)
        document.save()


@transaction.atomic
def withdraw_document(actor: Reader, document: Document) -> None:
    """Out of search at once. Versions and text stay, so that old citations still open."""
    access.require_manager(actor)
    _withdraw(actor, locked(document), is_missing=False)


@transaction.atomic
def withdraw_missing_document(document: Document) -> None:
    document = locked(document)
    if document.withdrawn_at is None:
        _withdraw(OPERATOR, document, is_missing=True)


def _withdraw(actor: Reader, document: Document, is_missing: bool) -> None:
    if document.withdrawn_at is None:
        record_about(document, actor, audit.Action.WITHDRAWN)
    document.withdrawn_at, document.is_missing = document.withdrawn_at or timezone.now(), is_missing
    document.save(update_fields=["withdrawn_at", "is_missing"])
    announce_change(document.pk)
    for member in document.members.all():
        withdraw_missing_document(member)
    Extraction.objects.filter(version__document=document, status__in=Extraction.PENDING).update(
        status=Status.FAILED, error=gettext("The document was withdrawn before it had been read.")
    )


@transaction.atomic
def restore_document(actor: Reader, document: Document) -> None:
    access.require_manager(actor)
    document = locked(document)
    if document.withdrawn_at and not document.purged_at:
        record_about(document, actor, audit.Action.RESTORED)
        document.withdrawn_at, document.is_missing = None, False
        if _has_failed(document) or document.is_archive:
            _queue_reading(document, document.versions.latest("number"))
        document.save()


def announce_change(document_id: UUID) -> None:
    """So that those whose answers cited it can be told."""
    enqueue(CHANGED_TASK, document_id=str(document_id))


def record_about(document: Document, actor: Reader, action: str, **details: Any) -> None:
    audit.record(actor, action, document.path, collection=document.collection.name, id=document.pk, **details)


def set_audience(document: Document, audience: Audience | None, actor: Reader = OPERATOR) -> None:
    if (readers := _named(audience)) != _named(Audience.of(document)):
        record_about(document, actor, audit.Action.PERMISSIONS_CHANGED, **readers)
    document.restricted = audience is not None
    document.save(update_fields=["restricted"])
    document.allowed_groups.set(audience.groups if audience else [])
    document.allowed_users.set(audience.users if audience else [])


def locked(document: Document) -> Document:
    return Document.objects.select_for_update().get(pk=document.pk)


def _named(audience: Audience | None) -> dict[str, Any]:
    if audience is None:
        return {"restricted": False}
    return {"restricted": True, "groups": sorted(map(str, audience.groups)), "people": sorted(map(str, audience.users))}


def _has_failed(document: Document) -> bool:
    return Extraction.objects.filter(pk=document.newest_extraction_id or 0, status=Status.FAILED).exists()


def _queue_reading(document: Document, version: DocumentVersion, is_bulk: bool = False) -> None:
    """The job commits with the rows that it is about. The caller saves the document."""
    document.newest_extraction = Extraction.objects.create(version=version)
    document.updated_at = timezone.now()
    queue_reading(document.newest_extraction, is_bulk)
