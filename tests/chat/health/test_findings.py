"""Contradictions, near-duplicates, overdue reviews and knowledge gaps: who sees them, and what each action does."""

import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chat.actions.health import queue_checks
from chat.health.findings import Counts, health_counts
from chat.models import Answer, DocumentPair
from knowledge.access import searchable_documents
from knowledge.actions.details import set_review_date
from knowledge.actions.documents import reprocess_document, restore_document, withdraw_document
from knowledge.actions.purging import purge_documents
from knowledge.models import Document
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.operations.demo import SOURCES
from tests.support.clients import PASSWORD, Visitor
from tests.support.database import tables_holding
from tests.support.documents import LEAVE, PARKING, move, publish, run_jobs

PAGE = "/admin/health/"
POLICY = "# Expense policy\n\nReceipts must be submitted within 30 days."
MEMO = "# Expense memo\n\nReceipts must be submitted within 60 days."
NOTHING = Counts(0, 0, 0, 0, 0)


def check():
    queue_checks(OPERATOR)
    run_jobs()


@pytest.fixture(autouse=True)
def no_comparison_fails(caplog):
    """The job only logs a document's error, which would pass for finding nothing."""
    yield
    assert [each.message for each in caplog.get_records("call") if each.name == "chat.health.comparing"] == []


@pytest.fixture
def rivals(offices):
    documents = publish("policy.md", POLICY, "Offices"), publish("memo.md", MEMO, "Offices")
    check()
    return documents


def test_the_job_finds_contradictions_and_near_duplicates_and_nothing_else(olga, owner, rivals):
    publish("leave.md", LEAVE, "Offices")
    publish("old/leave.md", f"{LEAVE}\nThank you.", "Offices")
    publish("parking.md", PARKING, "Offices")
    assert "3 documents have yet" in olga.get(f"{PAGE}?show=duplicates").text
    assert health_counts(owner).duplicates == 0
    check()
    assert health_counts(owner) == Counts(0, 0, 1, 1, 0)
    assert all(words in olga.get(PAGE).text for words in ("within 30 days", "within 60 days"))
    assert "old/leave.md" in olga.get(f"{PAGE}?show=duplicates").text


def test_a_figure_that_each_document_fills_in_is_no_contradiction(owner):
    for number, days in enumerate((10, 20, 45, 90)):
        publish(f"terms-{number}.md", f"# Terms\n\nInvoices must be paid within {days} days.", "Offices")
    check()
    assert health_counts(owner) == NOTHING


def test_contracts_with_other_parties_do_not_contradict_each_other(owner):
    for name in ("veldt", "tarnwick"):
        publish(f"{name}.md", (SOURCES / f"contract-{name}.md").read_text(), "Offices")
    check()
    assert health_counts(owner) == NOTHING


def test_a_conflict_that_an_answer_meets_is_listed_without_the_job(hana, olga, offices, settings):
    settings.COMPARES_DOCUMENTS = False
    publish("policy.md", POLICY, "Offices"), publish("memo.md", MEMO, "Offices")
    check()
    assert not DocumentPair.objects.exists()
    hana.converse("Within how many days must receipts be submitted?")
    assert "Came up in an answer" in olga.get(PAGE).text


def test_a_manager_needs_to_read_both_and_decides_only_for_their_own(olga, eli, owner, people, rivals):
    (policy, memo), pair = rivals, DocumentPair.objects.get().pk
    move(memo, "Board")
    assert (health_counts(owner), health_counts(people.admin).contradictions) == (NOTHING, 1)
    assert "60 days" not in olga.get(f"{PAGE}?show=contradictions").text
    assert olga.post(PAGE, action="dismiss-pair", id=pair).status_code == 404
    assert eli.get(PAGE).status_code == 302

    move(memo, "General")
    assert (health_counts(owner).contradictions, health_counts(people.eli)) == (1, NOTHING)
    assert olga.post(PAGE, action="withdraw", id=pair, document=memo.pk).status_code == 403
    assert olga.post(PAGE, action="supersede", id=pair, document=policy.pk).status_code == 403
    olga.post(PAGE, action="dismiss-pair", id=pair)
    assert (health_counts(owner), health_counts(people.admin).contradictions) == (NOTHING, 1)
    assert searchable_documents(OPERATOR).count() == 2


