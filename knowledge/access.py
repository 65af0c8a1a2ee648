"""Who may read and manage what. Every way in builds on these querysets, so the rules are applied in SQL.

Rights are asked of the database, not of `reader`, which may have been loaded before they changed.
"""

import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from knowledge.models import Collection, Decision, Document, DocumentVersion, Extraction, ReaderList, Status
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import Role, User
from ragsite.errors import Forbidden, NotFound
from ragsite.text import clean_line
from ragsite.translation import gettext


def manages_documents(reader: Reader) -> bool:
    """Return whether the reader is an admin or the operator."""
    return reader is OPERATOR or reader.is_admin


def managed_collections(reader: Reader) -> QuerySet[Collection]:
    if reader is OPERATOR:
        return Collection.objects.all()
    return Collection.objects.filter(_is_active(reader), _is_manager(reader))


def manages(reader: Reader, collection: Collection | int) -> bool:
    return reader is OPERATOR or managed_collections(reader).filter(pk=getattr(collection, "pk", collection)).exists()


def require_manager(reader: Reader, collection: Collection | int) -> None:
    if not manages(reader, collection):
        raise Forbidden(gettext("Only admins and the collection's managers may change it and its documents."))


def opens_console(reader: Reader) -> bool:
    return manages_documents(reader) or managed_collections(reader).filter(owner=None).exists()


def require_console(reader: Reader) -> None:
    if not opens_console(reader):
        raise Forbidden(gettext("Only admins and collection managers may change documents and collections."))


def managed_documents(reader: Reader) -> QuerySet[Document]:
    """Return the documents of the reader's managed collections, withdrawn ones included."""
    return Document.objects.filter(collection__in=managed_collections(reader), purged_at=None)


def managed_decisions(reader: Reader) -> QuerySet[Decision]:
    """Return the decisions that the reader may see. For a manager, a move must lie within their collections."""
    managed = managed_collections(reader)
    decisions = Decision.objects.filter(collection__in=managed)
    if manages_documents(reader):
        return decisions
    return decisions.filter(~Q(kind=Decision.Kind.MOVED) | Q(moved_to__in=managed))


def readable_collections(reader: Reader) -> QuerySet[Collection]:
    if reader is OPERATOR:
        return Collection.objects.all()
    granted = Collection.groups.through.objects.filter(group__members=reader.pk).values("collection")
    is_shared = Q(owner=None) & (Q(everyone=True) | Q(pk__in=granted))
    return Collection.objects.filter(_is_active(reader), _is_manager(reader) | is_shared)


def citable_documents(reader: Reader) -> QuerySet[Document]:
    """Return the documents that the reader may read, and withdrawn ones too, for the sake of old citations."""
    return _citable_documents(reader).all()


def readable_documents(reader: Reader) -> QuerySet[Document]:
    return citable_documents(reader).filter(withdrawn_at=None)


def searchable_documents(reader: Reader) -> QuerySet[Document]:
    return _in_force(readable_documents(reader).filter(live_extraction__isnull=False), timezone.localdate())


def quotable_versions(reader: Reader) -> QuerySet[DocumentVersion]:
    """Return the versions whose passages, as a stored answer or correction quotes them, the reader may see."""
    versions = DocumentVersion.objects.filter(document__in=citable_documents(reader))
    if reader is OPERATOR:
        return versions
    is_withheld = Exists(_former_lists_without(reader).filter(documentversion=OuterRef("pk")))
    return versions.filter(Q(document__collection__in=managed_collections(reader)) | ~is_withheld)


def readable_versions(reader: Reader) -> QuerySet[DocumentVersion]:
    """Return the versions whose whole text the reader may open."""
    is_current = Q(replaced_at=None) | Q(document__live_extraction__version=F("pk"))
    is_open = Q(withdrawn_at=None) & (is_current | Q(document__collection__open_history=True))
    return quotable_versions(reader).filter(Q(document__collection__in=managed_collections(reader)) | is_open)


def downloadable_versions(reader: Reader) -> QuerySet[DocumentVersion]:
    """Return the readable versions, but for those of an archive holding a file that the reader does not manage."""
    copies = Document.copies_in.through.objects.filter(to_document=OuterRef("document"))
    elsewhere = copies.exclude(from_document__collection__in=managed_collections(reader))
    return readable_versions(reader).filter(~Exists(elsewhere))


def quotable_extractions(reader: Reader) -> QuerySet[Extraction]:
    return Extraction.objects.filter(version__in=quotable_versions(reader))


def readable_extractions(reader: Reader) -> QuerySet[Extraction]:
    return Extraction.objects.filter(version__in=readable_versions(reader))


