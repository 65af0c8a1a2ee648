"""Who may read and manage what. Every entry point builds on these querysets, so the rules are applied in SQL.

Rights are read from the database, not from `reader`, which may have been loaded before they changed.
"""

import datetime
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower, Now
from django.utils import timezone
from django.utils.translation import gettext

from knowledge.models import (
    Collection,
    Decision,
    Document,
    DocumentVersion,
    Extraction,
    Picture,
    ReaderList,
    Source,
    SourceMembership,
    SourcePrincipal,
    Status,
)
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import Role, User
from ragsite.errors import Forbidden, NotFound
from ragsite.text import clean_line


@dataclass(frozen=True)
class Rights:
    """A reader's rights as ids, by which an outside index narrows its search. Its hits must still be checked here."""

    readable: list[int]  # Collections, like the next three.
    managed: list[int]
    with_open_history: list[int]
    personal: list[int]
    lists: list[int]  # The reader lists that admit the reader.


def rights_of(reader: Reader) -> Rights:
    history = dict(readable_collections(reader).order_by("pk").values_list("pk", "open_history"))
    readable, with_open_history = list(history), [pk for pk, is_open in history.items() if is_open]
    if reader is OPERATOR:
        return Rights(readable, readable, with_open_history, [], [])
    managed, personal, lists = (
        list(rows.order_by("pk").values_list("pk", flat=True))
        for rows in (
            Collection.objects.filter(pk__in=_managed_ids(reader)),
            Collection.objects.filter(_is_active(reader), owner=reader.pk),
            ReaderList.objects.filter(pk__in=_lists_admitting(reader)),
        )
    )
    return Rights(readable, managed, with_open_history, personal, lists)


def is_admin_or_operator(reader: Reader) -> bool:
    """Return whether the reader is an admin or the operator."""
    return reader is OPERATOR or reader.is_admin


def managed_collections(reader: Reader) -> QuerySet[Collection]:
    """Return those that the reader manages. Nobody manages a personal collection, which holds attachments."""
    if reader is OPERATOR:
        return Collection.objects.filter(owner=None)
    return Collection.objects.filter(pk__in=_managed_ids(reader))


def owned_collections(reader: Reader) -> QuerySet[Collection]:
    """Return those that the reader owns. A collection's owners are its active managers, or else the admins."""
    if reader is OPERATOR:
        return Collection.objects.none()
    staffed = Collection.objects.filter(
        Q(managers__users__is_active=True) | Q(managers__groups__members__is_active=True)
    )
    return managed_collections(reader).filter(Q(managers__in=_lists_naming(reader)) | ~Q(pk__in=staffed.values("pk")))


def owners_of(collections: QuerySet[Collection]) -> dict[int, list[User]]:
    """Return each collection's owners by its id. It is the inverse of `owned_collections`."""
    managers: dict[int, set[int]] = {}
    for members in ("managers__users", "managers__groups__members"):
        for collection, user in collections.values_list("pk", members):
            managers.setdefault(collection, set()).update([user] if user else [])
    people = list(User.objects.filter(Q(pk__in=set().union(*managers.values())) | Q(role=Role.ADMIN), is_active=True))
    admins = [each for each in people if each.is_admin]
    return {pk: [each for each in people if each.pk in named] or admins for pk, named in managers.items()}


def manages(reader: Reader, collection: Collection | int) -> bool:
    return reader is OPERATOR or managed_collections(reader).filter(pk=getattr(collection, "pk", collection)).exists()


def require_manager(reader: Reader, collection: Collection | int) -> None:
    if not manages(reader, collection):
        raise Forbidden(gettext("Only admins and the collection's managers may change it and its documents."))


def opens_console(reader: Reader) -> bool:
    return is_admin_or_operator(reader) or managed_collections(reader).exists()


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
    if is_admin_or_operator(reader):
        return decisions
    return decisions.filter(~Q(kind=Decision.Kind.MOVED) | Q(moved_to__in=managed))


def readable_collections(reader: Reader) -> QuerySet[Collection]:
    """Return the company's collections that the reader may read. Their personal one is never listed."""
    if reader is OPERATOR:
        return Collection.objects.filter(owner=None)
    return Collection.objects.filter(pk__in=_readable_ids(reader))


def citable_documents(reader: Reader) -> QuerySet[Document]:
    """Return the documents that the reader may read, including withdrawn ones, which old citations refer to."""
    return _citable_documents(reader).all()


def readable_documents(reader: Reader) -> QuerySet[Document]:
    return citable_documents(reader).filter(withdrawn_at=None)


def own_attachments(reader: Reader) -> QuerySet[Document]:
    return readable_documents(reader).filter(collection__owner__isnull=False)


