import threading
import time

import openai
import pytest

from chat.api.completions import FOOTER, REWRITTEN
from chat.models import Answer
from chat.streaming.feeds import LEASE_S
from knowledge.retrieval.options import Options, make_live
from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import ApiToken, User
from tests.support.clients import api_client, server_sent, text_of
from tests.support.documents import LEAVE_ANSWER, LEAVE_QUESTION, LEAVE_QUOTE, PARKING, publish
from tests.support.endpoint import FINISH, HANG
from tests.support.protocols import call_tool, openai_client
from tests.support.waiting import wait_for

ASKED = {"model": "ragsite", "messages": [{"role": "user", "content": LEAVE_QUESTION}]}
TRUE, ALSO_TRUE = "Employees get 27 days of paid annual leave each year", "Unused days expire on 31 March"


@pytest.fixture
def token(people, leave):
    return create_token(OPERATOR, people.eli)


@pytest.fixture
def chat(site, token):
    return openai_client(site, token).chat.completions


def text_in(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def test_the_openai_client_gets_the_same_cited_answer_streamed_or_not(site, token, chat, eli):
    assert [model.id for model in openai_client(site, token).models.list()] == ["ragsite"]
    whole = chat.create(**ASKED, temperature=0.7)
    text, [cited, *_] = whole.choices[0].message.content, whole.ragsite["citations"]
    assert (text.startswith(LEAVE_ANSWER), f"[1] [Leave policy]({cited['url']})" in text) == (True, True)
    assert f"<mark>{LEAVE_QUOTE}</mark>" in eli.get(cited["url"]).text
    chunks = list(chat.create(**ASKED, stream=True))
    assert text_in(chunks) == text.replace(whole.ragsite["id"], chunks[-1].ragsite["id"])
    assert chunks[-1].choices[0].finish_reason == "stop"
    follow_up = {"role": "user", "content": [{"type": "text", "text": "And when do they expire?"}]}
    messages = [{"role": "system", "content": "Be nice."}, *ASKED["messages"], whole.choices[0].message, follow_up]
    assert "31 March" in chat.create(model="ragsite", messages=messages).choices[0].message.content


def test_the_openai_client_understands_refusals(site, chat):
    with pytest.raises(openai.AuthenticationError):
        openai_client(site, "guess").models.list()
    with pytest.raises(openai.NotFoundError, match="its name is ragsite"):
        chat.create(**ASKED | {"model": "gpt"})
    with pytest.raises(openai.UnprocessableEntityError, match="limit of 4,000"):
        chat.create(model="ragsite", messages=[{"role": "user", "content": "a" * 4001}], stream=True)


def test_a_sentence_is_streamed_once_it_is_checked_and_doubts_are_told(chat, endpoint):
    gate = threading.Event()
    endpoint.will([f"{TRUE}. Directors", gate, " get 99 days [1].", FINISH])
    stream = chat.create(**ASKED, stream=True)
    first = next(chunk for chunk in stream if chunk.choices[0].delta.content)
    gate.set()
    assert text_in([first]).startswith(TRUE)
    text = text_in([first, *stream])
    assert text.startswith(f"{Answer.objects.get().text} **(Not confirmed)**{FOOTER}")


def test_with_checking_off_words_are_streamed_as_they_come(chat, endpoint):
    make_live(OPERATOR, Options(check_sentences=False))
    gate = threading.Event()
    endpoint.will([f"{TRUE} [1].", " Unused", " days", " expire", gate, " in March [1].", FINISH])
    stream, chunks = chat.create(**ASKED, stream=True), []
    while not text_in(chunks).endswith("Unused days"):
        chunks.append(next(stream))
    gate.set()
    assert text_in([*chunks, *stream]).startswith(Answer.objects.get().text)


def test_text_that_is_replaced_is_taken_back_and_leaving_stops_the_answer(chat, endpoint):
    gate = threading.Event()
    endpoint.will([f"{ALSO_TRUE} [1]. And", gate], ["You", HANG])
    stream = chat.create(**ASKED, stream=True)
    next(chunk for chunk in stream if chunk.choices[0].delta.content)
    gate.set()
    assert f"{REWRITTEN}{LEAVE_ANSWER}" in text_in(stream)
    with chat.create(**ASKED, stream=True):
        wait_for(lambda: len(endpoint.requests) == 2)
    wait_for(lambda: Answer.objects.filter(status="stopped").exists())


def test_a_stream_can_be_left_and_resumed(site, token, endpoint):
    api, gate = api_client(site, token=token), threading.Event()
    endpoint.will([f"{TRUE} [1].", gate, f" {ALSO_TRUE} [1].", FINISH])
    with api.stream("POST", "/ask/stream", json={"question": LEAVE_QUESTION}) as reply:
        events = []
        for name, event in server_sent(reply.iter_lines()):
            events.append(event)
            if name == "append":
                break
    gate.set()
    url, last = f"/answers/{reply.headers['X-Answer-Id']}/events", {"Last-Event-ID": str(events[-1]["number"])}
    *rest, (name, answer) = server_sent(api.get(url, headers=last).iter_lines())
    events += [event for _, event in rest]
    assert [event["number"] for event in events] == list(range(1, len(events) + 1))
    assert (name, text_of(events), len(answer["citations"])) == ("answer", answer["answer"], 2)


NOT_VALID = "The session or the token is no longer valid."


@pytest.mark.parametrize(
    ("change", "reasons"),
    [
        (lambda: ApiToken.objects.all().delete(), [NOT_VALID]),
        # The token's check or the rights' may be the first to notice.
        (lambda: User.objects.update(is_active=False), [NOT_VALID, "There is no such answer."]),
    ],
)
def test_a_stream_ends_with_its_token(site, token, endpoint, change, reasons):
    gate = threading.Event()
    endpoint.will(["You get", gate, " 27 days [1].", FINISH])
    with api_client(site, token=token).stream("POST", "/ask/stream", json={"question": LEAVE_QUESTION}) as reply:
        events = server_sent(reply.iter_lines())
        next(name for name, _ in events if name == "append")
        change()
        time.sleep(LEASE_S)  # Words may still come until the last check of the rights has lapsed.
        gate.set()
        assert list(events) in [[("error", {"detail": reason})] for reason in reasons]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_client_searches_asks_and_reads(site, token, mode, monkeypatch):
    monkeypatch.setattr("chat.api.mcp_tools.MAX_CHARS_PER_READ", 100)

    def call(name, **arguments):
        return call_tool(site, token, name, arguments, mode=mode)

    [hit] = call("search", query=LEAVE_QUESTION, k=1).structured_content["results"]
    assert (TRUE in hit["text"], hit["url"]) == (True, f"{site}/documents/{hit['document_id']}")
    assert call("ask", question=LEAVE_QUESTION).structured_content["citations"][0]["quote"] == LEAVE_QUOTE
    first = call("read_document", document_id=hit["document_id"]).structured_content
    rest = call("read_document", document_id=hit["document_id"], offset=first["next_offset"]).structured_content
    whole = api_client(site, token=token).get(f"/documents/{hit['document_id']}/text").json()["text"]
    assert (first["text"] + rest["text"], rest["next_offset"]) == (whole, None)
    refused = call("search", query="Why?", collections=["Board"])
    assert (refused.is_error, "no collection named “Board”" in refused.content[0].text) == (True, True)


def test_mcp_refuses_other_sites(site, token):
    assert (
        api_client(site, token=token).post(f"{site}/mcp", headers={"Origin": "http://elsewhere.example"}).status_code
        == 403
    )


def test_lists_come_in_pages(site, people, token):
    for number in range(2):
        publish(f"parking-{number}.md", f"{PARKING} Level {number}.")
    publish("closed.md", PARKING, "Board")
    api = api_client(site, token=token)
    first = api.get("/documents", params={"limit": 2}).json()
    second = api.get("/documents", params={"limit": 2, "offset": first["next_offset"]}).json()
    assert [each["path"] for each in first["items"] + second["items"]] == ["leave.md", "parking-0.md", "parking-1.md"]
    assert (first["count"], second["next_offset"], api.get("/documents?q=PARK").json()["count"]) == (3, None, 2)
    assert {api.get(f"/documents?{query}").status_code for query in ("limit=0", "limit=201", "offset=-1")} == {422}
    url, admin = f"/documents/{first['items'][0]['id']}", api_client(site, people.admin)
    assert admin.patch(url, json={"tags": ["hr"], "collection": "Board"}).json()["tags"] == ["hr"]
    assert api.get(url).status_code == 404
