"""The Quality page: reviewed accuracy over time, the latest evaluation beside the one before, and calibration."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from chat.actions.calibrations import reset_calibration, stop_calibration_run
from chat.admin.charts import accuracy_bar
from chat.evaluation import calibration_runs
from chat.evaluation.calibrating import MIN_QUESTIONS, LabelCounts, Proposal
from chat.evaluation.comparing import caveats, metric_rows, paired_results
from chat.evaluation.metrics import LABELS, OUTCOME_LABELS
from chat.evaluation.reviewed_answers import GROUP, labelled_verdicts
from chat.models import Calibration, CalibrationRun, EvalRun
from chat.quoting.weights import models_in_use, shipped_weights
from chat.reviewing import accuracy
from chat.reviewing.deletions import deletions_notice
from knowledge.retrieval.options import Options
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import NotFound, UserError
from ragsite.text import whole_number_in

HEADLINE_METRICS = ("leads_right", "wrong_answers", "right_refusals", "wrong_refusals", "recall@5", "mrr")


def quality(request: HttpRequest) -> HttpResponse:
    admin = signed_in_user(request)
    unit: accuracy.Unit = "month" if request.GET.get("by") == "month" else "week"
    context = {
        "title": gettext("Quality"),
        "accuracy": _accuracy(admin, unit, request.GET.get("of") == "sample"),
        "evaluation": _evaluation(),
        "calibration": _calibration(admin),
    }
    return render_page(request, "admin/chat/quality.html", context)


@require_POST
def calibration(request: HttpRequest, button: str) -> HttpResponse:
    admin, run_id = signed_in_user(request), whole_number_in(request.POST.get("run", "")) or 0
    actions = {
        "start": lambda: calibration_runs.start_calibration(admin),
        "stop": lambda: stop_calibration_run(admin, run_id),
        "apply": lambda: calibration_runs.apply_calibration(admin, run_id),
        "reset": lambda: reset_calibration(admin),
    }
    if button not in actions:
        raise NotFound(gettext("There is no such action."))
    try:
        actions[button]()
    except UserError as error:
        messages.error(request, str(error))
        return redirect("admin:chat_quality")
    return redirect(f"{reverse('admin:chat_quality')}#calibration")


def _accuracy(admin: Reader, unit: accuracy.Unit, only_sampled: bool) -> dict[str, Any]:
    periods = accuracy.accuracy_by(admin, unit, only_sampled)
    return {
        "sampled": accuracy.trend(admin, only_sampled=True),
        "all": accuracy.trend(admin, only_sampled=False),
        "days": accuracy.RECENT_DAYS,
        "least": accuracy.MIN_REVIEWS,
        "sample_percent": settings.REVIEW_SAMPLE_PERCENT,
        "unit": unit,
        "only_sampled": only_sampled,
        "periods": [(start, each, accuracy_bar(each)) for start, each in periods.items()],
        "is_empty": not any(each.total for each in periods.values()),
        "deletions": deletions_notice(min(periods)),
    }


def _evaluation() -> dict[str, Any] | None:
    finished = EvalRun.objects.filter(status=EvalRun.Status.DONE).select_related("eval_set", "user").order_by("-pk")
    if (run := finished.first()) is None:
        return None
    other = finished.filter(eval_set=run.eval_set_id, pk__lt=run.pk).first()
    if not (pairs := paired_results(run, other)):
        other, pairs = None, paired_results(run, None)
    return {
        "run": run,
        "other": other,
        "rows": metric_rows({name: LABELS[name] for name in HEADLINE_METRICS}, pairs),
        "caveats": caveats(run, other),
        "options": Options.of(run.options).differences(Options.of(other.options)) if other else {},
    }


def _calibration(admin: Reader) -> dict[str, Any]:
    run = CalibrationRun.objects.order_by("pk").last()
    context = {"run": run, "in_use": Calibration.objects.filter(models_used=models_in_use()).order_by("pk").last()}
    if run and run.status == CalibrationRun.Status.RUNNING:
        return context | {"done": run.question_count - run.examples.filter(example__isnull=True).count()}
    labels = {"labels": LabelCounts.of(labelled_verdicts(admin).values()), "least": MIN_QUESTIONS}
    return context | labels | (_effect(run, Proposal.of(run.proposal)) if run and run.proposal else {})


def _effect(run: CalibrationRun, proposal: Proposal) -> dict[str, Any]:
    before, after = proposal.before[GROUP], proposal.after[GROUP]
    is_applied, count = calibration_runs.is_applied(run, proposal), after.answerable + after.unanswerable
    return {
        "rows": [
            {
                "label": OUTCOME_LABELS[name],
                "count": total,
                "hits_before": getattr(before, name),
                "hits": hits,
                "gain": (hits - getattr(before, name)) * (-1 if name == "wrong" else 1),
            }
            for name, (hits, total) in after.shares().items()
        ],
        "count": count,
        "left_out": run.question_count - count,
        "gain": proposal.gain,
        "is_applied": is_applied,
        "was_calibrated": proposal.present != shipped_weights(),
        "obstacle": "" if is_applied else calibration_runs.obstacle_to_applying(run, proposal),
    }