def searchable_documents(reader: Reader) -> QuerySet[Document]:
    """Return the company's documents that are in search today."""
    return current_documents(reader).filter(collection__owner=None)


def current_documents(reader: Reader) -> QuerySet[Document]:
    """Return those, with the reader's attachments, that are not superseded and not waiting to supersede another."""
    today = timezone.localdate()
    published = readable_documents(reader).filter(live_extraction__isnull=False)
    return published.exclude(superseded_from__lte=today).exclude(pk__in=waiting_successors(today))


def waiting_successors(today: datetime.date) -> QuerySet[Any, Any]:
    """Return the ids of the documents that will supersede another on a later day."""
    waiting = Document.objects.filter(
        superseded_from__gt=today, withdrawn_at=None, superseded_by__live_extraction__version__effective_date__gt=today
    )
    return waiting.values_list("superseded_by", flat=True)


def readable_versions(reader: Reader) -> QuerySet[DocumentVersion]:
    """Return the versions whose whole text the reader may open."""
    return DocumentVersion.objects.filter(_may_open(reader, ""), document__in=citable_documents(reader))


def downloadable_versions(reader: Reader) -> QuerySet[DocumentVersion]:
    """Return the readable versions whose original the reader may have.

    An archive needs the right to manage all its files. So does a file that holds more than was read of it, until a
    manager opens it.
    """
    copies = Document.copies_in.through.objects.filter(to_document=OuterRef("document"))
    elsewhere = copies.exclude(from_document__collection__in=managed_collections(reader))
    unread = Q(covered__len__gt=0) | Q(hidden__len__gt=0, version__reads_hidden=False)
    holds_more = Exists(Extraction.objects.filter(unread, version=OuterRef("pk")))
    is_open = Q(opens_original=True) | ~Q(holds_more) | Q(document__collection__in=managed_collections(reader))
    return readable_versions(reader).filter(is_open, ~Exists(elsewhere))


def quotable_extractions(reader: Reader) -> QuerySet[Extraction]:
    """Return the extractions whose passages the reader may see quoted in a stored answer or correction."""
    return Extraction.objects.filter(_may_quote(reader, "version__"), version__document__in=citable_documents(reader))


def readable_extractions(reader: Reader) -> QuerySet[Extraction]:
    """Return the extractions whose whole text the reader may open. One that shows hidden content is for managers."""
    is_managed = Q(version__document__collection__in=managed_collections(reader))
    return extractions_of_readable_versions(reader).filter(Q(shows_hidden=False) | is_managed)


def extractions_of_readable_versions(reader: Reader) -> QuerySet[Extraction]:
    """Return every reading of the versions that the reader may open. Use it to follow citations, never to show text."""
    return Extraction.objects.filter(_may_open(reader, "version__"), version__document__in=citable_documents(reader))


def visible_pictures(reader: Reader) -> QuerySet[Picture]:
    return Picture.objects.filter(extraction__in=readable_extractions(reader))


def extractions_in_effect(reader: Reader, date: datetime.date, narrowing: Q) -> QuerySet[Extraction]:
    """Return each matching document's last extraction in effect on that day, if the reader may open it.

    Withdrawn versions are excluded, for managers too.
    """
    documents = readable_documents(reader).filter(narrowing, live_extraction__isnull=False, is_archive=False)
    read = Extraction.objects.filter(status=Status.READY, version__withdrawn_at=None, version__serves_from__lte=date)
    # Each part is a lookup by index or in a hash. With more joins, the planner has chosen quadratic plans.
    is_later = Q(version__number__gt=OuterRef("version__number")) | Q(
        version=OuterRef("version"), pk__gt=OuterRef("pk")
    )
    later = read.filter(is_later, version__document=OuterRef("version__document"))
    replaced = DocumentVersion.objects.filter(_may_open(reader, ""), replaced_at__isnull=False)
    is_open = Q(version__replaced_at=None) | Q(version__in=replaced)
    return read.filter(is_open, ~Exists(later), version__document__in=documents.exclude(superseded_from__lte=date))


def people_who_read(document: Document) -> QuerySet[User]:
    """Return the users for whom the document is among `citable_documents`."""
    collection, active = document.collection, User.objects.filter(is_active=True)
    if collection.owner_id:
        return active.filter(pk=collection.owner_id)
    granted = User.objects.all() if collection.everyone else User.objects.filter(groups__in=collection.groups.all())
    former = DocumentVersion.former_readers.through.objects.filter(documentversion__extractions__live_for=document)
    lists = [*document.source_readers.values_list("pk", flat=True), *former.values_list("readerlist", flat=True)]
    for reader_list in filter(None, [document.narrowed_to_id, *lists]):
        granted = granted.filter(_is_on_list(reader_list))
    granted = granted.none() if document.is_archive else granted
    return active.filter(Q(role=Role.ADMIN) | _is_on_list(collection.managers_id or 0) | Q(pk__in=granted.values("pk")))


