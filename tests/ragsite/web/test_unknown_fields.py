"""A mistyped field must not leave a request to act on its default."""

import re
import uuid

import pytest

from knowledge.models import Document
from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from tests.support.api import refusal
from tests.support.clients import api_client
from tests.support.protocols import call_tool, openai_client, with_mcp

FILE = {"file": ("pay.md", b"An engineer earns 61,000.")}


@pytest.fixture
def api(site, people):
    return api_client(site, people.admin)


def test_every_operation_names_what_it_does_not_know(site, api):
    document = api.get(f"{site}/api/openapi.json").json()
    operations = [(method, path, each) for path, item in document["paths"].items() for method, each in item.items()]
    assert operations
    for method, path, operation in operations:
        url = site + re.sub(r"\{\w+\}", str(uuid.uuid4()), path)
        content = operation.get("requestBody", {}).get("content", {})
        ways = [{"params": {"stray": 1}}, {"json": {"stray": 1}}]
        if "application/json" not in content:
            ways += [{"data": {"stray": 1}}, *([{"files": {"stray": b"1"}}] if method == "post" else [])]
        for way in ways:
            assert "stray: Unknown" in refusal(api.request(method, url, **way))
        for schema in (each["schema"] for each in content.values()):
            schema = document["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], schema)
            assert schema["additionalProperties"] is False


def test_a_mistyped_upload_stores_nothing(api):
    assert "group: Unknown field, perhaps for groups" in refusal(
        api.post("/documents", files=FILE, data={"group": "HR"})
    )
    assert "collections: Unknown field" in refusal(api.post("/documents", files=FILE, data={"collections": "HR"}))
    assert "collection: Unknown query" in refusal(api.post("/documents?collection=HR", files=FILE))
    assert "collection: Unknown file" in refusal(api.post("/documents", files=FILE | {"collection": b"HR"}))
    assert "file: Given more than once" in refusal(api.post("/documents", files=[*FILE.items()] * 2))
    assert not Document.objects.exists()


def test_nested_fields_are_checked_and_the_message_stays_short(api):
    history = [{"role": "user", "content": "Hi"}, {"role": "user", "content": "Hi", "name": "x"}]
    detail = refusal(api.post("/search", json={"query": "Pay?", "history": history, "filters": {"tag": ["a"]}}))
    assert "history.1.name: Unknown field" in detail and detail.count("filters.tag:") == 1
    assert len(refusal(api.post("/ask", json={"question": "Pay?"} | {f"{n:0500}": 1 for n in range(500)}))) < 2000


def test_the_token_is_checked_first_and_json_needs_no_content_type(site, api):
    assert api_client(site, token="wrong").get("/me?stray=1").status_code == 401
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.post("/users", content='{"username": "nia"}', headers=as_curl_sends).status_code == 200


def test_tools_refuse_unknown_arguments_but_the_openai_protocol_does_not(site, people):
    token = create_token(OPERATOR, people.eli)
    tools = with_mcp(site, token, lambda client: client.list_tools()).tools
    assert {tool.input_schema["additionalProperties"] for tool in tools} == {False}
    result = call_tool(site, token, "search", {"query": "Pay?", "collection": "HR"})
    assert result.is_error and "collection: Unknown field, perhaps for collections" in result.content[0].text
    assert openai_client(site, token).chat.completions.create(
        model="ragsite", messages=[{"role": "user", "content": "Hello"}], extra_body={"stray": 1}
    )
