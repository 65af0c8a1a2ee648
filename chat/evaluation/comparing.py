"""Compares two runs on the questions that both have, and says what else sets them apart."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from django.utils.translation import gettext, ngettext

from chat.evaluation.metrics import LABELS, YES_OR_NO, gain, shortfall
from chat.models import EvalRun

Figures = Mapping[str, float]


class Pair(NamedTuple):
    """One question's result in a run and, if it is compared with one, in the other."""

    result_id: int
    figures: Figures
    other_id: int | None = None
    other_figures: Figures = {}


def paired_results(run: EvalRun, other: EvalRun | None) -> list[Pair]:
    """Return the pairs, worst or most changed first."""
    own: list[Any] = list(run.results.exclude(figures__isnull=True).values_list("pk", "case", "figures"))
    if other is None:
        return sorted((Pair(pk, figures) for pk, _, figures in own), key=lambda pair: -shortfall(pair.figures))
    rows: Any = other.results.exclude(figures__isnull=True).values_list("pk", "case", "figures")
    theirs = {case: (pk, figures) for pk, case, figures in rows}
    both = [Pair(pk, figures, *theirs[case]) for pk, case, figures in own if case and case in theirs]
    return sorted(both, key=lambda pair: -sum(abs(row["gain"] or 0) for row in metric_rows(LABELS, [pair])))


def metric_rows(labels: Mapping[str, object], pairs: Sequence[Pair]) -> list[dict[str, Any]]:
    """Return each metric's mean, now and before, with the number of questions and, where it counts them, of hits."""
    rows = []
    for name, label in labels.items():
        scored = [pair for pair in pairs if name in pair.figures]
        # Only over the questions that it applies to in both runs, so that the means are comparable.
        compared = [pair for pair in scored if name in pair.other_figures]
        if now := [pair.figures[name] for pair in compared or scored]:
            before = [pair.other_figures[name] for pair in compared]
            rows.append(
                {
                    "label": label,
                    "count": len(now),
                    "value": fmean(now),
                    "before": fmean(before) if before else None,
                    "hits": round(sum(now)) if name in YES_OR_NO else None,
                    "hits_before": round(sum(before)) if name in YES_OR_NO else None,
                    "gain": round(gain(name, fmean(before), fmean(now)), 3) if before else None,
                }
            )
    return rows


def caveats(run: EvalRun, other: EvalRun | None = None) -> list[str]:
    """Return what a reader of these runs' figures should know: different rights, and verified answers."""
    sentences = []
    if other and _had_other_rights(run, other):
        if run.user_id == other.user_id:  # More may be closed to them, or there may just be more documents.
            change = gettext("The runs may have had different rights.")
        else:
            change = gettext("The runs had different rights.")
        sentences.append(" ".join([change, _rights(other), _rights(run)]))
    for each in filter(None, (other, run)):
        if count := each.results.filter(is_verified=True).count():
            verified = ngettext(
                "In {run}, {count:,} question got a verified answer, so its scores are for the published text.",
                "In {run}, {count:,} questions got a verified answer, so their scores are for the published text.",
                count,
            )
            sentences.append(verified.format(run=each, count=count))
    return sentences


def _had_other_rights(run: EvalRun, other: EvalRun) -> bool:
    closed = {0 if each.user_id is None else each.closed_documents for each in (run, other)}
    return closed != {0} and (run.user_id != other.user_id or len(closed - {None}) > 1)


def _rights(run: EvalRun) -> str:
    if run.user is None:
        return gettext("{run} searched with full access.").format(run=run)
    if not run.closed_documents:
        return gettext("{run} searched as {user}.").format(run=run, user=run.user)
    message = ngettext(
        "{run} searched as {user}, who could not read {count:,} document.",
        "{run} searched as {user}, who could not read {count:,} documents.",
        run.closed_documents,
    )
    return message.format(run=run, user=run.user, count=run.closed_documents)
