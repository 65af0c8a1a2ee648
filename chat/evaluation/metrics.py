"""The metrics' names, and their aggregation over a run."""

from collections.abc import Iterable, Mapping
from statistics import fmean, median

from django.utils.translation import gettext_lazy

RETRIEVAL_METRICS = {
    "recall@1": "Recall@1",
    "recall@5": "Recall@5",
    "recall@10": "Recall@10",
    "mrr": "MRR",
    "ndcg@10": "nDCG@10",
    "context_precision": gettext_lazy("Context precision"),
    "context_recall": gettext_lazy("Context recall"),
}
ANSWER_METRICS = {
    "leads_right": gettext_lazy("Opens with the answer"),
    "wrong_answers": gettext_lazy("Wrong answers"),
    "stance_right": gettext_lazy("Right yes or no"),
    "stance_wrong": gettext_lazy("Wrong yes or no"),
    "faithfulness": gettext_lazy("Faithfulness"),
    "answer_relevancy": gettext_lazy("Answer relevancy"),
    "correctness": gettext_lazy("Correctness"),
    "citation_precision": gettext_lazy("Citation precision"),
    "right_refusals": gettext_lazy("Right refusals"),
    "wrong_refusals": gettext_lazy("Wrong refusals"),
}
LABELS = RETRIEVAL_METRICS | ANSWER_METRICS
LOWER_IS_BETTER = {"wrong_answers", "stance_wrong", "wrong_refusals"}
# A question scores 0 or 1 on these, so their means are shares of the questions.
YES_OR_NO = LOWER_IS_BETTER | {"leads_right", "stance_right", "right_refusals"}
# What calibrating counts, as in `fitting.Tally`.
OUTCOME_LABELS = {
    "right": ANSWER_METRICS["leads_right"],
    "wrong": gettext_lazy("Opens with a wrong passage"),
    "refused": ANSWER_METRICS["right_refusals"],
}


def summarise(results: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Return each metric's mean over the questions that it applies to, and the median search time."""
    results = list(results)
    columns = {name: [result[name] for result in results if name in result] for name in [*LABELS, "search_ms"]}
    return {name: round((fmean if name in LABELS else median)(values), 4) for name, values in columns.items() if values}


def gain(name: str, before: float, after: float) -> float:
    return before - after if name in LOWER_IS_BETTER else after - before


def shortfall(figures: Mapping[str, float]) -> float:
    """Return the mean distance of one question's metrics from perfect."""
    gaps = [gain(name, figures[name], name not in LOWER_IS_BETTER) for name in LABELS if name in figures]
    return fmean(gaps) if gaps else 0
