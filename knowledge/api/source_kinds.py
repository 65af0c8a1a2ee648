"""The kinds of source, and trying one's settings before they are saved."""

from itertools import islice

from django.http import HttpRequest
from django.utils.translation import gettext
from ninja import Router
from pydantic import BaseModel, Field

from knowledge.api.source_settings import SettingOut, SettingsIn
from knowledge.api.sources import connector_of, get_source_for
from knowledge.sources import CONNECTORS
from knowledge.sources.connector import Connector, MirroringConnector, Place
from knowledge.sources.pacing import OutOfTime, time_limit
from knowledge.sources.preview import TIME_LIMIT_S, preview_of
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.schemas import Line
from ragsite.validation import invalid_fields

router = Router(tags=["Sources"])

MAX_PLACES = 200


class SourceKindOut(BaseModel):
    kind: str
    label: str
    description: str
    can_mirror_permissions: bool
    settings: list[SettingOut]


class TrialIn(SettingsIn):
    source_id: int | None = Field(None, description="A saved source, whose settings and secrets fill in the rest.")


class PreviewIn(TrialIn):
    mirrors_permissions: bool = Field(True, description="Also read who may open the first files.")


class PlacesIn(TrialIn):
    parent: Line = Field("", description="The id of the place to look in. Empty for the top.")
    q: Line = Field("", description="Part of the name.")


class FoundFileOut(BaseModel):
    path: str
    readers: list[list[str]] | None = Field(description="A reader must be on each list. Null if they were not read.")


class PreviewOut(BaseModel):
    files: list[FoundFileOut]
    has_more: bool
    problems: list[str]


class PlacesOut(BaseModel):
    places: list[Place]
    has_more: bool


@router.get("/source-kinds", response=list[SourceKindOut])
def list_source_kinds(request: HttpRequest) -> list[SourceKindOut]:
    """List the kinds of source, with the settings and secrets that each takes."""
    require_admin(signed_in_user(request))
    return [
        SourceKindOut(
            kind=each.kind,
            label=str(each.label),
            description=str(each.description),
            can_mirror_permissions=issubclass(each, MirroringConnector),
            settings=[SettingOut.of(name, field) for name, field in each.Settings.base_fields.items()],
        )
        for each in CONNECTORS.values()
    ]


@router.post("/source-kinds/{kind}/preview", response=PreviewOut)
def preview_source(request: HttpRequest, kind: str, body: PreviewIn) -> PreviewOut:
    """Connect with these settings and list the first files. Nothing is saved."""
    with _connector(signed_in_user(request), kind, body, needs_places=True) as connector:
        preview = preview_of(connector, body.mirrors_permissions)
    readers = {
        key: [sorted(principal.name for principal in acl.principals) for acl in permissions.acls] or [[]]
        for key, permissions in preview.permissions.items()
    }
    files = [FoundFileOut(path=found.path, readers=readers.get(found.key)) for found in preview.files]
    return PreviewOut(files=files, has_more=preview.has_more, problems=preview.problems)


@router.post("/source-kinds/{kind}/places", response=PlacesOut)
def list_places(request: HttpRequest, kind: str, body: PlacesIn) -> PlacesOut:
    """Connect with these settings and list the sites, spaces or folders that the setting `places` can name."""
    found: list[Place] = []
    has_more = False
    with _connector(signed_in_user(request), kind, body, needs_places=False) as connector, time_limit(TIME_LIMIT_S):
        matching = (each for each in connector.places(body.parent) if body.q.casefold() in each.name.casefold())
        try:
            for place in islice(matching, MAX_PLACES + 1):
                found.append(place)
        except OutOfTime:
            has_more = True
    shown = sorted(found[:MAX_PLACES], key=lambda place: place.name.casefold())
    return PlacesOut(places=shown, has_more=has_more or len(found) > MAX_PLACES)


def _connector(reader: Reader, kind: str, body: TrialIn, needs_places: bool) -> Connector:
    require_admin(reader)
    connector, source = connector_of(kind), None if body.source_id is None else get_source_for(reader, body.source_id)
    if source and source.kind != kind:
        raise invalid_fields({"source_id": [gettext("That source is of another kind")]})
    form = body.validated(connector, source, needs_places)
    return connector(form.settings() | form.secrets())
