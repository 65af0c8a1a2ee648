import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from ninja import Query, Router
from pydantic import BaseModel, Field

from knowledge import access
from knowledge.actions import source_settings
from knowledge.actions.common import lock_library
from knowledge.actions.mirroring import link_principal
from knowledge.actions.permission_sweeps import request_sweep
from knowledge.actions.readers import Consent
from knowledge.actions.sources import request_sync
from knowledge.api.source_settings import SettingsIn
from knowledge.api.widening import Agreement
from knowledge.models import Source, SourcePrincipal
from knowledge.queries.principals import granting_nothing
from knowledge.sources import CONNECTORS
from knowledge.sources.connector import Connector, MirroringConnector
from knowledge.sources.settings_form import SettingsForm, form_class, secret_fields
from ragsite.accounts.access import require_admin
from ragsite.accounts.actions import find_user
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import Conflict, NotFound
from ragsite.paging import Page, Paging
from ragsite.schemas import Line
from ragsite.validation import invalid_fields

router = Router(tags=["Sources"])

MIRRORING = {"mirrors_permissions", "sweep_interval", "closes_after_hours"}


class ScheduleIn(SettingsIn):
    interval: Source.Interval | None = Field(None, description="Minutes between syncs. 0: only when asked.")
    mirrors_permissions: bool | None = Field(None, description="Required for a new source of a kind that can.")
    sweep_interval: Source.SweepInterval | None = Field(None, description="Minutes between readings of permissions.")
    closes_after_hours: int | None = Field(None, description="The files close if permissions stay unread this long.")


class SourceIn(ScheduleIn):
    name: Line
    kind: str
    collection: str = Field(description="Its name. It cannot be changed later.")


class SourceChangeIn(ScheduleIn):
    name: Line | None = None


class SourceOut(BaseModel):
    id: int
    name: str
    kind: str
    collection: str
    settings: dict[str, Any]
    stored_secrets: list[str] = Field(description="The names of the secrets that have a value.")
    interval: int
    file_count: int
    activity: str = Field(description="`idle`, `queued` or `syncing`.")
    health: str = Field(description="`unknown`, `good`, `warning` or `unreachable`.")
    summary: str
    problems: list[str]
    held_removals: int = Field(description="Missing files that stopped the sync, until `accept_removals` is sent.")
    synced_at: datetime.datetime | None
    mirrors_permissions: bool
    sweep_interval: int
    closes_after_hours: int
    permissions_read_at: datetime.datetime | None
    sweep_problems: list[str]
    is_closed: bool = Field(description="Its mirrored permissions are too old to admit anyone.")

    @classmethod
    def of(cls, source: Source) -> "SourceOut":
        connector = CONNECTORS[source.kind]
        stored = form_class(SettingsForm, connector, source).stored
        derived: dict[str, Any] = {
            "collection": source.collection.name,
            "stored_secrets": [name for name in secret_fields(connector) if stored.get(name)],
        }
        return cls(**{name: getattr(source, name) for name in cls.model_fields.keys() - derived.keys()}, **derived)


class SyncQuery(BaseModel):
    accept_removals: int = Field(0, ge=0, description="The source's `held_removals`, to confirm that they are gone.")


class QueuedOut(BaseModel):
    is_queued: bool = Field(description="False if one was queued or running already.")


class PrincipalQuery(Paging):
    q: Line = Field("", description="Part of the name.")
    unmapped: bool = Field(False, description="Only those that grant nothing here.")


class LinkIn(BaseModel):
    user: str | None = Field(description="A username. Null matches the account by its address again.")


class PrincipalOut(BaseModel):
    id: int
    kind: str
    name: str
    emails: list[str]
    user: str | None = Field(description="The user that an admin has linked it to.")
    problem: str

    @classmethod
    def of(cls, principal: SourcePrincipal) -> "PrincipalOut":
        return cls(
            id=principal.pk,
            kind=principal.kind,
            name=principal.name,
            emails=principal.emails,
            user=principal.user.username if principal.user else None,
            problem=principal.reason or principal.members_failure,
        )


@router.get("/sources", response=Page[SourceOut])
def list_sources(request: HttpRequest, paging: Query[Paging]) -> Page[SourceOut]:
    return paging.page_of(_sources(signed_in_user(request)).order_by("name"), SourceOut.of)


@router.post("/sources", response=SourceOut)
def add_source(request: HttpRequest, body: SourceIn) -> SourceOut:
    """Add a source, and queue its first sync."""
    admin = signed_in_user(request)
    require_admin(admin)
    if issubclass(connector_of(body.kind), MirroringConnector) and body.mirrors_permissions is None:
        message = gettext("Say whether to mirror the source's permissions, or let the collection's readers read all")
        raise invalid_fields({"mirrors_permissions": [message]})
    source = Source(kind=body.kind)
    _configure(admin, source, body, None, collection=access.get_collection(admin, body.collection))
    return SourceOut.of(get_source_for(admin, source.pk))