@pytest.mark.parametrize(("action", "remaining"), [("supersede", "policy.md"), ("withdraw", "memo.md")])
def test_an_action_takes_one_of_the_two_out_of_search(olga, owner, rivals, action, remaining):
    pair = DocumentPair.objects.get().pk
    assert olga.post(PAGE, action=action, id=pair, document=rivals[0].pk).status_code == 302
    assert olga.post(PAGE, action=action, id=pair, document=rivals[1].pk).status_code == 404
    assert (searchable_documents(OPERATOR).get().path, health_counts(owner)) == (remaining, NOTHING)


def test_a_dismissal_lasts_until_a_document_changes_and_a_purge_erases_the_pair(olga, owner, rivals):
    olga.post(PAGE, action="dismiss-pair", id=DocumentPair.objects.get().pk)
    reprocess_document(OPERATOR, rivals[0])
    check()
    assert health_counts(owner) == NOTHING
    assert "within 60 days" in olga.get(f"{PAGE}?show=contradictions&settled=1").text
    publish("memo.md", MEMO.replace("60", "90"), "Offices")
    check()
    assert health_counts(owner).contradictions == 1
    purge_documents(OPERATOR, Document.objects.filter(pk=rivals[1].pk))
    run_jobs()
    assert (tables_holding("within 90 days"), DocumentPair.objects.count()) == (set(), 0)


def test_a_restored_document_is_compared_with_those_that_came_meanwhile(owner):
    policy = publish("policy.md", POLICY, "Offices")
    check()
    withdraw_document(OPERATOR, policy)
    publish("memo.md", MEMO, "Offices")
    check()
    restore_document(OPERATOR, policy)
    check()
    assert health_counts(owner).contradictions == 1


def test_an_overdue_review_is_settled_by_its_manager(olga, owner):
    own, other = publish("parking.md", PARKING, "Offices"), publish("leave.md", LEAVE, "General")
    for document in (own, other):
        set_review_date(OPERATOR, document, datetime.date(2020, 1, 1))
    page = olga.get(PAGE).text
    assert ("parking.md" in page, "leave.md" in page) == (True, False)
    later = timezone.localdate() + datetime.timedelta(90)
    attempts = [(other, later), (own, "soon"), (own, "2020-02-02"), (own, later)]
    replies = [olga.post(PAGE, action="reviewed", document=each.pk, next_review=str(day)) for each, day in attempts]
    assert [each.status_code for each in replies] == [404, 422, 422, 302]
    assert (health_counts(owner), Document.objects.get(pk=own.pk).review_by) == (NOTHING, later)


def test_a_gap_shows_only_words_that_two_people_used_and_can_be_answered(site, hana, olga, owner, offices):
    publish("parking.md", PARKING, "Offices")
    hana.converse("May I bring my iguana to work?")
    hana.converse("May I bring my iguana to work on Tuesdays?")
    check()
    assert health_counts(owner) == NOTHING
    Visitor(site, save_user(OPERATOR, "hugo", "employee", ["HR"], PASSWORD)[0]).converse(
        "Can I bring an iguana to work?"
    )
    check()
    page = olga.get(PAGE).text.casefold()
    assert [words in page for words in ("iguana", "by 2 people", "tuesday", "hugo")] == [True, True, False, False]

    gap, question = olga.get(PAGE).text.split('name="id" value="')[1].split('"')[0], "May I bring my iguana to work?"
    fields = {"action": "answer-gap", "id": gap, "collection": "Offices", "question": question}
    assert (olga.post(PAGE, **fields, reply=" ").status_code, health_counts(owner).gaps) == (422, 1)
    olga.post(PAGE, **fields, reply="Yes, in a terrarium.")
    check()
    assert health_counts(owner) == NOTHING
    assert Answer.objects.get(pk=hana.converse(question)["answer"]).writer == "verified"


def test_the_page_makes_no_more_queries_for_more_findings(client, owner):
    def queries_with(*paths):
        for path in paths:
            set_review_date(OPERATOR, publish(path, LEAVE, "Offices"), datetime.date(2020, 1, 1))
        check()
        with CaptureQueriesContext(connection) as queries:
            assert all(client.get(f"{PAGE}?show={tab}").status_code == 200 for tab in ("duplicates", "overdue"))
        return len(queries)

    client.force_login(owner)
    few = queries_with("a.md", "b.md")
    assert queries_with("c.md", "d.md") <= few
    assert health_counts(owner) == Counts(0, 0, 0, 6, 4)
