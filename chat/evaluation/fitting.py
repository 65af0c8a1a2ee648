"""Fits the weights of quoted answers to labelled blocks, and scores weights on them. It runs no model."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy

from chat.quoting.weights import THRESHOLD, Regression, Weights

PULL = 3.0  # The L2 penalty on a standardised weight's distance from where it starts.
FOLDS = 5


@dataclass(frozen=True)
class LabelledBlock:
    signals: Mapping[str, float]
    is_right: bool
    is_judged: bool

    @property
    def is_consulted(self) -> bool:
        return "prior" in self.signals

    def prior(self, weights: Weights) -> float:
        """Return its log-odds without a language model."""
        return (weights.judged if self.is_judged else weights.unjudged).log_odds(self.signals)

    def under(self, weights: Weights) -> "LabelledBlock":
        """Return a consulted block with the prior that these weights give it."""
        return replace(self, signals={**self.signals, "prior": self.prior(weights)})


@dataclass(frozen=True)
class Example:
    """A question's candidates."""

    group: str  # Its question set.
    is_answerable: bool
    blocks: Sequence[LabelledBlock]

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Example":
        return cls(data["group"], data["is_answerable"], [LabelledBlock(**each) for each in data["blocks"]])

    @property
    def judged(self) -> list[LabelledBlock]:
        return [block for block in self.blocks if block.is_judged]


@dataclass(frozen=True)
class Tally:
    """The outcomes of a group of questions."""

    answerable: int
    right: int  # Of those, like the next.
    wrong: int
    unanswerable: int
    refused: int  # Of those.

    @property
    def score(self) -> int:
        """Right answers less wrong ones. Any answer to an unanswerable question is wrong."""
        return self.right - self.wrong - (self.unanswerable - self.refused)

    def shares(self) -> dict[str, tuple[int, int]]:
        """Return each outcome's count, with the number of questions that could have had it, if there are any."""
        shares = {
            "right": (self.right, self.answerable),
            "wrong": (self.wrong, self.answerable),
            "refused": (self.refused, self.unanswerable),
        }
        return {name: share for name, share in shares.items() if share[1]}


def fit(examples: Sequence[Example], start: Weights) -> Weights:
    """Return the weights that predict these labels best. A few labels move them only a little from `start`."""
    blocks = [block for each in examples for block in each.blocks]
    weights = Weights(_fit(blocks, start.unjudged), _fit([block for block in blocks if block.is_judged], start.judged))
    consulted = [block.under(weights) for block in blocks if block.is_consulted]
    return replace(weights, consulted=_fit(consulted, start.consulted))


def outcome(example: Example, weights: Weights, threshold: float) -> str:
    """Return what the first block would be: "right", "wrong" or "refused"."""
    consulted = [block.under(weights) for block in example.blocks if block.is_consulted]
    odds = [(weights.consulted.log_odds(block.signals), block.is_right) for block in consulted] or [
        (block.prior(weights), block.is_right) for block in example.judged or example.blocks
    ]
    best, is_right = max(odds, key=lambda pair: pair[0], default=(-math.inf, False))
    if best < threshold:
        return "refused"
    return "right" if is_right else "wrong"


def held_out_outcomes(examples: Sequence[Example], start: Weights, threshold: float = THRESHOLD) -> list[str]:
    """Return each outcome under weights that were fitted without its set or, if there is one set, its fifth of it."""
    has_groups = len({each.group for each in examples}) > 1
    folds = [each.group if has_groups else str(index % FOLDS) for index, each in enumerate(examples)]
    fits = {
        fold: fit([each for each, own in zip(examples, folds, strict=True) if own != fold], start)
        for fold in set(folds)
    }
    return [outcome(each, fits[fold], threshold) for each, fold in zip(examples, folds, strict=True)]


def tallies(examples: Sequence[Example], outcomes: Sequence[str]) -> dict[str, Tally]:
    """Count the outcomes of each group."""
    asked = Counter((each.group, each.is_answerable) for each in examples)
    got = Counter((each.group, each.is_answerable, result) for each, result in zip(examples, outcomes, strict=True))
    return {
        group: Tally(
            answerable=asked[group, True],
            right=got[group, True, "right"],
            wrong=got[group, True, "wrong"],
            unanswerable=asked[group, False],
            refused=got[group, False, "refused"],
        )
        for group, _ in asked
    }


def _fit(blocks: Sequence[LabelledBlock], start: Regression) -> Regression:
    from scipy.optimize import minimize  # Slow to import.
    from scipy.special import expit

    names = list(start.weights)
    if len({block.is_right for block in blocks}) < 2:
        return start
    values = numpy.array([[1.0, *(block.signals.get(name, 0.0) for name in names)] for block in blocks])
    labels, origin = (
        numpy.array([block.is_right for block in blocks]),
        numpy.array([start.bias, *start.weights.values()]),
    )
    # Centred and scaled, so that one penalty suits every signal.
    means, scales = values.mean(axis=0) * (numpy.arange(len(origin)) > 0), values.std(axis=0)
    scales[scales < 1e-6] = 1
    scaled, offsets = (values - means) / scales, values @ origin

    def loss(change: numpy.ndarray) -> tuple[float, numpy.ndarray]:
        logits = offsets + scaled @ change
        value = numpy.logaddexp(0, logits).sum() - logits[labels].sum() + PULL * change @ change / 2
        return value, scaled.T @ (expit(logits) - labels) + PULL * change

    change = minimize(loss, numpy.zeros(len(origin)), jac=True, method="L-BFGS-B").x / scales
    change[0] -= change @ means
    bias, *weights = (round(float(each), 4) for each in origin + change)
    return Regression(bias, dict(zip(names, weights, strict=True)))
