"""Whether evidence supports a claim, by entailment, term overlap and exact checks. It errs in both directions."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext, gettext_lazy

from chat.checking import facts
from knowledge.text.sentences import sentence_spans
from knowledge.text.terms import terms_of
from ragsite.inference.entailment import entailment_logit

MAX_PREMISE_CHARS = 500  # The model was trained on short premises, and does worse on a whole passage.
MIN_SUPPORT_SCORE = 0.5
# The support score is a logistic function with these weights, chosen on the claims that docs/benchmarks.md describes.
BIAS, ENTAILMENT_WEIGHT, OVERLAP_WEIGHT = 0.8, 0.4, 1.0
NOT_STATED = gettext_lazy("The sources do not seem to say this.")
_SOURCES = r"(?:the\ )?(?:provided\ |given\ )?(?:sources?|documents?|text|context|information)(?:\ provided|\ \d+)?"
_PREAMBLE = re.compile(
    rf"""^(?: (?:yes|no)[,.!] | (?:based\ on|according\ to)\ {_SOURCES}, | {_SOURCES}\ (?:states?|says?)\ that
    | (?:the\ )?answer(?:\ is:?|:) )\ +""",
    re.I | re.VERBOSE,
)


@dataclass(frozen=True)
class SupportResult:
    score: float  # From 0 to 1.
    reason: str = ""
    supporting: tuple[int, ...] = ()  # Indexes of the evidence's sentences.

    @property
    def is_supported(self) -> bool:
        return self.score >= MIN_SUPPORT_SCORE


def verify(claim: str, evidence: str) -> SupportResult:
    """Check each sentence of the claim against the evidence, and return the weakest result."""
    sentences = [evidence[start:end] for start, end in sentence_spans(evidence)]
    claim = _PREAMBLE.sub("", claim.strip())
    results = (check(claim[start:end], sentences) for start, end in sentence_spans(claim))
    return min(results, key=lambda result: result.score, default=SupportResult(0.0, str(NOT_STATED)))


def check(claim: str, sentences: Sequence[str], place: str = "") -> SupportResult:
    """Score how well the sentences support one claim. `place` is their title and headings, which count as evidence."""
    claim = _PREAMBLE.sub("", claim)
    for index, sentence in enumerate(sentences):
        if _words(claim) and _words(claim) == _words(sentence):
            return SupportResult(1.0, supporting=(index,))
    wanted = set(terms_of(claim))
    needed, chosen = _select_premise(wanted, sentences)
    if not chosen:
        return SupportResult(0.0, str(NOT_STATED))
    premise = " ".join([*([f"{place}."] if place else []), *(sentences[index] for index in sorted(chosen))])
    if reason := facts.mismatch(claim, premise):
        return SupportResult(0.0, reason)
    everything = " ".join([place, *sentences])
    if names := facts.unknown_names(claim, everything):
        return SupportResult(0.0, gettext("The source does not mention “{name}”.").format(name=names[0]))
    overlap = len(wanted.intersection(terms_of(everything))) / len(wanted)
    logit = BIAS + ENTAILMENT_WEIGHT * entailment_logit(premise, claim) + OVERLAP_WEIGHT * overlap
    score = round(1 / (1 + math.exp(-logit)), 3)
    if score < MIN_SUPPORT_SCORE:
        return SupportResult(score, str(NOT_STATED))
    return SupportResult(score, supporting=tuple(sorted(needed)))


def _select_premise(wanted: set[str], sentences: Sequence[str]) -> tuple[list[int], list[int]]:
    """Return the indexes of the sentences needed to cover the claim's terms, and of all that fit in the premise."""
    shared = {index: wanted.intersection(terms_of(sentence)) for index, sentence in enumerate(sentences)}
    shared = {index: terms for index, terms in shared.items() if terms}
    needed: list[int] = []
    chosen: list[int] = []
    left, length = set(wanted), 0
    while shared:
        best = max(shared, key=lambda index: len(shared[index] & left) + len(shared[index]) / 4)
        if chosen and length + len(sentences[best]) > MAX_PREMISE_CHARS:
            break
        new = shared.pop(best) & left
        if not chosen or len(new) > 1 or any(term.isdigit() for term in new):
            needed.append(best)
        chosen.append(best)
        left, length = left - new, length + len(sentences[best])
    return needed, chosen


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|[$€£¥%?<>]", text.casefold())
