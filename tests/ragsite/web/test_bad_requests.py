"""An error names its own cause, and stays short whatever was sent."""

import httpx
import pytest

from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from tests.support.api import refusal
from tests.support.clients import DIRECT, api_client
from tests.support.protocols import call_tool

LONG = "x" * 100_000
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def admin(site, people):
    return api_client(site, people.admin)


def test_long_input_is_not_repeated(site, people, admin):
    for reply, cause in [
        (admin.post("/search", json={"query": "a", "collections": [LONG]}), "no collection named"),
        (admin.post("/collections", json={"name": "New", "managers": {"users": [LONG]}}), "no active user"),
        (admin.post("/documents", files={"file": ("a.md", b"A.")}, data={"groups": LONG}), "no group named"),
        (admin.post("/sources", json={"name": "a", "kind": "folder", "settings": {LONG: 0.5}}), "settings.xxx"),
        (admin.request("X" * 5000, "/me"), ""),
    ]:
        assert reply.is_client_error and cause in reply.text and len(reply.text) < 1000, reply.text[:200]
    token = create_token(OPERATOR, people.eli)
    for tool, arguments in [("search", {"query": "a", "collections": [LONG]}), (LONG, {})]:
        result = call_tool(site, token, tool, arguments)
        assert result.is_error and len(result.content[0].text) < 1000


def test_each_way_of_not_being_json_has_its_own_message(site, admin):
    for body, cause in [
        (b'{"query":\n "a" "k"}', "line 2, column 6"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"query": "\xff"}', "not valid UTF-8, at byte 12"),
        (b'{"k": ' + b"9" * 5000 + b"}", "too many digits"),
    ]:
        for url in ("/search", f"{site}/v1/chat/completions"):
            assert cause in refusal(admin.post(url, content=body), 400)


def test_a_request_that_is_too_large_is_told_its_own_limit(site, admin, settings):
    body = b'{"query": "' + b"x" * 5 * 2**20 + b'"}'
    assert "limit of 2.5 MB" in refusal(admin.post("/search", content=body), 413)
    assert "limit of 4 MB" in refusal(httpx.post(f"{site}/mcp", content=body, headers=admin.headers, **DIRECT), 413)
    assert "limit of 1,000" in refusal(admin.get("/me?" + "a&" * 1001), 400)
    settings.MAX_FILE_BYTES = 3 * 2**20
    assert "limit of 2.5 MB" in refusal(admin.post("/search", content=body, headers=JSON), 413)