def people_on(reader_list: int) -> QuerySet[User]:
    return User.objects.filter(_is_on_list(reader_list))


def principals_of(user: User) -> QuerySet[SourcePrincipal]:
    """Return the principals in sources that the user is, leaving groups aside. `people_among` is its inverse."""
    account = User.objects.filter(pk=user.pk).order_by()
    verified, kind = account.filter(has_verified_email=True), SourcePrincipal.Kind
    is_same_person = Q(emails__overlap=ArraySubquery(verified.values_list(Lower("email")))) | Q(
        directory_id=Subquery(account.exclude(directory_id="").values("directory_id"))
    )
    return SourcePrincipal.objects.filter(
        Q(kind=kind.USER, user=user.pk)
        | Q(is_same_person, kind=kind.USER, user=None)
        | Q(kind=kind.DOMAIN, key=Subquery(verified.values_list(_email_domain())))
        | Q(kind=kind.PUBLIC)
    )


def people_among(principals: QuerySet[SourcePrincipal]) -> QuerySet[User]:
    """Return the users who are any of these principals, leaving groups aside."""
    kind = SourcePrincipal.Kind
    accounts = principals.filter(kind=kind.USER)
    unlinked = accounts.filter(user=None)
    addresses = unlinked.values_list(Func("emails", function="unnest", output_field=TextField()))
    has_address = Q(address__in=addresses) | Q(domain__in=principals.filter(kind=kind.DOMAIN).values("key"))
    return User.objects.alias(address=Lower("email"), domain=_email_domain()).filter(
        Q(pk__in=accounts.exclude(user=None).values("user"))
        | Q(has_address, has_verified_email=True)
        | Q(directory_id__in=unlinked.exclude(directory_id="").values("directory_id"))
        | Q(Exists(principals.filter(kind=kind.PUBLIC)))
    )


def get_document(reader: Reader, document_id: UUID | str) -> Document:
    return _document_among(readable_documents(reader), document_id)


def get_managed_document(reader: Reader, document_id: UUID | str) -> Document:
    return _document_among(managed_documents(reader), document_id)


def get_collection(reader: Reader, name: str) -> Collection:
    try:
        return readable_collections(reader).get(name=clean_line(name))
    except Collection.DoesNotExist:
        raise NotFound(gettext("There is no collection named “{name}”.").format(name=clean_line(name))) from None


def _document_among(documents: QuerySet[Document], document_id: UUID | str) -> Document:
    try:
        return documents.get(pk=UUID(str(document_id)))
    except (ValueError, Document.DoesNotExist):
        raise NotFound(gettext("There is no such document.")) from None


@lru_cache(maxsize=256)
def _citable_documents(reader: Reader) -> QuerySet[Document]:
    """Build the queryset, which is cached because most others contain it. Run only copies, so no result is cached."""
    if reader is OPERATOR:
        return Document.objects.filter(purged_at=None, collection__owner=None)
    barred_by_source = Document.source_readers.through.objects.exclude(readerlist__in=_lists_admitting(reader))
    # A replaced version serves until its successor has been read, and meanwhile must gain no readers.
    outdated = Document.objects.exclude(live_extraction=F("newest_extraction")).filter(
        live_extraction__version__in=_former_lists_without(reader).values("documentversion")
    )
    is_granted = (
        Q(is_archive=False)  # An archive holds copies of documents that may each have fewer readers.
        & (Q(narrowed_to=None) | Q(narrowed_to__in=_lists_naming(reader)))
        & ~Q(Exists(barred_by_source.filter(document=OuterRef("pk"))))
        & (Q(live_extraction=F("newest_extraction")) | ~Q(pk__in=_compiled(outdated.values("pk"))))
    )
    shared = _readable_ids(reader)
    personal = _compiled(Collection.objects.filter(_is_active(reader), owner=reader.pk).order_by().values("pk"))
    return Document.objects.filter(
        Q(collection__in=_managed_ids(reader)) | is_granted,
        collection__in=RawSQL(f"{shared.sql} UNION ALL {personal.sql}", [*shared.params, *personal.params]),
        purged_at=None,
    )


def _may_quote(reader: Reader, prefix: str) -> Q:
    """Return the condition under which a citable document's version, at the lookup `prefix`, may be quoted."""
    if reader is OPERATOR:
        return Q()
    is_withheld = Exists(_former_lists_without(reader).filter(documentversion=OuterRef(f"{prefix}pk")))
    is_managed = Q(**{f"{prefix}document__collection__in": _managed_ids(reader)})
    return is_managed | Q(**{f"{prefix}replaced_at": None}) | ~Q(is_withheld)


