"""Calibrating from the console, on what reviewers have judged."""

import io
from dataclasses import asdict, replace

import pytest
from django.core.management import call_command
from procrastinate.contrib.django.models import ProcrastinateJob

from chat.actions.calibrations import CALIBRATE_TASK, create_calibration_run, save_calibration
from chat.actions.conversations import delete_conversations
from chat.actions.verdicts import VerdictInput, give_verdict
from chat.evaluation import calibrating, calibration_runs, sweeping
from chat.evaluation.calibrating import Proposal
from chat.evaluation.reviewed_answers import example_from_verdict, labelled_verdicts
from chat.models import Calibration, CalibrationExample, CalibrationRun
from chat.quoting.weights import Regression, Weights, shipped_weights, weights_in_use
from knowledge.readers.audiences import Audience
from knowledge.retrieval.scope import Scope
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import AuditEvent, User
from ragsite.errors import Forbidden
from tests.support.database import tables_holding
from tests.support.documents import LEAVE, LEAVE_QUESTION, LEAVE_QUOTE, PARKING, narrow, publish, run_jobs
from tests.support.verdicts import review_enough_to_calibrate, reviewed

PAGE = "/admin/chat/evalset/quality/"
NEVER = Weights(Regression(-50.0, {}), Regression(-50.0, {}))


@pytest.fixture
def press(people, client):
    client.force_login(people.admin)

    def press(button):
        run = CalibrationRun.objects.last()
        return client.post(f"{PAGE}calibration/{button}/", {"run": run.pk if run else ""}, follow=True).text

    return press


@pytest.fixture
def enough(people, leave, monkeypatch):
    """With weights in use that refuse everything, so that any fit is better."""
    monkeypatch.setattr(calibrating, "MIN_QUESTIONS", 5)
    review_enough_to_calibrate(people, leave)
    save_calibration(OPERATOR, NEVER, [])


def test_the_effect_is_shown_before_it_is_applied_and_can_be_undone(client, press, enough):
    assert "Calibrate on 5 reviewed answers" in client.get(PAGE).text
    press("start")
    assert ("0 of 5" in press("start"), ProcrastinateJob.objects.count()) == (True, 1)
    calibration_runs.advance_calibration(CalibrationRun.objects.get().pk, seconds=0)
    assert "1 of 5" in client.get(PAGE).text
    assert tables_holding("annual leave").isdisjoint({"chat_calibrationrun", "chat_calibrationexample"})
    run_jobs()
    page = client.get(PAGE).text
    assert all(words in page for words in ("0 of 4", "do better on these questions. They are not in use", "Apply"))
    assert (LEAVE_QUESTION in page, weights_in_use(), CalibrationExample.objects.count()) == (False, NEVER, 0)
    press("apply")
    assert ("The new weights are in use" in press("apply"), Calibration.objects.count()) == (True, 2)
    assert weights_in_use() not in (NEVER, shipped_weights())
    assert AuditEvent.objects.filter(actor="admin", subject="calibration").count() == 1
    assert ("Shipped weights" in press("reset"), weights_in_use()) == (True, shipped_weights())
    assert ("have changed since" in press("apply"), Calibration.objects.count()) == (True, 0)


def test_weights_that_do_worse_are_not_applied(client, press, enough):
    press("start")
    run_jobs()
    proposal = Proposal.of(CalibrationRun.objects.get().proposal)
    CalibrationRun.objects.update(proposal=asdict(replace(proposal, before=proposal.after, after=proposal.before)))
    page = press("apply")
    assert ("present weights do better" in page, 'value="Apply"' in page, weights_in_use()) == (True, False, NEVER)


def test_the_command_takes_the_same_reviews(enough):
    call_command("calibrate", "--reviews", stdout=(output := io.StringIO()))
    assert ("Reviewed answers, 5 questions" in output.getvalue(), weights_in_use() == NEVER) == (True, False)


def test_too_few_reviews_are_counted_and_start_nothing(people, client, press, leave):
    review_enough_to_calibrate(people, leave)
    page = client.get(PAGE).text
    assert all(words in page for words in ("too few reviewed answers", "5, needs 30", "1, needs 3"))
    assert ("Calibrate on" in page, "Only 5 questions" in press("start")) == (False, True)
    assert not CalibrationRun.objects.exists()
    with pytest.raises(Forbidden):
        calibration_runs.start_calibration(people.rae)


def test_a_run_can_be_stopped_outlives_its_job_and_says_why_it_failed(people, client, press, enough):
    press("start")
    assert ("was stopped" in press("stop"), CalibrationExample.objects.count()) == (True, 0)
    run_jobs()
    run = create_calibration_run(OPERATOR, list(labelled_verdicts(OPERATOR)))
    ProcrastinateJob.objects.filter(task_name=CALIBRATE_TASK)._raw_delete("default")
    sweeping.sweep()
    assert ProcrastinateJob.objects.get().args == {"run_id": run.pk}
    delete_conversations(people.eli)
    assert not CalibrationExample.objects.exists()
    run_jobs()
    assert "Calibrating failed, and nothing was changed. Only 0 questions" in client.get(PAGE).text


def test_which_verdicts_are_labels(people, leave):
    def review(question, result, evidence=(), asker=people.eli, **fields):
        return reviewed(asker, people.rae, question, result, evidence, **fields)

    quoted, parking = (leave, LEAVE_QUOTE), publish("parking.md", PARKING)
    review("Asked twice?", "right", quoted)
    changed = review("Judged twice?", "right", quoted)
    labels = {
        review("asked twice?", "partly", quoted).pk: True,
        review("Rightly refused?", "right", outcome="not_found").pk: False,
        review("Wrongly refused?", "wrong", quoted, outcome="not_found").pk: True,
        give_verdict(people.rae, changed.review_id, VerdictInput("unanswerable")).pk: False,
    }
    review("Wrong, but what is right?", "wrong")
    review("Summarise it", "right", quoted, kind="summary")
    review("Back then?", "right", quoted, scope=Scope(as_of="2020-01-01"))
    review("Since changed?", "right", (parking, "18 spaces"))
    review("By someone who has left?", "right", quoted, asker=people.hana)
    publish("parking.md", PARKING.replace("18", "20"))
    User.objects.filter(pk=people.hana.pk).update(is_active=False)
    assert labelled_verdicts(people.admin) == labels


def test_a_question_is_asked_again_with_its_askers_rights_and_filters(people, leave):
    right = reviewed(people.eli, people.rae, LEAVE_QUESTION, "right", (leave, LEAVE_QUOTE))
    filtered = reviewed(people.eli, people.rae, LEAVE_QUESTION, "unanswerable", scope=Scope(tags=["other"]))
    assert any(block.is_right for block in example_from_verdict(right.pk).blocks)
    assert example_from_verdict(filtered.pk).blocks == []
    narrow(leave, Audience(users=[people.hana, people.rae]))
    refused = reviewed(people.eli, people.rae, LEAVE_QUESTION, "unanswerable")
    assert (example_from_verdict(right.pk), example_from_verdict(refused.pk).blocks) == (None, [])


def test_a_document_that_fills_a_gap_is_not_labelled_wrong(people):
    verdict = reviewed(people.eli, people.rae, LEAVE_QUESTION, "unanswerable")
    publish("leave.md", LEAVE)
    assert example_from_verdict(verdict.pk).blocks == []
