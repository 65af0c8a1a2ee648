"""The API's error replies, as its OpenAPI schema declares them."""

import json
from typing import Any

from django.utils.translation import gettext
from pydantic import BaseModel, Field

from knowledge.api.widening import GainOut

STATUSES = {
    400: "The request cannot be parsed",
    401: "The token is missing, or does not work",
    403: "The token's user may not do this",
    404: "It does not exist, or the token's user may not read it",
    409: "It is not possible in the present state, or it would widen access",
    413: "The request is larger than a limit",
    422: "A field is unknown or not valid",
    429: "A limit on requests is reached; `Retry-After` says for how long",
    503: "The database, a model or the queue is unavailable for now",
    507: "The server's disk is full",
}


class ErrorOut(BaseModel):
    detail: str = Field(description="A sentence that names the cause.")
    gain: GainOut | None = Field(None, description="With a 409 for a change that would widen access.")


def declare_errors(document: dict[str, Any]) -> None:
    """Add the error replies to every operation of an OpenAPI document."""
    components, error = document["components"], ErrorOut.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"] |= {**error.pop("$defs"), "ErrorOut": error}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorOut"}}}
    components["responses"] = {
        f"Error{status}": {"description": description, "content": content} for status, description in STATUSES.items()
    }
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"] |= {status: {"$ref": f"#/components/responses/Error{status}"} for status in STATUSES}


def why_unparsed(error: BaseException | None) -> str | None:
    """Return the cause of an error from `json.loads` in words, or None for any other error."""
    if isinstance(error, json.JSONDecodeError):
        message = gettext("The body cannot be parsed as JSON ({reason}: line {line}, column {column}).")
        return message.format(reason=error.msg.removesuffix(" at"), line=error.lineno, column=error.colno)
    if isinstance(error, UnicodeDecodeError):
        return gettext("The body is not valid UTF-8, at byte {position}.").format(position=error.start + 1)
    if isinstance(error, RecursionError):
        return gettext("The body's JSON is nested too deeply.")
    if isinstance(error, ValueError):
        return gettext("A number in the body has too many digits.")
    return None