def _may_open(reader: Reader, prefix: str) -> Q:
    """Return the condition under which a citable document's version, at the lookup `prefix`, may be opened whole."""
    if reader is OPERATOR:
        return Q()

    def where(lookup: str, value: object) -> Q:
        return Q(**{prefix + lookup: value})

    is_live = Exists(
        Extraction.objects.filter(pk=OuterRef(f"{prefix}document__live_extraction"), version=OuterRef(f"{prefix}pk"))
    )
    is_shown = where("replaced_at", None) | where("document__collection__open_history", True) | is_live
    is_open = where("withdrawn_at", None) & is_shown & _may_quote(reader, prefix)
    return where("document__collection__in", _managed_ids(reader)) | is_open


def _compiled(rows: QuerySet[Any, Any]) -> RawSQL:
    """Return the subquery as SQL. Django would otherwise copy and compile it anew in each query that contains it."""
    return RawSQL(*rows.query.sql_with_params())


def _as_few(rows: QuerySet[Any, Any]) -> RawSQL:
    """Return the subquery as SQL that the planner takes for a few rows, where it would guess most of the table."""
    sql, parameters = rows.query.sql_with_params()
    return RawSQL(f"SELECT unnest(ARRAY({sql}))", parameters)


@lru_cache(maxsize=256)
def _managed_ids(user: User) -> RawSQL:
    managed = Collection.objects.filter(_is_active(user), _is_manager(user), owner=None)
    return _compiled(managed.order_by().values("pk"))


@lru_cache(maxsize=256)
def _readable_ids(user: User) -> RawSQL:
    granted = Collection.groups.through.objects.filter(group__members=user.pk).values("collection")
    is_shared = Q(everyone=True) | Q(pk__in=granted)
    readable = Collection.objects.filter(_is_active(user), _is_manager(user) | is_shared, owner=None)
    return _compiled(readable.order_by().values("pk"))


@lru_cache(maxsize=256)
def _lists_naming(user: User) -> RawSQL:
    return _compiled(_local_lists(user))


@lru_cache(maxsize=256)
def _lists_admitting(user: User) -> RawSQL:
    """Return the ids of the lists that name the user, and of the mirrored ones that admit them."""
    groups = SourceMembership.objects.filter(member__in=_as_few(principals_of(user).values("pk")))
    named = ReaderList.principals.through.objects.filter(sourceprincipal__in=_as_few(groups.values("group")))
    mirrored = _open_mirrored_lists().filter(pk__in=_as_few(named.values("readerlist")))
    return _compiled(_local_lists(user).union(mirrored.values("pk"), all=True))


def _local_lists(user: User) -> QuerySet[Any, Any]:
    by_name = ReaderList.users.through.objects.filter(user=user.pk).values("readerlist")
    by_group = ReaderList.groups.through.objects.filter(group__members=user.pk).values("readerlist")
    return by_name.union(by_group, all=True)


def _open_mirrored_lists() -> QuerySet[ReaderList]:
    """Return the lists of the sources whose permissions are recent. No job has to run for a source to close."""
    oldest = Now() - F("closes_after_hours") * datetime.timedelta(hours=1)
    recent = Source.objects.filter(mirrors_permissions=True, permissions_read_at__gt=oldest)
    return ReaderList.objects.filter(origin__in=recent.order_by().values("origin"))


def _email_domain() -> Func:
    return Func(Lower("email"), Value("@([^@]+)$"), function="substring", output_field=TextField())


def _former_lists_without(user: User) -> QuerySet[Any]:
    return DocumentVersion.former_readers.through.objects.exclude(readerlist__in=_lists_admitting(user))


def _is_on_list(reader_list: int) -> Q:
    """Return a filter for the users who are on the list: by name, through a group, or as a source's principal."""
    by_name = ReaderList.users.through.objects.filter(readerlist=reader_list).values("user")
    groups = ReaderList.groups.through.objects.filter(readerlist=reader_list).values("group")
    named = SourcePrincipal.objects.filter(lists__in=_open_mirrored_lists().filter(pk=reader_list))
    mirrored = people_among(SourcePrincipal.objects.filter(pk__in=named.values("memberships__member")))
    return (
        Q(pk__in=by_name)
        | Q(pk__in=User.objects.filter(groups__in=groups).values("pk"))
        | Q(pk__in=mirrored.values("pk"))
    )


def _is_active(user: User) -> Exists:
    return Exists(User.objects.filter(pk=user.pk, is_active=True))


def _is_manager(user: User) -> Q:
    """Return a filter for the collections that the user manages."""
    is_admin = Exists(User.objects.filter(pk=user.pk, role=Role.ADMIN))
    return Q(is_admin) | Q(managers__in=_lists_naming(user))
