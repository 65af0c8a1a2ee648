import datetime

import pytest
from django.contrib.auth.models import Group
from django.db.models import F
from procrastinate.contrib.django.models import ProcrastinateJob

from chat.actions.suggestions import SUGGEST_TASK, delete_lapsed_suggestions, queue_check
from chat.answering.request import AnswerRequest
from chat.models import Conversation, Grid, Review, Suggestion
from chat.suggesting.candidates import candidates_of
from chat.suggesting.checking import check_next_suggestion
from chat.suggesting.choosing import suggestions_for
from chat.suggesting.dry_run import dry_run
from knowledge.actions.documents import withdraw_document
from knowledge.actions.purging import purge_documents
from knowledge.models import Collection, Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import AuditEvent
from ragsite.operations.demo import SOURCES
from tests.support.database import tables_holding
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish, queue, run_jobs
from tests.support.endpoint import FINISH

QUESTION = "How many days of zorbleave do employees get each year?"
FAQ = f"# Time off\n\n## {QUESTION}\n\nEmployees get twelve days of zorbleave each year."
UNANSWERED = "# Canteen\n\n## Which soup is served in the canteen on Fridays?\n\nTo be written."


@pytest.fixture(autouse=True)
def checks(settings):
    settings.SUGGESTION_CHECKS = 40


def questions_for(user):
    return [each.question for each in suggestions_for(user)]


def check_for(user):
    """A check cannot queue the next here, since `run_jobs` leaves its own job marked as waiting."""
    count = None
    while count != (count := Suggestion.objects.count()):
        queue_check(user)
        run_jobs()


def test_a_visit_has_questions_checked_without_a_trace_and_only_for_their_readers(people, hana, eli, settings):
    settings.REVIEW_SAMPLE_PERCENT = 100
    publish("faq.md", FAQ, audience=Audience(groups=[Group.objects.get()]))
    publish("canteen.md", UNANSWERED)
    events = AuditEvent.objects.count()
    page = hana.get("/").text
    assert (QUESTION in page, "Ask about Time off" in page, Suggestion.objects.count()) == (False, True, 0)
    run_jobs()
    assert Suggestion.objects.count() == 1
    check_for(people.hana)
    assert (questions_for(people.hana), Suggestion.objects.filter(is_answered=False).count()) == ([QUESTION], 1)
    assert [QUESTION in each.get("/").text for each in (hana, eli)] == [True, False]
    assert (Conversation.objects.count(), Review.objects.count(), AuditEvent.objects.count()) == (0, 0, events)
    run_jobs()
    assert Suggestion.objects.count() == 2  # Neither is tried again.
    assert "twelve days" in hana.converse(QUESTION)["frames"][-1]["html"]


@pytest.mark.parametrize("change", ["replaced", "withdrawn", "purged", "old"])
def test_a_suggestion_lapses(people, change):
    document = publish("faq.md", FAQ)
    check_for(people.eli)
    Suggestion.objects.update(checked_at=F("checked_at") - datetime.timedelta(2))
    delete_lapsed_suggestions()
    assert questions_for(people.eli) == [QUESTION]
    if change == "replaced":
        publish("faq.md", PARKING)
    elif change == "withdrawn":
        withdraw_document(OPERATOR, document)
    elif change == "purged":
        purge_documents(OPERATOR, Document.objects.all())
    else:
        Suggestion.objects.update(checked_at=F("checked_at") - Suggestion.LIFETIME)
    assert questions_for(people.eli) == questions_for(people.admin) == []
    run_jobs() if change == "purged" else delete_lapsed_suggestions()
    assert "chat_suggestion" not in tables_holding("zorbleave")


def test_changes_are_suggested_to_those_who_may_open_the_earlier_version(people):
    for days in ("twelve", "fifteen"):
        publish("leave.md", f"# Leave policy\n\nEmployees get {days} days of paid leave each year.")
    check_for(people.admin)
    question = "What changed in “Leave policy”?"
    assert (questions_for(people.admin), questions_for(people.eli)) == ([question], [])
    Collection.objects.update(open_history=True)
    assert questions_for(people.eli) == [question]


def test_each_kind_of_request_has_candidates(people):
    for name in ("invoices.xlsx", "service-guide.md", "contract-tarnwick.md", "contract-veldt.md"):
        publish(name, (SOURCES / f"{name.partition('.')[0]}.md").read_text())
    made = {
        kind: [each.question() for each in candidates_of(kind, people.eli)]
        for kind in Suggestion.Kind
        if kind != Suggestion.Kind.FACT
    }
    assert made["calculation"][0] == "What is the total amount by supplier?"
    assert made["steps"] == ["Walk me through “Factory reset”"]
    assert "Summarise “Agreement with Veldt Cleaning”" in made["summary"]
    assert ["Tarnwick" in each and "Veldt" in each for each in made["comparison"]] == [True]
    assert made["changes"] == []


def test_checks_wait_for_a_load_and_keep_to_the_days_limit(people, eli, settings):
    publish("faq.md", FAQ)
    queue("canteen.md", UNANSWERED)
    check_next_suggestion(people.eli.pk)
    waiting = ProcrastinateJob.objects.filter(task_name=SUGGEST_TASK)
    eli.get("/")
    assert (Suggestion.objects.count(), waiting.count()) == (0, 1)
    settings.SUGGESTION_CHECKS = 1
    run_jobs()
    eli.get("/")
    assert (Suggestion.objects.count(), waiting.count()) == (1, 0)


def test_a_written_answer_depends_on_all_that_the_model_was_given(people, endpoint):
    leave, other = publish("leave.md", LEAVE), publish("faq.md", FAQ)
    endpoint.will(["Employees get 27 days of paid annual leave each year [1].", FINISH])
    request = AnswerRequest(people.eli, LEAVE_QUESTION)
    assert dry_run(request).dependencies == {leave.live_extraction_id, other.live_extraction_id}


def test_a_question_across_documents_makes_no_grid(people):
    for name in ("tarnwick", "veldt"):
        publish(f"contract-{name}.md", (SOURCES / f"contract-{name}.md").read_text())
    outcome = dry_run(AnswerRequest(people.eli, "Which of our contracts allow subcontracting?"))
    assert (outcome.draft.text, Grid.objects.count()) == ("", 0)
