"""What a question's wording alone shows. tests/chat/answering/test_follow_ups.py adds documents and answers."""

import pytest

from knowledge.retrieval.conversations import standalone_query
from knowledge.retrieval.followups import Message

HOTEL, VACATION = "What is the hotel limit in Paris?", "How many vacation days do I get?"


def read(*questions):
    return standalone_query(questions[-1], [Message("user", each) for each in questions[:-1]])


@pytest.mark.parametrize(
    ("questions", "query"),
    [
        ([HOTEL, VACATION, "Can I carry them over?"], "Regarding vacation days, can I carry them over?"),
        ([VACATION, "ok, and who approves that"], "Regarding vacation days, who approves that"),
        ([VACATION, "For how long?"], "Regarding vacation days, for how long?"),
        ([VACATION, "what if I'm part time?"], "Regarding vacation days, what happens if I'm part time?"),
        ([VACATION, "Do they expire?", "Can I sell them?", "Is it taxed?"], "Regarding vacation days, is it taxed?"),
        (["How do I rebuild the index?", "is it safe to run?"], "Regarding rebuild index, is it safe to run?"),
        ([HOTEL, "And in New York?", "what about Rome"], "What is the hotel limit in Rome?"),
        ([HOTEL, "And in Rome?", "Is it per night?"], "Regarding hotel limit Rome, is it per night?"),
        ([HOTEL, "Is it per night?", "And in Rome?"], "Regarding hotel limit Rome, is it per night?"),
        (["How long is annual leave?", "and sick leave?"], "How long is sick leave?"),
        (["Who is paged for a SEV-4?", "and a 3?"], "Who is paged for a SEV-3?"),
        (["Who is paged for a SEV-4?", "and for a sev2?"], "Who is paged for a sev2?"),
        (["Who gets a bonus?", "And interns?", "And for contractors?"], "Who gets a bonus for contractors?"),
        (["What is the hotel limit?", "What about London?"], "What is the hotel limit for London?"),
        ([HOTEL, VACATION, "back to the hotel: what about London?"], "What is the hotel limit in London?"),
        ([HOTEL, VACATION, "and the hotel in London?"], "What is the hotel limit in London?"),
        ([HOTEL, VACATION, "Back to hotels"], HOTEL),
        ([VACATION, HOTEL, "about holidays, do they expire?"], "Regarding vacation days holidays, do they expire?"),
        (
            [HOTEL, VACATION, "back to the hotel is it per night", "who pays it"],
            "Regarding hotel limit Paris, who pays it",
        ),
        (["Reisekosten?", "Und wann wird gezahlt?"], "Regarding Reisekosten, wann wird gezahlt?"),
        (["Wie hoch ist das Limit in Paris?", "Und in London?"], "Wie hoch ist das Limit in London?"),
    ],
)
def test_a_follow_up_becomes_the_one_question_now_asked(database, questions, query):
    assert read(*questions) == query


@pytest.mark.parametrize(
    "question",
    [
        "How do I reach IT?",
        "Also, where can I park?",
        "Is there a gym in the building?",
        "Is it possible to work from home?",
        "My laptop screen broke on a trip, who repairs it?",
        "I moved house. Who do I tell about it?",
        "If I resign, who do I tell?",
        "If my laptop breaks who do I call",
        "on call stipend",
        "Also, parking permits",
        "how do i reach it support",
        "What is step 2 of onboarding?",
        "About parking: is it free?",
        "ERROR: vacation days sync failed",
        "In which building is the canteen?",
        "Où est la cantine ?",
        "?",
    ],
)
def test_a_question_that_stands_alone_takes_nothing_from_the_conversation(database, question):
    assert read(VACATION, question) == question


def test_a_huge_history_makes_a_short_query(database):
    history = [Message(role, " vacation days " * 15_000) for role in ("user", "assistant")] * 50
    assert standalone_query("Do they expire?", history) == "Regarding vacation days, do they expire?"
