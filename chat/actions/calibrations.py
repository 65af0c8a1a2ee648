"""Keeps the record of a calibration run, puts a site's own weights into use, and takes them out again."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from chat.models import Calibration, CalibrationExample, CalibrationRun
from chat.quoting.weights import Weights, models_in_use
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader
from ragsite.jobs import enqueue

CALIBRATE_TASK = "chat.advance_calibration"


@transaction.atomic
def save_calibration(actor: Reader, weights: Weights, question_sets: Sequence[str]) -> None:
    require_admin(actor)
    Calibration.objects.create(models_used=models_in_use(), weights=asdict(weights))
    audit.record(actor, audit.Action.SETTINGS_CHANGED, "calibration", question_sets=list(question_sets))


@transaction.atomic
def reset_calibration(actor: Reader) -> None:
    require_admin(actor)
    if Calibration.objects.all().delete()[0]:
        audit.record(actor, audit.Action.SETTINGS_CHANGED, "calibration", reset=True)


@transaction.atomic
def create_calibration_run(actor: Reader, verdict_ids: Sequence[int]) -> CalibrationRun:
    """Queue a run on these verdicts in place of the last one. If one is under way, return that."""
    require_admin(actor)
    values = {"models_used": models_in_use(), "question_count": len(verdict_ids)}
    run, is_new = CalibrationRun.objects.get_or_create(status=CalibrationRun.Status.RUNNING, defaults=values)
    if is_new:
        CalibrationRun.objects.exclude(pk=run.pk).delete()
        CalibrationExample.objects.bulk_create(CalibrationExample(run=run, verdict_id=pk) for pk in verdict_ids)
        queue_calibration(run.pk)
    return run


def queue_calibration(run_id: int) -> None:
    enqueue(CALIBRATE_TASK, run_id=run_id)


def save_example(example_id: int, example: dict[str, Any] | None) -> None:
    """Store the example or, with None, leave its verdict out of the run."""
    row = CalibrationExample.objects.filter(pk=example_id)
    if example is None:
        row.delete()
    else:
        row.update(example=example)


@transaction.atomic
def end_calibration_run(run_id: int, status: str, **values: Any) -> None:
    CalibrationRun.objects.filter(pk=run_id, status=CalibrationRun.Status.RUNNING).update(status=status, **values)
    CalibrationExample.objects.filter(run=run_id).delete()


def stop_calibration_run(actor: Reader, run_id: int) -> None:
    require_admin(actor)
    end_calibration_run(run_id, CalibrationRun.Status.STOPPED)
