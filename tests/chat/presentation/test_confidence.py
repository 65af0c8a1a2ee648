"""An answer's stance and confidence, and what each way out says when it is unsure."""

import threading

import lxml.html
import pytest
from django.core.management import call_command

from chat.models import Answer
from chat.presentation.answers import show_answer
from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from tests.chat.pay import PAY_QUESTION, WORD, purge
from tests.support.clients import frames_until
from tests.support.protocols import call_tool, openai_client
from tests.support.quoting import Quote, answer_with
from tests.support.reviews import flag

UNSURE = "I am not sure that this answers your question."
BONUS = Quote(f"The bonus of the director is paid under the {WORD} scheme.", "The bonus", "scheme.")


@pytest.fixture
def guess(monkeypatch, pay, parking):
    answer_with(monkeypatch, [pay, parking], "No.\n\n", BONUS, stance="no", confidence=0.42, is_unsure=True)


def test_the_api_gives_the_stance_and_confidence(ask, leave, parking, monkeypatch):
    quote = Quote("Unused days expire on 31 March.", "Unused", "March.")
    fields = ("stance", "confidence", "unsure")
    answer_with(monkeypatch, [leave, parking], "No.\n\n", quote, stance="no", confidence=0.9)
    reply = ask()
    assert [reply[name] for name in (*fields, "nearest")] == ["no", 0.9, False, []]
    answer_with(monkeypatch, [leave, parking], quote, confidence=0.4, is_unsure=True)
    reply = ask()
    assert [reply[name] for name in fields] == [None, 0.4, True]
    assert [each["filename"] for each in reply["nearest"]] == ["parking.md"]
    answer_with(monkeypatch, [leave], "", stance="yes", confidence=0.1, is_unsure=True)
    reply = ask()
    assert [reply[name] for name in ("outcome", *fields)] == ["not_found", None, 0.1, False]


def test_the_receipt_and_the_reviewer_have_them(guess, hana, rita):
    chat = hana.converse(PAY_QUESTION)
    receipt = f"/answers/{chat['answer']}/receipt"
    assert hana.get(f"{receipt}?download").json().items() >= {"stance": "no", "confidence": 0.42}.items()
    assert "0.42 (shown as unsure)" in hana.get(receipt).text
    page = rita.get(flag(hana, chat)).text
    assert all(words in page for words in ("Answered “No”", "Confidence 0.42", "Shown as unsure"))


def test_a_purge_erases_them(guess, hana, pay):
    hana.converse(PAY_QUESTION)
    purge(pay)
    assert Answer.objects.values_list("stance", "confidence", "is_unsure").get() == ("", None, False)


def test_every_way_out_says_that_it_is_unsure_and_names_other_documents(guess, site, people, hana, capsys):
    chat, token = hana.converse(PAY_QUESTION), create_token(OPERATOR, people.hana)
    asked = {"model": "ragsite", "messages": [{"role": "user", "content": PAY_QUESTION}]}
    completions = openai_client(site, token).chat.completions
    call_command("ask", PAY_QUESTION, "--as", "hana")
    ahead = [
        chat["frames"][-1]["html"],
        hana.get(f"/answers/{chat['answer']}/text").text,
        hana.get(f"{chat['url']}/markdown").text,
        capsys.readouterr().out,
    ]
    anywhere = [
        completions.create(**asked).choices[0].message.content,
        "".join(chunk.choices[0].delta.content or "" for chunk in completions.create(**asked, stream=True)),
        call_tool(site, token, "ask", {"question": PAY_QUESTION}).content[0].text,
    ]
    assert [(text.count(UNSURE), "Parking" in text) for text in ahead + anywhere] == [(1, True)] * 7
    assert all(text.index(UNSURE) < text.index(WORD) for text in ahead)


def test_a_hidden_answer_shows_none_of_it(guess, people, hana):
    chat = hana.converse(PAY_QUESTION)
    people.hana.groups.clear()
    shown = show_answer(people.hana, chat["answer"])
    assert (shown.is_hidden, shown.stance, shown.confidence, shown.is_unsure) == (True, "", None, False)
    assert UNSURE not in hana.get(chat["url"]).text


def test_sources_come_first_and_a_quote_never_has_a_tick(monkeypatch, pay, hana, rita):
    judging, ending = threading.Event(), threading.Event()
    answer_with(monkeypatch, [pay], judging, BONUS, ending, confidence=0.9)
    chat = hana.ask(PAY_QUESTION)
    with hana.socket(chat["answer"]) as socket:
        frames = frames_until(socket, "Documents found")
        judging.set()
        frames += frames_until(socket, WORD)
        ending.set()
        frames += frames_until(socket, "Quoted word for word.")
    pages = [hana.get(f"/answers/{chat['answer']}/receipt").text, rita.get(flag(hana, chat)).text]
    for html in (*(frame["html"] for frame in frames), *pages):
        assert not lxml.html.fromstring(html).find_class("verdict")
        assert ("source says" in html, "found in the source" in html, UNSURE in html) == (False, False, False)
