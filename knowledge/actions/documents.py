import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import Group
from django.core.files import File
from django.db import transaction
from django.utils import timezone
from procrastinate.contrib.django import app as jobs

from knowledge import access
from knowledge.actions.originals import store_original
from knowledge.models import Collection, Document, DocumentVersion, Extraction, Status
from knowledge.models.documents import LONGEST_PATH
from knowledge.parsing import title_from_filename
from ragsite.accounts.identity import Reader, user_of
from ragsite.accounts.models import User
from ragsite.errors import Refusal
from ragsite.text import clean

INGEST_TASK = "knowledge.ingest"


@dataclass(frozen=True)
class Audience:
    """Narrows a document to some of its collection's readers."""

    groups: Sequence[Group] = ()
    users: Sequence[User] = ()

    def __bool__(self) -> bool:
        return bool(self.groups or self.users)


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
    original = store_original(file)
    with transaction.atomic():
        document, _ = Document.objects.select_for_update().get_or_create(
            collection=collection, path=path, defaults={"title": title_from_filename(path)}
        )
        if audience:
            document.restricted = True
            document.allowed_groups.set(audience.groups)
            document.allowed_users.set(audience.users)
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
            _queue_reading(document, version)
        elif _has_failed(document):
            _queue_reading(document, version)
        if document.withdrawn_at and document.live_extraction_id != document.newest_extraction_id:
            document.live_extraction = None  # What was withdrawn must not serve while its successor is read.
        document.withdrawn_at = None
        document.save()
    return document


@transaction.atomic
def reprocess_document(actor: Reader, document: Document) -> None:
    """Reads the newest version again. The present reading serves until the new one is ready."""
    access.require_manager(actor)
    document = _locked(document)
    if document.withdrawn_at is None:
        _queue_reading(document, document.versions.latest("number"))
        document.save()


@transaction.atomic
def withdraw_document(actor: Reader, document: Document) -> None:
    """Out of search at once. Versions and text stay, so that old citations still open."""
    access.require_manager(actor)
    document = _locked(document)
    document.withdrawn_at = document.withdrawn_at or timezone.now()
    document.save(update_fields=["withdrawn_at"])
    Extraction.objects.filter(version__document=document, status__in=Extraction.PENDING).update(
        status=Status.FAILED, error="The document was withdrawn before it had been read."
    )


@transaction.atomic
def restore_document(actor: Reader, document: Document) -> None:
    access.require_manager(actor)
    document = _locked(document)
    if document.withdrawn_at:
        document.withdrawn_at = None
        if _has_failed(document):
            _queue_reading(document, document.versions.latest("number"))
        document.save()


def normalise_path(path: str) -> str:
    """The same file has the same path, whichever system spelled it."""
    parts = [part.strip() for part in clean(path).replace("\n", " ").replace("\\", "/").split("/")]
    if ".." in parts:
        raise Refusal("A document's path cannot contain “..”.")
    path = "/".join(part for part in parts if part not in {"", "."})
    if not 0 < len(path) <= LONGEST_PATH:
        raise Refusal(f"A document's path must have 1 to {LONGEST_PATH} characters.")
    return path


def _locked(document: Document) -> Document:
    return Document.objects.select_for_update().get(pk=document.pk)


def _has_failed(document: Document) -> bool:
    return Extraction.objects.filter(pk=document.newest_extraction_id or 0, status=Status.FAILED).exists()


def _queue_reading(document: Document, version: DocumentVersion) -> None:
    """The job commits with the rows that it is about. The caller saves the document."""
    document.newest_extraction = Extraction.objects.create(version=version)
    document.updated_at = timezone.now()
    jobs.configure_task(INGEST_TASK).defer(extraction_id=document.newest_extraction.pk)
