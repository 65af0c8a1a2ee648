"""Who may read what. Every way in builds on these querysets, so the rule is applied in SQL."""

import datetime
from functools import lru_cache
from uuid import UUID

from django.db.models import Exists, Q, QuerySet
from django.utils import timezone

from knowledge.models import Collection, Document, Extraction, Status
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import Role, User
from ragsite.errors import Forbidden, NotFound
from ragsite.text import clean_line
from ragsite.translation import gettext


def manages_documents(reader: Reader) -> bool:
    return reader is OPERATOR or reader.is_admin


def require_manager(reader: Reader) -> None:
    if not manages_documents(reader):
        raise Forbidden(gettext("Only admins may change documents and collections."))


def readable_collections(reader: Reader) -> QuerySet[Collection]:
    if reader is OPERATOR:
        return Collection.objects.all()
    # Asked of the database, not of `reader`, which may have been loaded before a change of rights.
    account = User.objects.filter(pk=reader.pk, is_active=True)
    granted = Collection.groups.through.objects.filter(group__members=reader.pk).values("collection")
    return Collection.objects.filter(Exists(account), _is_admin(reader) | Q(everyone=True) | Q(pk__in=granted))


def citable_documents(reader: Reader) -> QuerySet[Document]:
    """Withdrawn documents included, for the sake of old citations."""
    return _citable_documents(reader).all()


def readable_documents(reader: Reader) -> QuerySet[Document]:
    return citable_documents(reader).filter(withdrawn_at=None)


def searchable_documents(reader: Reader) -> QuerySet[Document]:
    return (
        readable_documents(reader)
        .filter(live_extraction__isnull=False)
        .exclude(superseded_by__isnull=False, superseded_from__lte=timezone.localdate())
    )


def readable_extractions(reader: Reader) -> QuerySet[Extraction]:
    """Return the extractions whose whole text and original the reader may open."""
    if manages_documents(reader):
        return quotable_extractions(reader)
    return Extraction.objects.filter(version__document__in=readable_documents(reader))


def quotable_extractions(reader: Reader) -> QuerySet[Extraction]:
    """Return the extractions whose passages, as a stored answer or correction quotes them, the reader may see."""
    return Extraction.objects.filter(version__document__in=citable_documents(reader))


def extractions_in_effect(reader: Reader, date: datetime.date) -> QuerySet[Extraction]:
    """Of each document, the last version that had taken effect by then. What was withdrawn stays out of search."""
    documents = readable_documents(reader).filter(live_extraction__isnull=False, is_archive=False)
    documents = documents.exclude(superseded_by__isnull=False, superseded_from__lte=date)
    read = Extraction.objects.filter(version__document__in=documents, status=Status.READY)
    newest = read.filter(version__effective_date__lte=date).order_by("version__document", "-pk")
    return Extraction.objects.filter(pk__in=newest.distinct("version__document").values("pk"))


def people_who_read(document: Document) -> QuerySet[User]:
    """`citable_documents`, seen from the document's side."""
    collection = document.collection
    is_granted = Q(pk__in=User.objects.values("pk")) if collection.everyone else Q(groups__in=collection.groups.all())
    granted = User.objects.none() if document.is_archive else User.objects.filter(is_granted)
    if document.restricted:
        granted = granted.filter(Q(pk__in=document.allowed_users.all()) | Q(groups__in=document.allowed_groups.all()))
    return User.objects.filter(Q(role=Role.ADMIN) | Q(pk__in=granted.values("pk")), is_active=True)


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
    by_name = Document.allowed_users.through.objects.filter(user=reader.pk).values("document")
    by_group = Document.allowed_groups.through.objects.filter(group__members=reader.pk).values("document")
    # An archive holds copies of documents that may each have fewer readers.
    is_granted = Q(is_archive=False) & (Q(restricted=False) | Q(pk__in=by_name) | Q(pk__in=by_group))
    return Document.objects.filter(
        _is_admin(reader) | is_granted, collection__in=readable_collections(reader), purged_at=None
    )


def _is_admin(user: User) -> Q:
    return Q(Exists(User.objects.filter(pk=user.pk, role=Role.ADMIN)))
