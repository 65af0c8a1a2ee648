"""Health checks and error pages."""

import sys
from contextlib import suppress

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent
from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.cache import never_cache

from chat.api.completions import error_body
from knowledge.llm.leases import lease
from ragsite.accounts.company import Brand, current_brand
from ragsite.accounts.scim.replies import scim_error
from ragsite.errors import DiskFull, SetupError, is_disk_full
from ragsite.operations.readiness import models_loaded
from ragsite.request_context import current_request
from ragsite.web.guards import too_large

TITLES = {403: gettext_lazy("Not allowed"), 404: gettext_lazy("Not found"), 500: gettext_lazy("Something went wrong")}


@never_cache
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "alive"})


@never_cache
def ready(request: HttpRequest) -> JsonResponse:
    checks = {"database": _is_database_up(), "models": models_loaded.done() and not models_loaded.exception()}
    is_ready = all(checks.values())
    body: dict[str, object] = {"status": "ready" if is_ready else "not ready", **checks}
    if is_ready:
        with suppress(SetupError, OSError, DatabaseError):
            lease.follow_configuration()  # The model may have been turned on through another web process.
    if status := lease.status():  # Told, but not required: without it, answers are quoted.
        body["local_model"] = status.stage
    response = JsonResponse(body, status=200 if is_ready else 503)
    response._has_been_logged = True  # type: ignore[attr-defined]  # A 503 during start-up is no error.
    return response


def error_response(
    request: HttpRequest, status: int, detail: str, headers: dict[str, str] | None = None
) -> HttpResponse:
    if request.path.startswith("/scim/"):
        return scim_error(status, detail, headers=headers)
    if request.path.startswith("/v1/"):
        return JsonResponse({"detail": detail, **error_body(status, detail)}, status=status, headers=headers)
    if request.path.startswith("/api/") or request.headers.get("Accept") == "application/json":
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    # Without the request, so that the page needs neither the session nor the database.
    context = {
        "status": status,
        "title": TITLES.get(status, gettext("That did not work")),
        "detail": detail,
        "brand": Brand("Ragsite", static("logo.svg")) if status >= 500 else current_brand(),
        "visit": current_request.get(),
    }
    return HttpResponse(render_to_string("error.html", context), status=status, headers=headers)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return error_response(request, 400, gettext("Ragsite is not set up for this host name; see RAGSITE_URL."))
    if isinstance(exception, RequestDataTooBig):
        return error_response(request, 413, too_large(settings.DATA_UPLOAD_MAX_MEMORY_SIZE))
    if isinstance(exception, TooManyFieldsSent):
        detail = gettext("The request has more fields than the limit of {limit:,}.")
        return error_response(request, 400, detail.format(limit=settings.DATA_UPLOAD_MAX_NUMBER_FIELDS))
    return error_response(request, 400, gettext("The request could not be read."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 404, gettext("There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    if is_disk_full(error := sys.exception()):
        return error_response(request, DiskFull.status, str(DiskFull()))
    if isinstance(error, OperationalError | InterfaceError):
        detail = gettext("The database is unavailable; try again in a moment.")
        return error_response(request, 503, detail, {"Retry-After": "5"})
    return error_response(request, 500, gettext("The server failed; its log has the details."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = gettext("The page has expired, or came from another site; reload it and try again.")
    return error_response(request, 403, detail)


def _is_database_up() -> bool:
    try:
        connection.ensure_connection()
    except DatabaseError:
        return False
    return True
