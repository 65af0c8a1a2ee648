"""The rules of calibrating, for the console and the command: how many labels it needs, and what it would change."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext

from chat.evaluation import fitting
from chat.evaluation.fitting import Example, Tally
from chat.quoting.weights import Weights, threshold_at, weights_in_use
from knowledge.retrieval.options import live_options
from ragsite.errors import UserError

MIN_QUESTIONS = 30
QUESTIONS_PER_UNANSWERABLE = 10  # Without such questions, a fit learns never to refuse.


@dataclass(frozen=True)
class LabelCounts:
    total: int
    unanswerable: int

    @classmethod
    def of(cls, are_answerable: Iterable[bool]) -> "LabelCounts":
        flags = list(are_answerable)
        return cls(len(flags), flags.count(False))

    @property
    def unanswerable_needed(self) -> int:
        return math.ceil(max(self.total, MIN_QUESTIONS) / QUESTIONS_PER_UNANSWERABLE)

    @property
    def are_enough(self) -> bool:
        return self.total >= MIN_QUESTIONS and self.unanswerable >= self.unanswerable_needed

    def require_enough(self) -> None:
        if self.total < MIN_QUESTIONS:
            message = gettext(
                "Only {count} questions have a short answer or evidence, or are marked unanswerable; "
                "calibrating needs {least}."
            )
            raise UserError(message.format(count=self.total, least=MIN_QUESTIONS))
        if not self.are_enough:
            message = gettext("Only {count} of {total} questions are marked unanswerable; calibrating needs a tenth.")
            raise UserError(message.format(count=self.unanswerable, total=self.total))


@dataclass(frozen=True)
class Proposal:
    """New weights, and how each group of questions fares before and after. No question is scored by its own fit."""

    present: Weights
    weights: Weights
    before: Mapping[str, Tally]
    after: Mapping[str, Tally]

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Proposal":
        before, after = ({group: Tally(**each) for group, each in data[name].items()} for name in ("before", "after"))
        return cls(Weights.of(data["present"]), Weights.of(data["weights"]), before, after)

    @property
    def gain(self) -> int:
        """The change in right answers less wrong ones. Weights that lose are not applied."""
        return sum(self.after[group].score - before.score for group, before in self.before.items())


def propose(examples: Sequence[Example], start: Weights) -> Proposal:
    """Fit weights from `start`, and compare them with those in use, at the live threshold for refusing."""
    LabelCounts.of(each.is_answerable for each in examples).require_enough()
    if not any(block.is_right for each in examples for block in each.blocks):
        raise UserError(gettext("No question's answer was found; check that the documents are loaded."))
    present, threshold = weights_in_use(), threshold_at(live_options().helpfulness)
    before = [fitting.outcome(each, present, threshold) for each in examples]
    after = fitting.held_out_outcomes(examples, start, threshold)
    return Proposal(
        present, fitting.fit(examples, start), fitting.tallies(examples, before), fitting.tallies(examples, after)
    )
