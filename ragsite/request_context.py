"""The current request's id, client and user, for log lines and the audit log, and checks of the site's own URLs."""

from contextvars import ContextVar
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme


@dataclass
class RequestContext:
    id: str
    address: str | None
    route: str = ""  # The URL pattern, since a path may hold a secret.
    user_id: int | None = None


current_request: ContextVar[RequestContext | None] = ContextVar("current_request", default=None)


def site_url_of(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def is_local_url(address: str) -> bool:
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
