"""Every URL, socket and tool, for every role. A new one fails here until it is given a rule."""

import re
from types import SimpleNamespace

import httpx
import pytest
from django.contrib.auth.models import Group
from django.core.files.base import ContentFile
from django.urls import URLResolver, get_resolver
from websockets.exceptions import InvalidStatus

from chat.actions.attachments import add_attachment
from chat.actions.conversations import share_conversation
from chat.actions.grids import save_template, start_grid
from chat.actions.queue import flag_answer
from chat.actions.verdicts import VerdictInput, give_verdict
from chat.actions.verified import publish_verified_answer
from chat.models import Conversation, GridCell, GridTemplate
from chat.urls import websocket_urlpatterns
from knowledge.readers.audiences import Audience
from knowledge.retrieval.scope import Scope
from ragsite.accounts.actions import create_token, save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import ApiToken
from tests.support.clients import DIRECT, PASSWORD, Visitor, api_client
from tests.support.console_rows import SOURCE, console_rows
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish, run_jobs
from tests.support.protocols import call_tool, with_mcp

# Hana owns what the addresses name. She, her colleague and Rae may read its document; Eli and Rob may not.
PEOPLE = {"admin", "hana", "colleague", "eli", "rae", "rob"}
ANYONE, NO_ONE = PEOPLE | {"stranger"}, set()
ADMIN, OWNER, READERS = {"admin"}, {"hana"}, {"admin", "hana", "colleague", "rae"}
REVIEWERS, ITS_REVIEWER = {"rae", "rob"}, {"rae"}