@router.get("/sources/{source_id}", response=SourceOut)
def get_source(request: HttpRequest, source_id: int) -> SourceOut:
    return SourceOut.of(get_source_for(signed_in_user(request), source_id))


@router.patch("/sources/{source_id}", response=SourceOut)
def change_source(request: HttpRequest, source_id: int, body: SourceChangeIn, agreement: Query[Agreement]) -> SourceOut:
    """Change a source, and queue a sync. Turning mirroring off may widen access."""
    admin = signed_in_user(request)
    require_admin(admin)
    with transaction.atomic():
        lock_library()  # Before it is read, so that no other change is written over.
        _configure(admin, get_source_for(admin, source_id), body, agreement.consent())
    return SourceOut.of(get_source_for(admin, source_id))


@router.delete("/sources/{source_id}", response={204: None})
def delete_source(request: HttpRequest, source_id: int) -> None:
    """Delete a source. Its documents stay; if it mirrored permissions, only admins and managers then read them."""
    admin = signed_in_user(request)
    source_settings.delete_source(admin, get_source_for(admin, source_id))


@router.post("/sources/{source_id}/sync", response=QueuedOut)
def sync_source(request: HttpRequest, source_id: int, query: Query[SyncQuery]) -> QueuedOut:
    admin = signed_in_user(request)
    source = get_source_for(admin, source_id)
    if not query.accept_removals:
        return QueuedOut(is_queued=request_sync(admin, source))
    if query.accept_removals != source.held_removals:
        message = gettext("The number of removals that wait for confirmation is {count}, so nothing was confirmed.")
        raise Conflict(message.format(count=source.held_removals))
    return QueuedOut(is_queued=source_settings.confirm_removals(admin, source, source.held_removals))


@router.post("/sources/{source_id}/sweep", response=QueuedOut)
def sweep_source(request: HttpRequest, source_id: int) -> QueuedOut:
    """Read the source's permissions now."""
    admin = signed_in_user(request)
    return QueuedOut(is_queued=request_sweep(admin, _mirrored_source(admin, source_id)))


@router.get("/sources/{source_id}/principals", response=Page[PrincipalOut])
def list_principals(request: HttpRequest, source_id: int, query: Query[PrincipalQuery]) -> Page[PrincipalOut]:
    """List the accounts, groups and links that the source's permissions name."""
    listed = _mirrored_source(signed_in_user(request), source_id).origin.principals.filter(name__icontains=query.q)
    listed = granting_nothing(listed) if query.unmapped else listed
    return query.page_of(listed.select_related("user").order_by("name", "pk"), PrincipalOut.of)


@router.patch("/sources/{source_id}/principals/{principal_id}", response=PrincipalOut)
def link_account(
    request: HttpRequest, source_id: int, principal_id: int, body: LinkIn, agreement: Query[Agreement]
) -> PrincipalOut:
    """Say which user an account in the source is."""
    admin = signed_in_user(request)
    accounts = _mirrored_source(admin, source_id).origin.principals.filter(kind=SourcePrincipal.Kind.USER)
    if (principal := accounts.filter(pk=principal_id).first()) is None:
        raise NotFound(gettext("There is no such account in this source."))
    link_principal(admin, principal, None if body.user is None else find_user(body.user), agreement.consent())
    return PrincipalOut.of(accounts.get(pk=principal_id))


def connector_of(kind: str) -> type[Connector]:
    if kind not in CONNECTORS:
        raise NotFound(
            gettext("There is no such kind of source; there are {kinds}.").format(kinds=", ".join(CONNECTORS))
        )
    return CONNECTORS[kind]


def get_source_for(reader: Reader, source_id: int) -> Source:
    if (source := _sources(reader).filter(pk=source_id).first()) is None:
        raise NotFound(gettext("There is no such source."))
    return source


def _sources(reader: Reader) -> QuerySet[Source]:
    require_admin(reader)
    return Source.objects.select_related("collection").annotate(file_count=Count("items__document"))


def _mirrored_source(reader: Reader, source_id: int) -> Source:
    if not (source := get_source_for(reader, source_id)).mirrors_permissions:
        raise Conflict(gettext("This source does not mirror permissions."))
    return source


def _configure(actor: Reader, source: Source, body: ScheduleIn, consent: Consent | None, **values: Any) -> None:
    connector = CONNECTORS[source.kind]
    values |= body.model_dump(mode="json", include={"name", "interval", *MIRRORING}, exclude_none=True)
    if values.get("mirrors_permissions") and not issubclass(connector, MirroringConnector):
        raise invalid_fields({"mirrors_permissions": [gettext("This kind of source has no permissions to mirror")]})
    form = body.validated(connector, source if source.pk else None)
    source_settings.configure_source(actor, source, values, form.settings(), form.secrets(), body.secrets, consent)
