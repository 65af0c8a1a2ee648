"""What a source's form asks for before it is saved: a connection test with a preview, and the places to pick."""

from itertools import islice

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from knowledge.models import Source
from knowledge.sources import CONNECTORS
from knowledge.sources.connector import Connector, Place
from knowledge.sources.pacing import OutOfTime, time_limit
from knowledge.sources.preview import TIME_LIMIT_S, preview_of
from knowledge.sources.settings_form import SettingsForm, form_class
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import signed_in_user
from ragsite.errors import NotFound, UserError
from ragsite.text import clean_line, whole_number_in

MAX_PLACES_SHOWN = 200


@require_POST
@sensitive_post_parameters()
def preview(request: HttpRequest, kind: str) -> HttpResponse:
    require_admin(signed_in_user(request))
    try:
        with _connector(request, kind, needs_places=True) as connector:
            result = preview_of(connector, with_permissions=request.POST.get("mirrors_permissions") != "False")
    except UserError as error:
        return render(request, "admin/knowledge/source/_preview.html", {"error": error})
    rows = [(found, result.permissions.get(found.key)) for found in result.files]
    return render(request, "admin/knowledge/source/_preview.html", {"preview": result, "rows": rows})


@require_POST
@sensitive_post_parameters()
def places(request: HttpRequest, kind: str) -> HttpResponse:
    require_admin(signed_in_user(request))
    found: list[Place] = []
    typed, has_more = request.POST.get("typed", "").strip().casefold(), False
    with _connector(request, kind, needs_places=False) as connector, time_limit(TIME_LIMIT_S):
        listed = connector.places(clean_line(request.POST.get("parent", "")))
        try:
            for place in islice((each for each in listed if typed in each.name.casefold()), MAX_PLACES_SHOWN + 1):
                found.append(place)
        except OutOfTime:
            has_more = True
    shown = sorted(found[:MAX_PLACES_SHOWN], key=lambda place: place.name.casefold())
    return JsonResponse({"places": list(map(vars, shown)), "has_more": has_more or len(found) > MAX_PLACES_SHOWN})


def _connector(request: HttpRequest, kind: str, needs_places: bool) -> Connector:
    if kind not in CONNECTORS:
        raise NotFound(gettext("There is no such kind of source."))
    source = Source.objects.filter(pk=whole_number_in(request.GET.get("source", "")) or 0, kind=kind).first()
    form = form_class(SettingsForm, CONNECTORS[kind], source)(request.POST)
    if "places" in form.fields and not needs_places:
        form.fields["places"].required = False
    if not form.is_valid():
        labels = {name: f"{field.label}: " for name, field in form.fields.items()}
        raise UserError(" ".join(labels.get(name, "") + errors[0] for name, errors in form.errors.items()))
    return CONNECTORS[kind](form.settings() | form.secrets())