PAGES = {
    "healthz": ANYONE,
    "readyz": ANYONE,
    "strings.js": ANYONE,
    "metrics": NO_ONE,  # It has a token of its own.
    "api/": NO_ONE,
    "api/docs": ANYONE,
    "api/openapi.json": ANYONE,
    "v1/": NO_ONE,
    "sign-in": ANYONE,
    "sign-out": ANYONE,
    "sso": NO_ONE,  # While it is not set up.
    "^(?P<provider_id>sso)/callback$": NO_ONE,
    "setup/<str:secret>": NO_ONE,  # Without the secret.
    "scim/v2/<path:address>": NO_ONE,  # It has tokens of its own.
    "password/forgot": ANYONE,
    "password/<str:uidb64>/<str:token>": NO_ONE,
    "account": PEOPLE,
    "account/password": PEOPLE,
    "account/tokens/<int:token_id>/revoke": OWNER | ADMIN,
    "documents/choices": PEOPLE,
    "documents/<uuid:document_id>": READERS,
    "documents/<uuid:document_id>/original": READERS,
    "documents/<uuid:document_id>/pictures/<int:picture_id>": READERS,
    "": PEOPLE,
    "ask": PEOPLE,
    "notices": PEOPLE,
    "conversations/<uuid:conversation_id>": OWNER,
    "conversations/<uuid:conversation_id>/delete": OWNER,
    "conversations/<uuid:conversation_id>/change": OWNER,
    "conversations/<uuid:conversation_id>/share": OWNER,
    "conversations/<uuid:conversation_id>/markdown": OWNER,
    "conversations/list": PEOPLE,
    "shared/<uuid:key>": PEOPLE,  # What each is shown there depends on their rights.
    "library": PEOPLE,
    "attachments": PEOPLE,
    "attachments/<uuid:document_id>/remove": OWNER,
    "grids": PEOPLE,
    "grids/<uuid:grid_id>": OWNER,
    "grids/<uuid:grid_id>/export": OWNER,
    "grids/<uuid:grid_id>/cells/<int:cell_id>/<int:number>": OWNER,
    "grids/<uuid:grid_id>/cells/<int:cell_id>": OWNER,
    "grids/<uuid:grid_id>/change": OWNER,
    "grids/templates/<int:template_id>/delete": OWNER,
    "answers/<uuid:answer_id>/text": OWNER,
    "conversations/delete": PEOPLE,
    "conversations/export": PEOPLE,
    "answers/<uuid:answer_id>/feedback": OWNER,
    "answers/<uuid:answer_id>/refer": OWNER,
    "answers/<uuid:answer_id>/stop": OWNER,
    "answers/<uuid:answer_id>/receipt": OWNER | ITS_REVIEWER,
    "answers/<uuid:answer_id>/citations/<int:number>": READERS,
    "answers/<uuid:answer_id>/citations/<int:number>/original": READERS,
    "search": REVIEWERS | ADMIN,
    "review": REVIEWERS,
    "review/insights": REVIEWERS | ADMIN,
    "review/verified": REVIEWERS,
    "review/<uuid:answer_id>": ITS_REVIEWER,
    "review/<uuid:answer_id>/assign": ITS_REVIEWER,
    "review/<uuid:answer_id>/passages": ITS_REVIEWER,
    "review/verdicts/<int:verdict_id>/case": ITS_REVIEWER,
    "review/verdicts/<int:verdict_id>/publish": ITS_REVIEWER,
}
API = {
    "GET /api/v1/collections": PEOPLE,
    "POST /api/v1/collections": ADMIN,
    "GET /api/v1/documents": PEOPLE,
    "POST /api/v1/documents": ADMIN,
    "GET /api/v1/documents/{document_id}": READERS,
    "GET /api/v1/documents/{document_id}/text": READERS,
    "GET /api/v1/documents/{document_id}/original": READERS,
    "GET /api/v1/documents/{document_id}/versions": READERS,
    "PATCH /api/v1/documents/{document_id}": ADMIN,
    "POST /api/v1/search": PEOPLE,
    "POST /api/v1/ask": PEOPLE,
    "POST /api/v1/ask/stream": PEOPLE,
    "POST /api/v1/verify": PEOPLE,
    "GET /api/v1/answers/{answer_id}": OWNER,
    "GET /api/v1/answers/{answer_id}/events": OWNER,
    "POST /api/v1/answers/{answer_id}/stop": OWNER,
    "POST /api/v1/answers/{answer_id}/feedback": OWNER,
    "GET /api/v1/answers/{answer_id}/receipt": OWNER | ITS_REVIEWER,
    "GET /api/v1/conversations": PEOPLE,
    "GET /api/v1/conversations/{conversation_id}": OWNER,
    "POST /api/v1/attachments": PEOPLE,
    "GET /api/v1/attachments": PEOPLE,
    "DELETE /api/v1/attachments/{document_id}": OWNER,
    "GET /api/v1/grids": PEOPLE,
    "POST /api/v1/grids": PEOPLE,
    "GET /api/v1/grids/{grid_id}": OWNER,
    "GET /api/v1/grids/{grid_id}/export": OWNER,
    "PATCH /api/v1/grids/{grid_id}/cells/{cell_id}": OWNER,
    "POST /api/v1/grids/{grid_id}/stop": OWNER,
    "POST /api/v1/grids/{grid_id}/run": OWNER,
    "DELETE /api/v1/grids/{grid_id}": OWNER,
    "GET /api/v1/reviews": REVIEWERS,
    "GET /api/v1/me": PEOPLE,
    "GET /api/v1/tokens": PEOPLE,
    "GET /api/v1/users": ADMIN,
    "POST /api/v1/users": ADMIN,
    "PATCH /api/v1/users/{username}": ADMIN,
    "GET /api/v1/audit": ADMIN,
    "GET /api/v1/collections/{collection_id}": PEOPLE,
    "GET /api/v1/documents/{document_id}/versions/{number}/text": READERS,
    "GET /api/v1/documents/{document_id}/versions/{number}/original": READERS,
    "GET /api/v1/documents/{document_id}/versions/{number}/changes": READERS,
    "GET /api/v1/reviews/{answer_id}": ITS_REVIEWER,
    "PATCH /api/v1/reviews/{answer_id}": ITS_REVIEWER,
    "POST /api/v1/reviews/{answer_id}/passages": ITS_REVIEWER,
    "GET /api/v1/reviews/{answer_id}/verdicts": ITS_REVIEWER,
    "POST /api/v1/reviews/{answer_id}/verdicts": ITS_REVIEWER,
    "POST /api/v1/verdicts/{verdict_id}/question": ITS_REVIEWER,
    "POST /api/v1/verified-answers": ITS_REVIEWER,
    "GET /api/v1/verified-answers/{verified_id}": ITS_REVIEWER,
    "DELETE /api/v1/verified-answers/{verified_id}": ITS_REVIEWER,
    "GET /api/v1/verified-answers": REVIEWERS,
    "PATCH /api/v1/collections/{collection_id}": ADMIN,
    "DELETE /api/v1/collections/{collection_id}": ADMIN,
    "GET /api/v1/documents/{document_id}/readers": ADMIN,
    "POST /api/v1/documents/{document_id}/reprocess": ADMIN,
    "POST /api/v1/documents/{document_id}/restore": ADMIN,
    "GET /api/v1/documents/{document_id}/purge": ADMIN,
    "GET /api/v1/purges": ADMIN,
    "GET /api/v1/decisions": ADMIN,
    "DELETE /api/v1/decisions/{decision_id}": ADMIN,
    "GET /api/v1/source-kinds": ADMIN,
    "POST /api/v1/source-kinds/{kind}/preview": ADMIN,
    "POST /api/v1/source-kinds/{kind}/places": ADMIN,
    "GET /api/v1/sources": ADMIN,
    "POST /api/v1/sources": ADMIN,
    "GET /api/v1/sources/{source_id}": ADMIN,
    "PATCH /api/v1/sources/{source_id}": ADMIN,
    "POST /api/v1/sources/{source_id}/sync": ADMIN,
    "POST /api/v1/sources/{source_id}/sweep": ADMIN,
    "GET /api/v1/sources/{source_id}/principals": ADMIN,
    "PATCH /api/v1/sources/{source_id}/principals/{principal_id}": ADMIN,
    "DELETE /api/v1/sources/{source_id}": ADMIN,
    "GET /api/v1/groups": ADMIN,
    "POST /api/v1/groups": ADMIN,
    "GET /api/v1/groups/{group_id}": ADMIN,
    "GET /api/v1/groups/{group_id}/members": ADMIN,
    "PATCH /api/v1/groups/{group_id}": ADMIN,
    "DELETE /api/v1/groups/{group_id}": ADMIN,
    "GET /api/v1/question-sets": ADMIN,
    "POST /api/v1/question-sets": ADMIN,
    "GET /api/v1/question-sets/{set_id}": ADMIN,
    "PATCH /api/v1/question-sets/{set_id}": ADMIN,
    "GET /api/v1/question-sets/{set_id}/questions": ADMIN,
    "POST /api/v1/question-sets/{set_id}/questions": ADMIN,
    "PATCH /api/v1/question-sets/{set_id}/questions/{question_id}": ADMIN,
    "DELETE /api/v1/question-sets/{set_id}/questions/{question_id}": ADMIN,
    "POST /api/v1/question-sets/{set_id}/import": ADMIN,
    "GET /api/v1/question-sets/{set_id}/export": ADMIN,
    "POST /api/v1/question-sets/{set_id}/generate": ADMIN,
    "GET /api/v1/question-sets/{set_id}/runs": ADMIN,
    "POST /api/v1/question-sets/{set_id}/runs": ADMIN,
    "GET /api/v1/runs/{run_id}": ADMIN,
    "GET /api/v1/runs/{run_id}/results": ADMIN,
    "GET /api/v1/runs/{run_id}/ragas": ADMIN,
    "POST /api/v1/runs/{run_id}/stop": ADMIN,
    "POST /api/v1/runs/{run_id}/apply": ADMIN,
    "DELETE /api/v1/question-sets/{set_id}": ADMIN,
    "GET /api/v1/options": ADMIN,
    "PATCH /api/v1/options": ADMIN,
    "GET /v1/models": PEOPLE,
    "GET /v1/models/{name}": PEOPLE,
    "POST /v1/chat/completions": PEOPLE,
    "DELETE /api/v1/tokens/{token_id}": OWNER | ADMIN,
    "DELETE /api/v1/conversations/{conversation_id}": OWNER,
    "DELETE /api/v1/documents/{document_id}": ADMIN,
    "POST /api/v1/documents/{document_id}/purge": ADMIN,
}
SOCKETS = {"ws/answers/<uuid:answer_id>": OWNER}
# Who is shown the document's words.
TOOLS = dict.fromkeys(["search", "ask", "read_document", "read_section", "list_documents"], READERS)
BODIES = {
    "POST /api/v1/collections": {"name": "New"},
    "POST /api/v1/search": {"query": LEAVE_QUESTION},
    "POST /api/v1/ask": {"question": "Hello"},
    "POST /api/v1/ask/stream": {"question": "Hello"},
    "POST /api/v1/verify": {"claim": "It is.", "evidence": "It is."},
    "POST /api/v1/answers/{answer_id}/feedback": {"rating": 1},
    "POST /api/v1/grids": {"questions": ["Why?"]},
    "POST /api/v1/users": {"username": "new"},
    "PATCH /api/v1/reviews/{answer_id}": {"assignee": None},
    "POST /api/v1/reviews/{answer_id}/passages": {"query": LEAVE_QUESTION},
    "POST /api/v1/reviews/{answer_id}/verdicts": {"result": "right"},
    "POST /api/v1/source-kinds/{kind}/preview": SOURCE,
    "POST /api/v1/source-kinds/{kind}/places": SOURCE,
    "POST /api/v1/sources": SOURCE
    | {"name": "N", "kind": "scripted", "collection": "New", "mirrors_permissions": True},
    "PATCH /api/v1/sources/{source_id}/principals/{principal_id}": {"user": None},
    "POST /api/v1/groups": {"name": "New"},
    "POST /api/v1/question-sets": {"name": "New"},
    "POST /api/v1/question-sets/{set_id}/questions": {"question": "Why?"},
    "POST /v1/chat/completions": {"model": "ragsite", "messages": [{"role": "user", "content": "Hello"}]},
}


