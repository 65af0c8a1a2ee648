"""The REST API and OpenAI's protocol, behind one token check and one shape of error."""

import functools
import re
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError

import ragsite.accounts.api
from chat.api import attachments, completions, grids, question_sets, rest, reviews, runs
from knowledge.actions.readers import Widening
from knowledge.api import collections, documents, groups, removals, source_kinds, sources, versions
from knowledge.api.widening import GainOut
from ragsite.accounts.api import NEEDS_TOKEN, TokenAuth, TokenRefused
from ragsite.errors import UserError
from ragsite.text import shorten
from ragsite.web.api_errors import ErrorOut, declare_errors, why_unparsed
from ragsite.web.unknown_fields import MAX_NAME_LENGTH, error_message, errors_in_request, forbid_unknown_fields
from ragsite.web.views import error_response


class StrictAPI(NinjaAPI):
    """An API that rejects, in every route, the fields that its OpenAPI schema does not declare."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_decorator(self._reject_unknown_fields)

    def get_openapi_schema(self, **options: Any) -> Any:
        document = super().get_openapi_schema(**options)
        for operations in document["paths"].values():
            for operation in operations.values():
                for content in operation.get("requestBody", {}).get("content", {}).values():
                    forbid_unknown_fields(content["schema"], document)
        declare_errors(document)
        return document

    def unknown_fields_in(self, request: HttpRequest) -> list[str]:
        assert request.resolver_match and request.method
        path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", request.resolver_match.route)
        operation = self._document["paths"].get(path, {}).get(request.method.lower(), {})
        return errors_in_request(request, operation, self._document)

    @functools.cached_property
    def _document(self) -> dict[str, Any]:
        return self.get_openapi_schema()

    def _reject_unknown_fields(self, view: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(view)
        def checked(request: HttpRequest, **arguments: Any) -> Any:
            if errors := self.unknown_fields_in(request):
                raise UserError(error_message(errors))
            return view(request, **arguments)

        return checked


api = StrictAPI(
    title="Ragsite",
    version="1",
    description=(
        "Routes act with the rights of the token's user. Make a token on your account's page. "
        "A field or query parameter that is not listed here is refused with status 422."
    ),
    auth=TokenAuth(),
    docs=Swagger(settings={"validatorUrl": None}),  # Its default is a service on another host.
)
for module in (
    *(collections, documents, versions, removals, sources, source_kinds),
    *(rest, attachments, grids, reviews, question_sets, runs),
    *(groups, ragsite.accounts.api),
):
    api.add_router("/v1", module.router)

openai_api = NinjaAPI(auth=TokenAuth(), urls_namespace="openai", openapi_url=None, docs_url=None)
openai_api.add_router("", completions.router)


def handle_authentication_error(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(request, TokenRefused.status, str(NEEDS_TOKEN), TokenRefused.headers)


def handle_http_error(request: HttpRequest, error: Any) -> HttpResponse:
    return error_response(request, error.status_code, why_unparsed(error.__cause__) or str(error))


def handle_widening(request: HttpRequest, error: Any) -> HttpResponse:
    advice = gettext("To confirm it, send the request again with the gain's digest as `agreed_gain` in the query.")
    return JsonResponse(ErrorOut(detail=f"{error} {advice}", gain=GainOut.of(error)).model_dump(), status=error.status)


def handle_validation_error(source: NinjaAPI, request: HttpRequest, error: Any) -> HttpResponse:
    # A field that is missing has often been mistyped, so the unknown ones are named too.
    errors = source.unknown_fields_in(request) if isinstance(source, StrictAPI) else []
    for problem in error.errors:
        place, *names = (shorten(str(name), MAX_NAME_LENGTH) for name in problem["loc"])
        names = names[1:] if place == "body" else names  # The first is the view's own name for the body.
        if not (errors and problem["type"] == "extra_forbidden"):
            errors.append(f"{'.'.join(names) or place}: {problem['msg']}")
    return error_response(request, 422, error_message(errors))


api.add_exception_handler(Widening, handle_widening)
for each in (api, openai_api):
    each.add_exception_handler(AuthenticationError, handle_authentication_error)
    each.add_exception_handler(HttpError, handle_http_error)
    each.add_exception_handler(ValidationError, functools.partial(handle_validation_error, each))
