"""Requeue the evaluation runs, calibration runs and question generation that have lost their job."""

import datetime

from django.db.models.functions import Now

from chat.actions.calibrations import CALIBRATE_TASK, queue_calibration
from chat.actions.evaluations import GENERATE_TASK, RUN_TASK, queue_run
from chat.models import CalibrationRun, EvalRun, EvalSet
from ragsite.jobs import enqueue, is_running_elsewhere, sweep_lock, without_job

GRACE = datetime.timedelta(minutes=1)  # For the `evaluate` command to claim the run that it has just made.


def sweep() -> None:
    with sweep_lock():
        runs = EvalRun.objects.filter(status=EvalRun.Status.RUNNING, created_at__lt=Now() - GRACE)
        for run in without_job(runs, "run_id", RUN_TASK):
            if not is_running_elsewhere(RUN_TASK, run.pk):
                queue_run(run.pk)
        calibrations = CalibrationRun.objects.filter(status=CalibrationRun.Status.RUNNING)
        for calibration in without_job(calibrations, "run_id", CALIBRATE_TASK):
            queue_calibration(calibration.pk)
        for eval_set in without_job(EvalSet.objects.filter(generating__gt=0), "set_id", GENERATE_TASK):
            enqueue(GENERATE_TASK, set_id=eval_set.pk)