@pytest.fixture
def world(site, people, settings):
    settings.REQUESTS_PER_MINUTE = 1000
    users = vars(people) | {
        "rae": save_user(OPERATOR, "rae", None, ["HR"])[0],
        "rob": save_user(OPERATOR, "rob", "reviewer", [], PASSWORD)[0],
        "colleague": save_user(OPERATOR, "colleague", "employee", ["HR"], PASSWORD)[0],
    }
    document = publish("leave.md", LEAVE, audience=Audience(groups=[Group.objects.get()]))
    chat = Visitor(site, "hana").converse(LEAVE_QUESTION)
    flag_answer(people.hana, chat["answer"], "wrong")
    verdict = give_verdict(users["rae"], chat["answer"], VerdictInput("right"))
    values = {"document_id": document.pk, "answer_id": chat["answer"], "conversation_id": chat["conversation"]}
    share_conversation(conversation := Conversation.objects.get())
    publish("parking.md", PARKING)
    grid = start_grid(people.hana, [LEAVE_QUESTION], Scope(documents=[document.pk]))
    save_template(people.hana, "Leave", grid.questions)
    attachment = add_attachment(people.hana, "own.md", ContentFile(b"Mine."), None)
    run_jobs()
    values |= {
        "grid_id": grid.pk,
        "cell_id": GridCell.objects.get().pk,
        "template_id": GridTemplate.objects.get().pk,
        "key": conversation.share_key,
        "picture_id": document.live_extraction.pictures.create(media_type="image/webp", width=1, height=1).pk,
        "verdict_id": verdict.pk,
        "username": "eli",
        "name": "ragsite",
        "provider_id": "sso",
        "app_label": "chat",
    }

    def address(route):
        if "token_id" in route:
            create_token(OPERATOR, people.hana)
            values["token_id"] = ApiToken.objects.latest("pk").pk
        route = re.sub(r"(?<=attachments/)[<{][^/]*", str(attachment.pk), route)
        argument = r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>|\{(\w+)\}"
        return "/" + re.sub(argument, lambda found: str(values.get(found[found.lastindex], 1)), route).strip(
            "^$"
        ).lstrip("/")

    return SimpleNamespace(users=users, address=address, values=values, **values)


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern).removeprefix("^" if prefix else "")
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [(route, each)]


