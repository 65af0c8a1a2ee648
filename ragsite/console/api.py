"""The REST API and OpenAI's protocol, behind one token check and one shape of error."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError

import chat.api
import chat.completions
import knowledge.api
import ragsite.accounts.api
from ragsite.accounts.api import NEEDS_TOKEN, TokenAuth
from ragsite.console.views import error_response
from ragsite.translation import gettext

api = NinjaAPI(
    title="Ragsite",
    version="1",
    description="Routes act with the rights of the token's user. Make a token on your account's page.",
    auth=TokenAuth(),
    docs=Swagger(settings={"validatorUrl": None}),  # Its default is a service on another host.
)
api.add_router("/v1", knowledge.api.router)
api.add_router("/v1", chat.api.router)
api.add_router("/v1", ragsite.accounts.api.router)

openai_api = NinjaAPI(auth=TokenAuth(), urls_namespace="openai", openapi_url=None, docs_url=None)
openai_api.add_router("", chat.completions.router)


def unauthorised(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(request, 401, NEEDS_TOKEN, {"WWW-Authenticate": "Bearer"})


def unreadable(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(request, error.status_code, str(error))


def invalid(request: HttpRequest, error: Any) -> HttpResponse:
    faults = []
    for fault in error.errors:
        place, *names = map(str, fault["loc"])
        names = names[1:] if place == "body" else names  # The first is the view's own name for the body.
        faults.append(f"{'.'.join(names) or place}: {fault['msg']}")
    return error_response(
        request, 422, gettext("The request is not valid ({faults}).").format(faults="; ".join(faults))
    )


for each in (api, openai_api):
    each.add_exception_handler(AuthenticationError, unauthorised)
    each.add_exception_handler(HttpError, unreadable)
    each.add_exception_handler(ValidationError, invalid)
