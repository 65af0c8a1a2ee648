"""Conversations over documents, with no language model."""

import pytest

from chat.answering.evidence import choose_sources
from chat.answering.history import history_of, traced_history
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import retrieve
from chat.models import Conversation, Turn
from knowledge.models import Collection
from knowledge.retrieval.followups import Message
from knowledge.retrieval.topic_shifts import TopicShifts
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish

TRAVEL = """# Travel policy

## Hotels

The hotel limit is €160 per night, or €210 in London. Your director approves exceptions.

## Using your own car

Mileage is repaid at €0.34 per kilometre. Parking and tolls are repaid in full.
"""
TRAINING = "# Training\n\nThe training budget is €900 a year. Your mentor approves each course. It expires on 30 June."
REINDEX = "# Catalogue\n\n## Missing products\n\nRebuild the index with `shop reindex`.\n\nWarning: checkout stops."
PING = "# Health check\n\nThis check is safe to run at any time."
HOTEL = ("What is the hotel limit?", "The hotel limit is €160 per night, or €210 in London. [1]")
BUDGET = ("How big is the training budget?", "#### Training\n\nThe training budget is €900 a year. [1]")
DAYS = (LEAVE_QUESTION, "Employees get 27 days of paid annual leave each year. [1]")
MISSING = ("What do I do about missing products?", "Rebuild the index with `shop reindex`. [1]")


@pytest.fixture
def documents(database):
    texts = {"travel": TRAVEL, "training": TRAINING, "leave": LEAVE, "parking": PARKING, "index": REINDEX, "ping": PING}
    return {name: publish(f"{name}.md", text) for name, text in texts.items()}


def after(turns, question, reader=OPERATOR):
    history = [Message(role, text) for turn in turns for role, text in zip(("user", "assistant"), turn, strict=False)]
    return retrieve(AnswerRequest(reader, question, history), 5)


def test_a_follow_up_stays_with_the_passage_that_its_topic_was_answered_from(documents):
    for turns, question, filename in [
        ([DAYS, BUDGET], "When does it expire?", "training.md"),
        ([BUDGET, DAYS], "When do they expire?", "leave.md"),
        ([HOTEL, BUDGET], "Who approves?", "training.md"),
        ([MISSING], "is it safe to run?", "index.md"),
        ([MISSING, ("Can I undo it?",)], "is it safe to run?", "index.md"),
        ([HOTEL, BUDGET, DAYS], "back to the hotel: what about London?", "travel.md"),
    ]:
        found = after(turns, question)
        assert (found.is_follow_up, found.passages[0].filename) == (True, filename), question
        assert found.subject == found.passages[0]
        assert "ping.md" not in [each.filename for each in choose_sources(found.passages)]


def test_a_new_topic_keeps_nothing_of_the_last(documents):
    for question, query, words in [
        ("And mileage?", "What about mileage?", "€0.34"),
        ("Also, where can I park?", "where can I park?", "18 spaces"),
        ("What if I need a doctor's note?", "What happens if I need a doctor's note?", "fourth day"),
        ("Where can I park?", "Where can I park?", "18 spaces"),
        ("And do we get a company pension?", "do we get a company pension?", ""),
    ]:
        found = after([BUDGET, HOTEL], question)
        assert (found.query, found.is_follow_up, found.subject) == (query, False, None)
        assert words in found.passages[0].text


def test_another_section_of_the_same_document_drops_the_topic(documents, monkeypatch):
    monkeypatch.setattr(TopicShifts, "continues", lambda *_: True)  # As it does when the two are close enough.
    found = after([HOTEL], "What is the mileage?")
    assert (found.query, "€0.34" in found.passages[0].text) == ("What is the mileage?", True)
    assert after([HOTEL], "Who approves exceptions?").query == "Regarding hotel limit, who approves exceptions?"


def test_each_part_of_a_follow_up_has_its_topic(documents):
    parts = after([BUDGET], "When does it expire? Who approves courses?").parts
    assert parts == (
        "Regarding training budget, when does it expire?",
        "Regarding training budget, who approves courses?",
    )


def test_the_subject_is_among_the_first_three_though_others_match_better(documents):
    for number in range(6):
        publish(f"{number}.md", f"# Missing products {number}\n\nStep 4: it is safe to restore {number} products.")
    subject = (documents["parking"].live_extraction_id, 20)
    history = [Message("user", MISSING[0]), Message("assistant", "Yes. [1]", (subject,))]
    found = retrieve(AnswerRequest(OPERATOR, "is step 4 safe?", history), 5)
    assert (found.subject.filename, len(found.passages)) == ("parking.md", 5)
    assert found.subject in found.passages[:3]
    assert (finals := [each.scores.final for each in found.passages]) == sorted(finals, reverse=True)


def test_a_cited_document_that_the_reader_may_not_read_is_no_subject(people, documents):
    secret = publish("secret.md", "# Bonus\n\nThe bonus is €500.", "Board")
    Collection.objects.exclude(name="Board").update(everyone=True)
    answer = Message("assistant", "The bonus is €500. [1]", ((secret.live_extraction_id, 10),))
    for reader, subject in [(OPERATOR, "secret.md"), (people.eli, None)]:
        found = retrieve(AnswerRequest(reader, "When is it paid?", [Message("user", "Is there a bonus?"), answer]), 9)
        assert (found.subject and found.subject.filename) == subject
    assert "secret.md" not in [each.filename for each in found.passages]


def test_history_carries_what_stored_answers_cited(people, eli, ask, leave):
    eli.converse(LEAVE_QUESTION)
    stored = history_of(Conversation.objects.get(), people.eli).messages[1]
    refusal = ask("Which moon of Saturn has lakes?")["answer"]
    sent = [Message("assistant", text) for text in (stored.content, refusal, "My own words.")]
    assert [each.cited for each in traced_history(sent, people.eli).messages] == [stored.cited, (), None]
    assert stored.cited[0][0] == leave.live_extraction_id


def test_asking_again_keeps_the_context_that_the_question_had(eli, documents):
    conversation = eli.converse(HOTEL[0])["conversation"]
    answer = eli.converse("What about London?", conversation)["answer"]
    eli.converse(BUDGET[0], conversation)
    for _ in range(2):
        reply = eli.post("/ask", question="What about London?", conversation=conversation, repeating=answer).json()
        eli.frames(answer := reply["html"].split('data-answer="')[1].split('"')[0])
    eli.converse("And for Rome?", conversation)
    queries = list(Turn.objects.order_by("pk").values_list("query", flat=True))
    assert queries[3:] == [f"What is the hotel limit for {city}?" for city in ("London", "London", "Rome")]
