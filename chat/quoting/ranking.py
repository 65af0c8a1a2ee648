"""Ranks blocks by the chance that each holds the answer. The judge is slow, so it stops when more would not help."""

from collections.abc import Callable, Sequence

from chat.quoting.signals import Candidate, ask_again, ask_judge, can_be_judged
from chat.quoting.weights import Regression, Weights
from ragsite.inference.judge import AT_ONCE

SHORTLIST = 4
MAX_OVERLAP = 0.6  # With a better block of the shortlist.
# The most log-odds that the judge is expected to add to a block's cheap ones, to tell whether it could still win.
LIKELY_GAIN = 1.5
HOPELESS_DEFICIT = 2.0  # By its cheap log-odds, below the threshold. Only the best block is judged nonetheless.
# A best block needs no second opinion if it leads the next and the threshold by this much, or trails it by so much.
CLEAR_LEAD, CLEAR_DEFICIT = 0.6, 1.0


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
    question: str, candidates: Sequence[Candidate], weights: Weights, threshold: float, on_tick: Callable[[], None]
) -> list[Candidate]:
    """Return the candidates that were weighed, best first."""
    waiting, judged = shortlist(candidates, weights), list[Candidate]()
    if not can_be_judged(question, waiting):
        return waiting
    waiting[1:] = [each for each in waiting[1:] if each.log_odds > threshold - HOPELESS_DEFICIT]
    while waiting:
        on_tick()
        judged += judge_all(question, waiting[:AT_ONCE], weights.judged)
        bar = max(threshold, *(each.log_odds for each in judged))
        waiting = [each for each in waiting[AT_ONCE:] if each.log_odds + LIKELY_GAIN > bar]
    best, *others = (each.log_odds for each in best_first(judged))
    if threshold - CLEAR_DEFICIT < best < max([threshold, *others]) + CLEAR_LEAD:
        on_tick()
        ask_again(question, [each for each in best_first(judged)[:AT_ONCE] if each.log_odds > best - CLEAR_DEFICIT])
    return best_first(judge_all(question, judged, weights.judged))


def judge_thoroughly(question: str, candidates: Sequence[Candidate], weights: Weights) -> list[Candidate]:
    """Return the shortlist, best first, with every signal that `rank` might gather if it did not stop early."""
    if can_be_judged(question, likeliest := shortlist(candidates, weights)):
        ask_again(question, best_first(judge_all(question, likeliest, weights.judged))[:AT_ONCE])
        judge_all(question, likeliest, weights.judged)
    return best_first(likeliest)


def judge_all(question: str, candidates: Sequence[Candidate], regression: Regression) -> Sequence[Candidate]:
    ask_judge(question, [each for each in candidates if not each.is_judged])
    for each in candidates:
        each.log_odds = regression.log_odds(each.signals)
    return candidates


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.log_odds)
