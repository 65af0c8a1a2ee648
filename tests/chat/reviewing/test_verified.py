"""Verified answers that are asked for in other words."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from chat.models import Verdict, VerifiedAnswer
from knowledge.readers.audiences import Audience
from tests.support.documents import LEAVE_QUESTION, narrow
from tests.support.reviews import flag, judge, tokens_in

QUESTION = "What is the annual leave after six years?"
REWORDED = "After 6 years, what's the annual leave?"


@pytest.fixture
def verified(eli, rae, leave):
    review = flag(eli, eli.converse(LEAVE_QUESTION))
    judge(rae, review, "Still 27 days.", evidence=tokens_in(rae.get(review))[:1])
    rae.post(f"/review/verdicts/{Verdict.objects.last().pk}/publish", question=QUESTION)
    return VerifiedAnswer.objects.get()


def test_a_rewording_is_served_and_names_the_verified_question(ask, verified):
    same, reworded = ask("What's the annual leave after 6 years?"), ask(REWORDED)
    assert same["answer"] == reworded["answer"] == "Still 27 days. [1]"
    assert (same["notice"], QUESTION in reworded["notice"]) == ("", True)
    assert ask(REWORDED.replace("6", "7"))["writer"] != "verified"


def test_a_rewording_gives_no_more_rights(people, ask, hana, leave, verified):
    narrow(leave, Audience(users=[people.hana]))
    reply = ask(REWORDED)
    assert (reply["outcome"], QUESTION in str(reply)) == ("not_found", False)
    assert "Still 27 days" in hana.converse(REWORDED)["frames"][-1]["html"]


def test_judging_the_answer_to_a_rewording_wrong_retires_it(eli, rae, verified):
    judge(rae, flag(eli, eli.converse(REWORDED)))
    assert VerifiedAnswer.objects.get().is_retired


def test_stored_keys_are_recomputed(ask, verified):
    MigrationExecutor(connection).migrate([("chat", "0015_links_and_code")])
    VerifiedAnswer.objects.update(key="of an earlier form")
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert [ask(each)["writer"] for each in (QUESTION, REWORDED)] == ["verified"] * 2
