"""Schemathesis sends seeded requests, valid and not, to every route. No reply may be a server error or off the schema.

No worker runs, and no folder may be synced, so the settings of a generated source lead nowhere.
"""

import json
import socket
from collections import defaultdict

import hypothesis
import pytest
import requests
import schemathesis
from django.core.files.base import ContentFile
from hypothesis.internal.conjecture import engine, providers
from hypothesis.internal.constants_ast import Constants
from ninja.openapi.schema import OpenAPISchema
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.generation.feedback import FeedbackSources
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from chat.actions.attachments import add_attachment
from chat.actions.grids import start_grid
from chat.actions.verified import publish_verified_answer
from chat.models import GridCell
from knowledge.retrieval.scope import Scope
from ragsite.accounts.actions import create_token, save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.web.api import api
from tests.support.api import body_of
from tests.support.clients import api_client
from tests.support.console_rows import console_rows
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish, run_jobs

SEED = 1
EXAMPLES = {schemathesis.GenerationMode.POSITIVE: 8, schemathesis.GenerationMode.NEGATIVE: 3}
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# These connect to the address that they are given.
LEFT_OUT = {"POST /api/v1/source-kinds/{kind}/preview", "POST /api/v1/source-kinds/{kind}/places"}
# Names that exist, for every second case: a generated one is refused before the other fields are looked at.
KNOWN = {
    "collection": "General",
    "collections": ["General"],
    "kind": "folder",
    **dict.fromkeys(["user", "username"], "sam"),
    **{name: ["sam"] for name in ("users", "members", "add_members")},
    "groups": ["HR"],
    "assignee": "rae",
}


@pytest.fixture
def cases(monkeypatch):
    """Each operation's requests. They are the same whichever tests ran before."""
    # Hypothesis would also draw on the literals of every module that happens to be imported.
    monkeypatch.setattr(providers, "_get_local_constants", Constants)
    monkeypatch.setattr(providers, "CONSTANTS_CACHE", {})
    for module, name in [(hypothesis.core, "RepresentationPrinter"), (engine, "BUFFER_SIZE")]:
        monkeypatch.setattr(module, name, getattr(module, name))  # Schemathesis replaces these for the whole process.
    schema = schemathesis.openapi.from_dict(json.loads(json.dumps(api.get_openapi_schema())))
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations()]
    assert {each.label for each in operations} > LEFT_OUT
    return {each.label: generate(each) for each in operations if each.label not in LEFT_OUT}


