"""Dates, disagreement, and what becomes of an answer when its source changes."""

import datetime
from datetime import date

import pytest
from django.utils import timezone

from chat.models import Notice
from chat.tasks import notify_of_superseded
from knowledge.actions.details import set_superseded
from knowledge.actions.documents import reprocess_document, withdraw_document
from knowledge.models import Document
from knowledge.readers.audiences import Audience
from knowledge.retrieval import past_versions
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import Visitor
from tests.support.documents import LEAVE, LEAVE_QUESTION, narrow, publish, run_jobs
from tests.support.endpoint import FINISH

QUESTION = "What is the hotel limit?"
OLD, NEW = "# Travel\n\nThe hotel limit is €130 per night.", "# Finance memo\n\nFor hotels, the limit is €160 a night."


@pytest.fixture
def rivals(database):
    return publish("old.md", OLD, effective_date=date(2024, 1, 1)), publish(
        "new.md", NEW, effective_date=date(2025, 1, 1)
    )


def test_disagreement_is_said_and_the_newer_leads(ask, eli, rivals):
    reply = ask(QUESTION)
    assert reply["answer"] == (
        "For hotels, the limit is €160 a night. [1]\n\n**The sources seem to disagree.** "
        "An older one, dated 1 Jan 2024, says:\n\nThe hotel limit is €130 per night. [2]"
    )
    assert [each["effective_date"] for each in reply["citations"]] == ["2025-01-01", "2024-01-01"]
    assert "1 Jan 2025" in eli.converse(QUESTION)["frames"][-1]["html"]


def test_stated_dates_decide_which_is_newer_and_a_day_of_upload_never_does(ask):
    publish("new.md", NEW.replace("\n\n", "\n\nEffective 1 January 2026\n\n"))
    publish("old.md", OLD.replace("\n\n", "\n\nEffective 1 January 2019\n\n"))
    answer = ask(QUESTION)["answer"]
    assert answer.index("€160") < answer.index("An older one, dated 1 Jan 2019") < answer.index("€130")
    publish("old.md", OLD)
    answer = ask(QUESTION)["answer"]
    assert ("seem to disagree" in answer, "older" in answer) == (True, False)


@pytest.mark.parametrize("written", ["The hotel limit is €160 a night.", "Ask your manager."])
def test_a_language_model_cannot_lead_with_the_older(ask, rivals, endpoint, written):
    endpoint.will([written, FINISH])
    answer = ask(QUESTION)["answer"]
    assert answer.index("€160") < answer.index("disagree") < answer.index("€130")
    assert "€130" not in str(endpoint.requests)


def test_what_is_not_yet_in_effect_does_not_lead(ask):
    publish("old.md", OLD)
    publish("new.md", NEW, effective_date=timezone.localdate() + datetime.timedelta(30))
    answer = ask(QUESTION)["answer"]
    assert answer.index("€130") < answer.index("takes effect on") < answer.index("€160")


def test_two_offices_differ_without_disagreeing(ask):
    publish("lund.md", "# Lund\n\nThe office closes at 6pm on weekdays.")
    publish("oslo.md", "# Oslo\n\nThe office closes at 8pm on weekdays.")
    answer = ask("when does the office in lund close")["answer"]
    assert (answer.startswith("The office closes at 6pm"), "disagree" in answer) == (True, False)


def test_a_second_figure_is_no_disagreement_where_both_give_the_first(ask):
    publish("it.md", "# Passwords\n\nPasswords expire after 60 days.")
    publish("help.md", "# Help\n\nYou are warned when passwords expire in 10 days. Change passwords every 60 days.")
    answer = ask("when do passwords expire")["answer"]
    assert ("60 days" in answer, "disagree" in answer) == (True, False)


def test_superseded_documents_answer_only_for_their_own_time(ask, rivals):
    set_superseded(OPERATOR, rivals[1], [rivals[0]])
    for as_of, limits in {None: ["€160"], "2025-01-01": ["€160"], "2024-12-31": ["€130"], "2023-12-31": []}.items():
        assert [limit for limit in ("€130", "€160") if limit in ask(QUESTION, as_of=as_of)["answer"]] == limits


@pytest.mark.parametrize("from_each", [25, 3])
def test_asking_as_of_a_date_finds_the_version_of_that_day(people, ask, eli, admin_api, monkeypatch, from_each):
    monkeypatch.setattr(past_versions, "FROM_EACH", from_each)
    text = LEAVE + "".join(f"\n## Room {number}\n\nRoom {number} has a projector.\n" for number in range(10))
    for year, days in {2023: "25", 2024: "27", 2025: "30"}.items():
        document = publish("leave.md", text.replace("27", days), effective_date=date(year, 1, 1))
    assert ask(as_of="2024-06-01")["outcome"] == "not_found"
    admin_api.post("/collections", json={"name": "General", "everyone": True, "open_history": True})
    reply = ask("How many days of annual holiday are there?", as_of="2024-06-01")
    assert [(each["version"], each["stale"]) for each in reply["citations"]][:1] == [(2, None)]
    assert "27 days" in eli.get(reply["citations"][0]["url"]).text
    assert "As of 1 Jun 2024" in eli.post("/ask", question=LEAVE_QUESTION, as_of="2024-06-01").json()["html"]
    publish("leave.md", text, audience=Audience(users=[people.hana]))
    assert ask(as_of="2024-06-01")["nearest"] == []
    withdraw_document(OPERATOR, document)
    assert ask(as_of="2024-06-01")["outcome"] == "not_found"


def test_a_changed_passage_shows_its_difference_and_tells_the_asker(site, people, eli, leave):
    chat = eli.converse(LEAVE_QUESTION)
    reprocess_document(OPERATOR, leave)
    publish("leave.md", LEAVE.replace("fourth", "third"))
    assert ("out of date" in eli.get(chat["url"]).text.split("<dialog")[0], Notice.objects.count()) == (False, 0)
    publish("leave.md", LEAVE.replace("27", "32"))
    assert "1 new" in eli.get("/").text
    assert LEAVE_QUESTION in eli.get("/notices").text.split("<main")[1]
    assert LEAVE_QUESTION not in Visitor(site, people.hana).get("/notices").text
    page = eli.get(chat["url"]).text
    assert "Employees get <del>27</del><ins>32</ins> days" in page
    assert ("data-ask-again" in page, "1 new" in page) == (True, False)


def test_withdrawal_is_told(eli, leave):
    chat = eli.converse(LEAVE_QUESTION)
    withdraw_document(OPERATOR, leave)
    run_jobs()
    assert "was withdrawn" in eli.get("/notices").text
    assert "<del>Employees get 27 days" in eli.get(chat["url"]).text


def test_being_superseded_is_told_on_the_day_without_showing_a_closed_successor(people, eli):
    old = publish("old.md", OLD)
    chat = eli.converse(QUESTION)
    tomorrow = timezone.localdate() + datetime.timedelta(1)
    new = publish("new.md", OLD.replace("130", "160"), audience=Audience(users=[people.hana]), effective_date=tomorrow)
    set_superseded(OPERATOR, new, [old])
    run_jobs()
    assert not Notice.objects.exists()
    Document.objects.filter(pk=old.pk).update(superseded_from=timezone.localdate())
    notify_of_superseded()
    assert Notice.objects.get().kind == "superseded"
    assert "<ins>" not in eli.get(chat["url"]).text
    narrow(new, Audience.of(new.narrowed_to) | Audience(users=[people.eli]))
    assert "<ins>160</ins>" in eli.get(chat["url"]).text
