"""Calibrating on reviewed answers as a background job, and applying its result."""

import time
from dataclasses import asdict

from django.db import transaction
from django.utils.translation import gettext

from chat.actions import calibrations
from chat.evaluation.calibrating import LabelCounts, Proposal, propose
from chat.evaluation.failures import reporting_failure
from chat.evaluation.fitting import Example
from chat.evaluation.reviewed_answers import example_from_verdict, labelled_verdicts
from chat.models import CalibrationRun
from chat.quoting.weights import models_in_use, shipped_weights, weights_in_use
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader
from ragsite.errors import Conflict, NotFound

Status = CalibrationRun.Status


def start_calibration(actor: Reader) -> CalibrationRun:
    require_admin(actor)
    verdicts = labelled_verdicts(actor)
    LabelCounts.of(verdicts.values()).require_enough()
    return calibrations.create_calibration_run(actor, list(verdicts))


def advance_calibration(run_id: int, seconds: float) -> bool:
    """Ask pending questions for about `seconds`, and fit after the last. Return whether it needs another call."""

    def fail(reason: str) -> None:
        calibrations.end_calibration_run(run_id, Status.FAILED, error=reason)

    deadline = time.monotonic() + seconds
    with reporting_failure(f"Calibration run {run_id}", fail):
        while run := CalibrationRun.objects.filter(pk=run_id, status=Status.RUNNING).first():
            if run.models_used != models_in_use():
                raise Conflict(gettext("A model was changed meanwhile; calibrate again."))
            if (pending := run.examples.filter(example__isnull=True).first()) is None:
                examples = [Example.of(each.example) for each in run.examples.order_by("pk") if each.example]
                proposal = propose(examples, shipped_weights())
                calibrations.end_calibration_run(run_id, Status.DONE, proposal=asdict(proposal))
                break
            example = example_from_verdict(pending.verdict_id)
            calibrations.save_example(pending.pk, asdict(example) if example else None)
            if time.monotonic() > deadline:
                return True
    return False


def is_applied(run: CalibrationRun, proposal: Proposal) -> bool:
    return run.models_used == models_in_use() and proposal.weights == weights_in_use()


def obstacle_to_applying(run: CalibrationRun, proposal: Proposal) -> str:
    """Return why the run's weights may not be put into use, or "" if they may."""
    if run.models_used != models_in_use() or proposal.present != weights_in_use():
        return gettext("The models or the weights have changed since this comparison; calibrate again.")
    if proposal.gain < 0:
        return gettext("The present weights do better on these questions, so they stay.")
    return ""


@transaction.atomic
def apply_calibration(actor: Reader, run_id: int) -> None:
    """Put a finished run's weights into use. Applying them twice changes nothing."""
    require_admin(actor)
    run = CalibrationRun.objects.select_for_update().filter(pk=run_id, status=Status.DONE).first()
    if run is None or run.proposal is None:
        raise NotFound(gettext("There is no such finished calibration; a newer one may have replaced it."))
    if is_applied(run, proposal := Proposal.of(run.proposal)):
        return
    if obstacle := obstacle_to_applying(run, proposal):
        raise Conflict(obstacle)
    calibrations.save_calibration(actor, proposal.weights, list(proposal.after))
