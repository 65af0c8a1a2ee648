"""An answer's stance and confidence, and what each way out says when it is unsure."""

import pytest

from chat.models import Answer
from tests.chat.pay import PAY_QUESTION, WORD, purge
from tests.support.quoting import Quote, answer_with
from tests.support.reviews import flag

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