def extractions_in_effect(reader: Reader, date: datetime.date) -> QuerySet[Extraction]:
    """Return, of each document, the last version that had taken effect by then, if the reader may open that one.

    Withdrawn versions stay out, for managers too.
    """
    documents = _in_force(readable_documents(reader).filter(live_extraction__isnull=False, is_archive=False), date)
    read = Extraction.objects.filter(version__document__in=documents, version__withdrawn_at=None, status=Status.READY)
    newest = read.filter(version__effective_date__lte=date).order_by("version__document", "-version__number", "-pk")
    return readable_extractions(reader).filter(pk__in=newest.distinct("version__document").values("pk"))


def people_who_read(document: Document) -> QuerySet[User]:
    """Return the users for whom the document is among `citable_documents`."""
    collection, active = document.collection, User.objects.filter(is_active=True)
    if collection.owner_id:
        return active.filter(pk=collection.owner_id)
    granted = User.objects.all() if collection.everyone else User.objects.filter(groups__in=collection.groups.all())
    former = DocumentVersion.former_readers.through.objects.filter(documentversion__extractions__live_for=document)
    lists = [*document.source_readers.values_list("pk", flat=True), *former.values_list("readerlist", flat=True)]
    for reader_list in filter(None, [document.narrowed_to_id, *lists]):
        granted = granted.filter(_is_on(reader_list))
    granted = granted.none() if document.is_archive else granted
    return active.filter(Q(role=Role.ADMIN) | _is_on(collection.managers_id or 0) | Q(pk__in=granted.values("pk")))


def get_document(reader: Reader, document_id: UUID | str) -> Document:
    try:
        return readable_documents(reader).get(pk=UUID(str(document_id)))
    except (ValueError, Document.DoesNotExist):
        raise NotFound(gettext("There is no such document.")) from None


def get_collection(reader: Reader, name: str) -> Collection:
    try:
        return readable_collections(reader).get(name=clean_line(name))
    except Collection.DoesNotExist:
        raise NotFound(gettext("There is no collection named “{name}”.").format(name=clean_line(name))) from None


@lru_cache(maxsize=256)
def _citable_documents(reader: Reader) -> QuerySet[Document]:
    """The query is kept, since most others contain it. Its results are not: only copies of it are ever run."""
    if reader is OPERATOR:
        return Document.objects.filter(purged_at=None)
    own = _lists_naming(reader)
    barred_by_source = Document.source_readers.through.objects.exclude(readerlist__in=own)
    # A replaced version serves until its successor has been read, and meanwhile must gain no readers.
    barred_by_version = _former_lists_without(reader).filter(documentversion__extractions=OuterRef("live_extraction"))
    is_granted = (
        Q(is_archive=False)  # An archive holds copies of documents that may each have fewer readers.
        & (Q(narrowed_to=None) | Q(narrowed_to__in=own))
        & ~Exists(barred_by_source.filter(document=OuterRef("pk")))
        & (Q(live_extraction=F("newest_extraction")) | ~Exists(barred_by_version))
    )
    return Document.objects.filter(
        Q(collection__in=managed_collections(reader)) | is_granted,
        collection__in=readable_collections(reader),
        purged_at=None,
    )


def _in_force(documents: QuerySet[Document], date: datetime.date) -> QuerySet[Document]:
    """Leave out those that are superseded by then, and those that will supersede another only later."""
    waiting = Document.objects.filter(superseded_from__gt=date, superseded_by__isnull=False, withdrawn_at=None)
    return documents.exclude(superseded_from__lte=date).exclude(pk__in=waiting.values("superseded_by"))


def _lists_naming(user: User) -> QuerySet[Any, Any]:
    by_name = ReaderList.users.through.objects.filter(user=user.pk).values("readerlist")
    by_group = ReaderList.groups.through.objects.filter(group__members=user.pk).values("readerlist")
    return by_name.union(by_group, all=True)


def _former_lists_without(user: User) -> QuerySet[Any]:
    return DocumentVersion.former_readers.through.objects.exclude(readerlist__in=_lists_naming(user))


def _is_on(reader_list: int) -> Q:
    """A condition on users."""
    by_name = ReaderList.users.through.objects.filter(readerlist=reader_list).values("user")
    groups = ReaderList.groups.through.objects.filter(readerlist=reader_list).values("group")
    return Q(pk__in=by_name) | Q(pk__in=User.objects.filter(groups__in=groups).values("pk"))


def _is_active(user: User) -> Exists:
    return Exists(User.objects.filter(pk=user.pk, is_active=True))


def _is_manager(user: User) -> Q:
    """A condition on collections."""
    is_admin = Exists(User.objects.filter(pk=user.pk, role=Role.ADMIN))
    return Q(owner=user.pk) | (Q(owner=None) & (Q(is_admin) | Q(managers__in=_lists_naming(user))))
