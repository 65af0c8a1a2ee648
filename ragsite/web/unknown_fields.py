"""Finding the fields of a request that its schema does not declare.

A mistyped field would otherwise be ignored, and the request would act on a default that is wider than was meant.
"""

import difflib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from django.http import HttpRequest, QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext

from ragsite.text import shorten

Schema = dict[str, Any]

MAX_NAME_LENGTH = 60
MAX_ERRORS = 20
NO_FIELDS: Schema = {"properties": {}, "additionalProperties": False}


def forbid_unknown_fields(schema: Schema, document: Schema, seen: set[int] | None = None) -> None:
    """Default `additionalProperties` to false on every object in a JSON Schema. References resolve in `document`."""
    seen = set() if seen is None else seen
    for each in _alternatives(schema, document):
        if id(each) in seen:
            continue
        seen.add(id(each))
        if "properties" in each:
            each.setdefault("additionalProperties", False)
        for inner in (*each.get("properties", {}).values(), each.get("items"), each.get("additionalProperties")):
            if isinstance(inner, dict):
                forbid_unknown_fields(inner, document, seen)


def errors_in_json(value: Any, schema: Schema, document: Schema, place: str = "") -> list[str]:
    """Return messages for the first unknown fields, at any depth. For a union, use the alternative that fits best."""
    found = []
    for each in _alternatives(schema, document):
        if isinstance(value, dict) and ("properties" in each or "additionalProperties" in each):
            found.append(list(islice(_errors_in_object(value, each, document, place), MAX_ERRORS)))
        elif isinstance(value, list) and "items" in each:
            inner = (errors_in_json(item, each["items"], document, f"{place}{n}.") for n, item in enumerate(value))
            found.append(list(islice(chain.from_iterable(inner), MAX_ERRORS)))
    return min(found, key=len, default=[])


def errors_in_request(request: HttpRequest, operation: Schema, document: Schema) -> list[str]:
    """Return a message for each query parameter, form field, file and JSON field that the operation would ignore."""
    query = {each["name"]: each["schema"] for each in operation.get("parameters", ()) if each["in"] == "query"}
    errors = list(_errors_in_fields(request.GET, query, document, gettext("Unknown query parameter")))
    content = operation.get("requestBody", {}).get("content", {})
    if "application/json" in content:  # Whatever the content type says, since the parser ignores that too.
        return errors + errors_in_json(_json_in(request.body), content["application/json"]["schema"], document)
    declared = next(iter(content.values()))["schema"]["properties"] if content else {}
    files = {name: schema for name, schema in declared.items() if _is_file(schema, document)}
    fields = {name: schema for name, schema in declared.items() if name not in files}
    if request.method == "POST" and request.content_type == "multipart/form-data":
        errors += _errors_in_fields(request.FILES, files, document, gettext("Unknown file field"))
    elif isinstance(body := _json_in(request.body), dict):
        return errors + errors_in_json(body, NO_FIELDS, document)
    elif body is None and not request.POST:  # Django parses a form only for POST.
        return errors + [_unknown(name, (), gettext("Unknown field")) for name in _names_in(request.body)]
    return errors + list(_errors_in_fields(request.POST, fields, document, gettext("Unknown field")))


def error_message(errors: Sequence[str]) -> str:
    return gettext("The request is not valid ({errors}).").format(errors="; ".join(errors[:MAX_ERRORS]))


def _errors_in_object(value: dict[str, Any], schema: Schema, document: Schema, place: str) -> Iterator[str]:
    known = schema.get("properties", {})
    for name, inner in value.items():
        inner_schema = known.get(name, schema.get("additionalProperties"))
        if inner_schema is False:
            yield place + _unknown(name, known, gettext("Unknown field"))
        elif isinstance(inner_schema, dict):
            yield from errors_in_json(inner, inner_schema, document, f"{place}{shorten(name, MAX_NAME_LENGTH)}.")


def _errors_in_fields(
    sent: MultiValueDict[str, Any], known: Mapping[str, Schema], document: Schema, message: str
) -> Iterator[str]:
    for name, values in sent.lists():
        if name not in known:
            yield _unknown(name, known, message)
        elif len(values) > 1 and not any("items" in each for each in _alternatives(known[name], document)):
            yield gettext("{name}: Given more than once").format(name=name)


def _unknown(name: str, known: Iterable[str], message: str) -> str:
    name = shorten(name, MAX_NAME_LENGTH)
    for meant in difflib.get_close_matches(name, list(known), n=1, cutoff=0.75):
        message = gettext("{message}, perhaps for {meant}").format(message=message, meant=meant)
    return f"{name}: {message}"


def _alternatives(schema: Schema, document: Schema) -> Iterator[Schema]:
    if "$ref" in schema:
        target = document
        for key in schema["$ref"].split("/")[1:]:
            target = target[key]
        yield from _alternatives(target, document)
    elif options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        for option in options:
            yield from _alternatives(option, document)
    else:
        yield schema


def _is_file(schema: Schema, document: Schema) -> bool:
    return any(each.get("items", each).get("format") == "binary" for each in _alternatives(schema, document))


def _json_in(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _names_in(body: bytes) -> Iterable[str]:
    return QueryDict(body) if body.strip() not in (b"", b"null") else ()
