import pytest

from chat.answering.strategies.small_talk import small_talk_reply
from knowledge.retrieval.options import live_options
from tests.support.console import Console
from tests.support.documents import LEAVE_QUESTION, LEAVE_QUOTE

NEAR = "How many days of leave do employees get for jury duty?"


def test_a_weak_match_is_the_closest_passage_and_not_an_answer(ask, eli, leave):
    reply = ask(NEAR)
    assert (reply["outcome"], reply["citations"]) == ("not_found", [])
    assert reply["closest"]["quote"] == LEAVE_QUOTE
    assert f"<mark>{reply['closest']['quote']}</mark>" in eli.get(reply["closest"]["url"]).text
    assert "Closest passage" in eli.converse(NEAR)["frames"][-1]["html"]
    assert ask("Who won the football world cup in 1998?")["closest"] is None


def test_one_setting_runs_from_cautious_to_helpful(site, people, ask, leave):
    admin, answered = Console(site, people.admin), []
    for helpfulness in (0, 0.5, 1):
        admin.save(admin.form("/admin/chat/evalset/answering/", "checking"), helpfulness=helpfulness, checking="strict")
        questions = (LEAVE_QUESTION, "when do I lose holiday that I did not take", NEAR)
        answered.append(sum(ask(question)["outcome"] == "answered" for question in questions))
    assert 1 <= answered[0] <= answered[1] < answered[2] == 3
    assert live_options().strict


def test_thanks_get_a_plain_reply_and_do_not_break_the_thread(eli, leave):
    chat = eli.converse(LEAVE_QUESTION)
    html = eli.converse("Great, thanks!", chat["conversation"])["frames"][-1]["html"]
    assert ("welcome" in html, "source" in html) == (True, False)
    assert "31 March" in eli.converse("And when do they expire?", chat["conversation"])["frames"][-1]["html"]


@pytest.mark.parametrize(
    "message", ["Hi, how much leave do I get?", "thanks policy", "Hello Fresh", "?", "hi " * 1300 + "x"]
)
def test_more_than_a_greeting_is_a_question(message):
    assert small_talk_reply(message) == ""
