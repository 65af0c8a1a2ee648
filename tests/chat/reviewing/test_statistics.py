"""Reviewed accuracy, and what Insights and the exports say about their own figures."""

import csv

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chat.actions.conversations import delete_conversations
from chat.actions.verdicts import VerdictInput, give_verdict
from chat.models import Verdict
from chat.reviewing.accuracy import Accuracy, Trend, accuracy_by, trend
from chat.reviewing.insights import COLUMNS
from tests.support.verdicts import reviewed

QUALITY = "/admin/chat/evalset/quality/"


def rows_in(reply):
    return list(csv.reader(reply.content.decode("utf-8-sig").splitlines()))


def test_each_answer_counts_once_by_its_latest_verdict_on_the_day_it_was_given(people):
    def review(result, **fields):
        return reviewed(people.eli, people.rae, "Why?", result, **fields)

    give_verdict(people.rae, review("wrong", is_sampled=True).review_id, VerdictInput("right"))
    review("unanswerable", outcome="not_found")
    review("unanswerable")
    review("partly")
    review("wrong", days_ago=45, is_sampled=True)
    review("right", days_ago=400)
    assert trend(people.admin, only_sampled=False) == Trend(Accuracy(4, 2, 1), Accuracy(1, 0, 0))
    assert trend(people.admin, only_sampled=True) == Trend(Accuracy(1, 1, 0), Accuracy(1, 0, 0))
    for unit in ("week", "month"):
        periods = accuracy_by(people.admin, unit, only_sampled=False)
        assert (len(periods), [each.total for each in periods.values() if each.total]) == (12, [1, 4])


@pytest.mark.parametrize(
    ("recent", "earlier", "direction"),
    [
        ((5, 5), (5, 0), "few"),
        ((20, 16), (20, 13), "unclear"),
        ((60, 55), (60, 35), "better"),
        ((20, 5), (20, 20), "worse"),
    ],
)
def test_only_a_change_that_chance_does_not_explain_is_a_trend(recent, earlier, direction):
    assert Trend(Accuracy(*recent), Accuracy(*earlier)).direction == direction


def test_the_page_gives_counts_and_no_question_in_as_many_queries_as_ever(people, client):
    def visit():
        with CaptureQueriesContext(connection) as queries:
            return client.get(QUALITY).text, len(queries)

    client.force_login(people.admin)
    assert "No answer from this time has been reviewed" in visit()[0]
    before = visit()[1]
    for result in ("right", "right", "right", "right", "wrong"):
        reviewed(people.eli, people.rae, "Is my manager a zebra?", result)
    page, after = visit()
    assert all(words in page for words in ("80%", "4 of 5", "Too few reviews for a trend"))
    assert ("zebra" in page, after) == (False, before)
    assert "No answer from this time" in client.get(f"{QUALITY}?of=sample&by=month").text


def test_the_figures_say_when_conversations_were_deleted(people, client, settings):
    reviewed(people.eli, people.rae, "Why?", "right")
    client.force_login(people.admin)
    assert "no longer counted" not in client.get("/review/insights").text
    delete_conversations(people.eli)
    settings.RETENTION_DAYS = 14
    for page in (client.get(address).text for address in ("/review/insights", QUALITY)):
        assert ("1 conversation was deleted" in page, "deleted after 14 days" in page) == (True, True)
    assert "deleted after" not in client.get("/review/insights?days=7").text


def test_an_export_has_its_header_and_every_cell(people, client):
    client.force_login(people.rae)
    for name in ("cited", "overdue", "gaps"):
        assert rows_in(client.get(f"/review/insights?csv={name}")) == [list(COLUMNS[name])]
    reviewed(people.eli, people.rae, "Waiting?", "right")
    Verdict.objects.all().delete()
    reviewed(people.eli, people.rae, "Judged?", "right")
    assert list(map(len, rows_in(client.get("/review?state=all&csv")))) == [14] * 3
