"""Ranks blocks by the chance that each holds the answer. The judge is slow, so it stops as soon as more would not help."""

from collections.abc import Callable, Sequence

from chat.quoting.signals import Candidate, ask_again, ask_judge, can_be_judged
from chat.quoting.weights import Regression, Weights
from ragsite.inference.judge import AT_ONCE

SHORTLIST = 6
MAX_OVERLAP = 0.6  # With a better block of the shortlist.
# The judge's log-odds that a block is assumed to get, when asking whether it could still beat the best or the threshold.
HOPED_FOR = 2.0
CLEAR_LEAD = (
    1.5  # Log-odds above the threshold and the next block, or below the threshold, that need no second opinion.
)


def shortlist(candidates: Sequence[Candidate], weights: Weights) -> list[Candidate]:
    """Return the likeliest candidates by their cheap signals, best first."""
    for each in candidates:
        each.log_odds = weights.unjudged.log_odds(each.signals)
    chosen: list[Candidate] = []
    for each in best_first(candidates):
        if len(chosen) < SHORTLIST and all(each.block.overlap(other.block) < MAX_OVERLAP for other in chosen):
            chosen.append(each)
    return chosen


def rank(
    question: str, candidates: Sequence[Candidate], weights: Weights, helpfulness: float, on_tick: Callable[[], None]
) -> tuple[list[Candidate], float]:
    """Return the candidates that were weighed, best first, and the log-odds that the best needs to be an answer."""
    waiting = shortlist(candidates, weights)
    if not can_be_judged(question, waiting):
        return waiting, weights.unjudged.threshold_at(helpfulness)
    threshold, judged = weights.judged.threshold_at(helpfulness), list[Candidate]()
    while waiting:
        on_tick()
        judged += judge_all(question, waiting[:AT_ONCE], weights.judged)
        bar = max(threshold, *(each.log_odds for each in judged))
        waiting = [each for each in waiting[AT_ONCE:] if _hoped_for(each, weights.judged) > bar]
    best, *others = judged = best_first(judged)
    if (
        best.log_odds - threshold > -CLEAR_LEAD
        and best.log_odds - max([threshold, *(each.log_odds for each in others)]) < CLEAR_LEAD
    ):
        on_tick()
        ask_again(question, judged[:AT_ONCE])
    return best_first(judge_all(question, judged, weights.judged)), threshold


def judge_thoroughly(question: str, candidates: Sequence[Candidate], weights: Weights) -> None:
    """Gather every signal that `rank` might, without stopping early."""
    if can_be_judged(question, likeliest := shortlist(candidates, weights)):
        ask_again(question, best_first(judge_all(question, likeliest, weights.judged))[:AT_ONCE])


def judge_all(question: str, candidates: Sequence[Candidate], regression: Regression) -> Sequence[Candidate]:
    ask_judge(question, [each for each in candidates if not each.is_judged])
    for each in candidates:
        each.log_odds = regression.log_odds(each.signals)
    return candidates


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.log_odds)


def _hoped_for(candidate: Candidate, regression: Regression) -> float:
    return regression.log_odds(candidate.signals | {"holds_answer": HOPED_FOR})
