"""Which of an answer's links are live, and for whom."""

import lxml.html
import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test.utils import CaptureQueriesContext

from chat.models import Conversation
from chat.presentation.answers import show_conversation
from knowledge.readers.audiences import Audience
from tests.support.documents import narrow, publish
from tests.support.quoting import Quote, answer_with
from tests.support.reviews import link_to

SENTENCE = (
    "Use the [form](https://hr.example/form?a=1&b=2), read the [rates](../rates.md#hotels), [pay](pay.md) and"
    " [limits](#limits), [write](mailto:hr@hr.example), [run](javascript:run) or see https://hr.example/a_b."
)
QUESTION = "How do I claim?"


@pytest.fixture
def claims(people):
    publish("rates.md", b"# Rates\n\n## Hotels\n\nUp to 120 euros.")
    narrow(publish("guides/pay.md", b"# Pay\n\nOn the 25th."), Audience(users=[people.hana]))
    further = "## Limits\n\nThey are at https://hr.example/limits_2026, or ask help@hr.example."
    return publish("guides/claims.md", f"# Claims\n\n{SENTENCE}\n\n{further}".encode())


def links_on(html):
    return {a.text: a.get("href") for a in lxml.html.fromstring(html).xpath("//*[contains(@class, 'answer-text')]//a")}


def test_links_lead_where_the_reader_may_go(claims, site, hana, eli, ask, monkeypatch):
    answer_with(monkeypatch, [claims], Quote(SENTENCE, "Use the", "a_b."))
    chat = hana.converse(QUESTION)
    own, shared = links_on(chat["frames"][-1]["html"]), links_on(eli.get(link_to(hana, chat)).text)
    assert list(own) == ["form", "rates", "pay", "limits", "write", "https://hr.example/a_b"]
    assert (own["form"], own["write"]) == ("https://hr.example/form?a=1&b=2", "mailto:hr@hr.example")
    for label, words in {"rates": "<mark>Hotels</mark>", "limits": "<mark>Limits</mark>", "pay": "25th"}.items():
        assert words in hana.get(own[label]).text
    assert shared == {label: url for label, url in own.items() if label != "pay"}
    assert f"rates ({site}{own['rates']})" in hana.get(f"/answers/{chat['answer']}/text").text
    assert f"[rates]({site}{own['rates']})" in hana.get(f"{chat['url']}/markdown").text
    [links] = [each["links"] for each in ask(QUESTION)["citations"]]
    assert (links["../rates.md#hotels"], "pay.md" in links) == (site + own["rates"], False)


def test_only_a_cited_document_can_vouch_for_an_address(claims, eli, monkeypatch):
    other = publish("other.md", b"See [this](https://other.example/) and https://other.example/bare.")
    text = (
        "See [far](https://hr.example/limits_2026), help@hr.example, [a](https://other.example/),"
        " https://other.example/bare, [b](https://hr.example/limits), [c](https://hr.example/form?a=secret),"
        " [d](https://hr.example/limits%2026), lp@hr.example and [e](../other.md)."
    )
    answer_with(monkeypatch, [claims, other], Quote(text, "Use the"), " Or [later](../rates.md#hotels).", writer="test")
    assert list(links_on(eli.converse(QUESTION)["frames"][-1]["html"])) == ["far", "help@hr.example", "later"]


def test_more_answers_with_links_take_no_more_queries(claims, people, eli, monkeypatch):
    answer_with(monkeypatch, [claims], Quote(SENTENCE, "Use the", "a_b."))
    counts, conversation = [], ""
    for _ in range(2):
        conversation = eli.converse(QUESTION, conversation)["conversation"]
        with CaptureQueriesContext(connection) as queries:
            assert all("href" in shown.html for shown in show_conversation(people.eli, Conversation.objects.get()))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_links_of_answers_from_before_the_upgrade_stay_live(claims, eli, monkeypatch):
    text = "See [this](https://hr.example/a_b), not [that](https://hr.example/a)."
    answer_with(monkeypatch, [claims], Quote(text, "Use the"), writer="test")
    chat = eli.converse(QUESTION)
    MigrationExecutor(connection).migrate([("chat", "0014_case_stance")])
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert list(links_on(eli.get(chat["url"]).text)) == ["this"]
