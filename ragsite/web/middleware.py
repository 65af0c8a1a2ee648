from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.common import CommonMiddleware
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext

from ragsite.accounts.models import User
from ragsite.errors import UserError
from ragsite.request_context import current_request
from ragsite.text import shorten
from ragsite.web.views import error_response

PROBES = {"/healthz", "/readyz", "/metrics"}


class HostMiddleware(CommonMiddleware):
    """Checks the Host header, except for probes: orchestrators and Prometheus call a machine by its IP address."""

    def process_request(self, request: HttpRequest) -> Any:
        return None if request.path in PROBES else super().process_request(request)


class UserErrorMiddleware(MiddlewareMixin):
    """Turns a `UserError` or a 405 into an error response, as JSON or as a page."""

    # As the innermost middleware, this puts all the others on one thread. Each would otherwise switch threads twice.
    async_capable = False

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, UserError):
            return None
        return error_response(request, error.status, str(error), error.headers)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 405:
            return response
        allowed = response.get("Allow", "")
        detail = gettext("This address takes {allowed}, not {method}.").format(
            allowed=allowed, method=shorten(request.method or "", 20)
        )
        return error_response(request, 405, detail, {"Allow": allowed})


class RequestContextMiddleware(MiddlewareMixin):
    """Adds the route and the user, which only Django knows, to the request's context for the log."""

    def process_view(self, request: HttpRequest, *_: Any) -> None:
        if (context := current_request.get()) and request.resolver_match:
            context.route = f"/{request.resolver_match.route}"

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # `request.user` is lazy, and a view that did not need it may have failed because the database is down.
        user = request.user if type(request.user) is User else getattr(request, "_cached_user", None)
        if (context := current_request.get()) and user:
            context.user_id = user.pk
        return response