def operations():
    from ragsite.web.api import api, openai_api

    paths = api.get_openapi_schema()["paths"] | openai_api.get_openapi_schema()["paths"]
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def is_let_in(reply):
    assert reply.status_code < 500, reply.request
    is_sent_to_sign_in = re.match(r"/(sign-in|admin/login/)\?next=", reply.headers.get("Location", ""))
    return reply.status_code not in (401, 403, 404, 405) and not is_sent_to_sign_in


def refused_first(rule):
    """Those who are let in may use the thing up."""
    return sorted(ANYONE, key=lambda name: (name in rule, name))


def test_every_route_has_a_rule(site, people):
    in_api = {re.sub(r"\{(\w+)\}", r"<\1>", each.split(" /")[1]) for each in operations()}
    assert {route for route, _ in routes() if not route.startswith("admin/")} - in_api == PAGES.keys()
    assert operations() == API.keys()
    assert {route for route, _ in routes(websocket_urlpatterns)} == SOCKETS.keys()
    listed = with_mcp(site, create_token(OPERATOR, people.eli), lambda client: client.list_tools())
    assert {tool.name for tool in listed.tools} == TOOLS.keys()


def test_pages(site, world):
    visitors = {name: Visitor(site, name if name in PEOPLE else None) for name in ANYONE}
    for route, rule in sorted(PAGES.items(), key=lambda item: (item[0] == "sign-out", "delete" in item[0])):
        admitted = set()
        for name in refused_first(rule):
            url = world.address(route)
            replies = [visitors[name].get(url), visitors[name].post(url)]
            admitted |= {name} if any(map(is_let_in, replies)) else set()
        assert admitted == rule, route