def generate(operation):
    generated = []
    for mode, count in EXAMPLES.items():

        @hypothesis.seed(f"{SEED} {operation.label}")
        @hypothesis.settings(
            max_examples=count,
            phases=[hypothesis.Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(mode, feedback=FeedbackSources()))
        def collect(case):
            generated.append(case)

        if mode.is_positive or operation.query or operation.body:
            collect()
    return generated


@pytest.fixture
def rows(site, people, settings, monkeypatch):
    """For each person, the ids of things that they may reach."""
    settings.REQUESTS_PER_MINUTE, settings.SOURCE_ROOTS = 100_000, []
    save_user(OPERATOR, "sam", "employee")
    publish("leave.md", LEAVE.replace("27", "25"))
    document = publish("leave.md", LEAVE)
    shared = console_rows(people.admin, monkeypatch) | {"document_id": document.pk, "number": 2, "username": "sam"}
    ids = {}
    for user in (people.admin, people.eli):
        client = api_client(site, user)
        answer = body_of(client.post("/ask", json={"question": LEAVE_QUESTION}))
        client.post(f"/answers/{answer['id']}/feedback", json={"reason": "wrong"}).raise_for_status()
        grid = start_grid(user, [LEAVE_QUESTION], Scope(documents=[document.pk]))
        attachment = add_attachment(user, "own.md", ContentFile(b"Mine."), None)
        run_jobs()
        ids[user] = shared | {
            "answer_id": answer["id"],
            "conversation_id": answer["conversation_id"],
            "grid_id": grid.pk,
            "cell_id": GridCell.objects.get(row__grid=grid).pk,
            "attachment_id": attachment.pk,
            "token_id": user.tokens.get().pk,
        }
    verdict = body_of(api_client(site, people.rae).post(f"/reviews/{answer['id']}/verdicts", json={"result": "right"}))
    verified = publish_verified_answer(people.rae, verdict["id"], "How long is my leave?")
    ids[people.rae] = shared | {"answer_id": answer["id"], "verdict_id": verdict["id"], "verified_id": verified.pk}
    return ids


@pytest.fixture
def other_addresses(site, rows, monkeypatch):
    """Refuses every look-up and connection but the site's own, and gives those that were tried."""
    own, tried = ("127.0.0.1", int(site.rpartition(":")[2])), []

    def only_to_the_site(function, address_in):
        def guarded(*arguments, **options):
            if (address := address_in(arguments)) != own:
                tried.append(address)
                raise OSError("Only the site may be reached.")
            return function(*arguments, **options)

        return guarded

    monkeypatch.setattr(socket, "getaddrinfo", only_to_the_site(socket.getaddrinfo, lambda given: given[:2]))
    monkeypatch.setattr(socket.socket, "connect", only_to_the_site(socket.socket.connect, lambda given: given[1]))
    return tried


def aimed(case, number, ids):
    """Return the case with ids of rows that exist. The third keeps its own, and the seventh gets unstorable text."""
    ids = ids | ({"document_id": ids["attachment_id"]} if "attachments" in case.path else {})
    path = {
        # A small number might be a row's id, depending on the tests that ran before.
        name: value if number == 2 and not (str(value).isdecimal() and int(value) < 10**6) else ids.get(name, 0)
        for name, value in case.path_parameters.items()
    }
    query, body = case.query, case.body
    if number == 6 and case.media_type == "application/json":
        body = unstorable(body)
    if number % 2 == 0:
        known = KNOWN | {"verdict_id": ids.get("verdict_id", 0)}
        query = {name: known.get(name, value) for name, value in query.items()}
        body = {name: known.get(name, value) for name, value in body.items()} if isinstance(body, dict) else body
    return case.operation.Case(path_parameters=path, query=query, body=body, media_type=case.media_type)


def unstorable(value):
    """Add a NUL and a lone surrogate, which Schemathesis does not generate, to each string."""
    if isinstance(value, dict):
        return {name: unstorable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(unstorable, value))
    return f"a\x00\ud800{value}" if isinstance(value, str) else value


def order(label):
    """Read first, and destroy last: parts before their wholes."""
    rank = 3 if label.startswith("POST") and "purge" in label else {"GET": 0, "DELETE": 2}.get(label.split()[0], 1)
    return rank, -label.count("/") if rank == 2 else 0, label


def test_no_two_shapes_share_a_name_in_the_schema(monkeypatch):
    fields, add = defaultdict(set), OpenAPISchema.add_schema_definitions

    def note(schema, definitions):
        for name, definition in definitions.items():
            fields[name].add(tuple(definition.get("properties", definition.get("enum", ()))))
        add(schema, definitions)

    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", note)
    api.get_openapi_schema()
    assert fields and [name for name, shapes in fields.items() if len(shapes) > 1] == []


def test_no_request_gets_a_server_error_or_a_reply_off_the_schema(site, people, cases, rows, other_addresses):
    failures, statuses = {}, defaultdict(set)
    for user in (people.rae, people.eli, people.admin):  # Eli deletes the answer that Rae reviews.
        labels = [
            label
            for label in cases
            if user != people.rae or "review" in label or "/v1/verdicts" in label or "verified" in label
        ]
        headers = {"Authorization": f"Bearer {create_token(OPERATOR, user)}"}
        with requests.Session() as session:
            session.trust_env = False
            for label in sorted(labels, key=order):
                for number, generated in enumerate(cases[label]):
                    case = aimed(generated, number, rows[user])
                    reply = case.call(site, session, headers, allow_redirects=False, timeout=120)
                    statuses[label].add(reply.status_code)
                    try:
                        case.validate_response(reply, checks=CHECKS)
                    except FailureGroup as failure:
                        failures.setdefault(f"{label} as {user}", failure.message)
    assert not failures, "\n\n".join(f"{name}\n{message}" for name, message in failures.items())
    assert other_addresses == []
    # Refusals alone would prove little.
    never_met = [label for label, seen in statuses.items() if min(seen) >= 300]
    assert len(never_met) < len(cases) / 10, never_met
    assert 401 not in set().union(*statuses.values())
    limited = {label for label, seen in statuses.items() if 429 in seen}
    assert limited <= {"POST /api/v1/grids", "POST /api/v1/grids/{grid_id}/run"}  # Three may run, and none ends.
