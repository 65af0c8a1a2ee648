import datetime

from chat.actions.answers import end_answer
from chat.actions.conversations import add_turn, start_conversation
from knowledge.retrieval.scope import Scope
from tests.chat.pay import PARKING_QUESTION, PAY_QUESTION, WORD
from tests.support.reviews import flag, judge, passage_with


def exported_turn(visitor):
    return visitor.get("/conversations/export").json()[0]["turns"][0]


def test_a_copy_keeps_the_as_of_date_and_says_that_it_was_stopped(people, eli):
    conversation = start_conversation(people.eli, "web", "Leave")
    answer = add_turn(conversation, "Leave?", Scope(as_of=datetime.date(2024, 6, 1)))
    end_answer(answer.pk, "stopped")
    for address in (f"/answers/{answer.pk}/text", f"/conversations/{conversation.pk}/markdown"):
        assert "As of 1 Jun 2024:\n\nStopped." in eli.get(address).text
    assert [exported_turn(eli)[name] for name in ("as_of", "status")] == ["2024-06-01", "stopped"]


def test_a_flag_is_seen_to_be_handled_even_if_its_correction_is_closed(eli, rita, pay):
    chat = eli.converse(PARKING_QUESTION)
    review = flag(eli, chat)

    def marks():
        page = eli.get(chat["url"]).text
        assert WORD not in page + eli.get(f"{chat['url']}/markdown").text + str(exported_turn(eli))
        return [each in page for each in ("Flagged for review", "Reviewed: wrong", "The correction draws on")]

    assert marks() == [True, False, False]
    judge(rita, review, f"It is paid under {WORD}.", evidence=passage_with(rita, review, PAY_QUESTION))
    assert marks() == [False, True, True]
    assert [exported_turn(eli)[name] for name in ("verdict", "correction", "correction_withheld")] == [
        "wrong",
        None,
        True,
    ]
    flag(eli, chat)
    assert marks() == [True, True, True]
    judge(rita, review, "It has 20.", uses_only_evidence="on")
    assert (marks(), exported_turn(eli)["correction"]["text"]) == ([False, True, False], "It has 20.")