def test_the_whole_console_is_for_admins_alone(site, world):
    urls = [world.address(route) for route, _ in routes() if route.startswith("admin/") and "logout" not in route]
    for name in ("stranger", "hana", "rae"):
        visitor = Visitor(site, name if name in PEOPLE else None)
        assert [url for url in urls if is_let_in(visitor.get(url)) or is_let_in(visitor.post(url))] == []
    admin = Visitor(site, "admin")
    assert sum(is_let_in(admin.get(url)) for url in urls) > len(urls) / 2


def test_the_api(site, world, monkeypatch):
    rae = world.users["rae"]
    verdict = api_client(site, rae).post(f"/reviews/{world.answer_id}/verdicts", json={"result": "right"}).json()["id"]
    verified = publish_verified_answer(rae, verdict, "How long is my leave?")
    world.values.update(console_rows(world.users["admin"], monkeypatch), verified_id=verified.pk, verdict_id=verdict)
    bodies = BODIES | {"POST /api/v1/verified-answers": {"verdict_id": verdict, "question": "How much leave?"}}
    clients = {name: api_client(site, user) for name, user in world.users.items()}
    clients["stranger"] = Visitor(site, "admin").http  # A session is no token.
    for operation, rule in API.items():
        method, route = operation.split()
        upload = {"files": {"file": ("new.md", b"New.")}, "data": {"collection": "General"}}
        upload["data"] = {} if "attachments" in route else upload["data"]
        body = (
            upload
            if operation in ("POST /api/v1/documents", "POST /api/v1/attachments")
            else {"json": bodies.get(operation, {})}
        )
        body = {"files": {"file": ("new.csv", b"question\nHow?")}} if route.endswith("/import") else body
        body["params"] = {"against": 1} if route.endswith("/changes") else {}
        replies = {
            name: clients[name].request(method, site + world.address(route), **body) for name in refused_first(rule)
        }
        assert {name for name, reply in replies.items() if is_let_in(reply)} == rule, operation
        needs_language_model = route.endswith("/generate")
        assert needs_language_model or all(replies[name].is_success for name in rule), operation
        assert not any("27 days" in replies[name].text for name in ANYONE - READERS), operation


def test_the_socket_and_the_tools(site, world):
    def follows(name):
        try:
            return bool(Visitor(site, name if name in PEOPLE else None).frames(world.answer_id))
        except InvalidStatus:
            return False

    assert set(filter(follows, ANYONE)) == SOCKETS["ws/answers/<uuid:answer_id>"]
    arguments = {"query": LEAVE_QUESTION, "question": LEAVE_QUESTION, "document_id": str(world.document_id)}
    arguments |= {"document": str(world.document_id), "words": "leave"}
    tokens = {name: create_token(OPERATOR, user) for name, user in world.users.items()}
    for (tool, rule), argument in zip(TOOLS.items(), arguments.items(), strict=True):
        secret = "Leave policy" if tool == "list_documents" else "27 days"
        shown = {name for name in PEOPLE if secret in str(call_tool(site, tokens[name], tool, dict([argument])))}
        assert shown == rule, tool
    assert httpx.post(f"{site}/mcp", **DIRECT).status_code == 401
