"""The weights that turn a block's signals into the chance that it holds the answer, and the threshold for refusing."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from django.conf import settings

from chat.models import Calibration
from knowledge.index.embedding_models import active_space, local_rerankers
from knowledge.model_servers import Purpose, server_for
from ragsite.inference.presets import PRESETS

SHIPPED = Path(__file__).with_name("fitted")
# Log-odds: a chance of 0.29. The regression is cautious there: about half of the blocks just above it are right.
THRESHOLD = -0.9
# How far helpfulness moves the threshold at most, in log-odds. Even a plain answer seldom has more than 2.5.
MAX_RISE, MAX_FALL = 2.5, 4.0


@dataclass(frozen=True)
class Regression:
    """A logistic regression. A signal that a block lacks counts as 0."""

    bias: float
    weights: Mapping[str, float]

    def log_odds(self, signals: Mapping[str, float]) -> float:
        return self.bias + sum(weight * signals.get(name, 0.0) for name, weight in self.weights.items())


PRIOR_ALONE = Regression(0.0, {"prior": 1.0, "stated": 0.0})


@dataclass(frozen=True)
class Weights:
    unjudged: Regression  # Makes the shortlist, and decides where the judge cannot read the text.
    judged: Regression
    consulted: Regression = PRIOR_ALONE  # Adds a language model's opinion to the odds by the other two.

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Weights":
        return cls(**{name: Regression(**each) for name, each in data.items()})

    def zeroed(self) -> "Weights":
        """Return weights for the same signals that know nothing."""
        return Weights(*(Regression(0.0, dict.fromkeys(each.weights, 0.0)) for each in (self.unjudged, self.judged)))


def threshold_at(helpfulness: float, default: float = THRESHOLD) -> float:
    """Return the log-odds that the best block needs, or else the question is refused."""
    caution = 1 - 2 * helpfulness
    return default + caution * (MAX_RISE if caution > 0 else MAX_FALL)


def models_in_use() -> dict[str, str]:
    """Return the models that the signals come from. Weights that were fitted to others do not apply."""
    space, server = active_space(), server_for(Purpose.RERANKER)
    reranker = (server.model or server.host) if server else local_rerankers(space)[0].name
    return {"embedder": space.model, "reranker": reranker, "judge": settings.JUDGE_MODEL}


def weights_in_use() -> Weights:
    """Return this site's latest calibration for its models, or else the weights that come with Ragsite."""
    own = (
        Calibration.objects.filter(models_used=models_in_use()).order_by("pk").values_list("weights", flat=True).last()
    )
    return replace(shipped_weights(), **{name: Regression(**each) for name, each in (own or {}).items()})


def shipped_weights() -> Weights:
    """Return those of the preset whose reranker is in use, or else the English ones."""
    reranker = local_rerankers(active_space())[0].name
    return _read(next((name for name, preset in PRESETS.items() if preset.reranker == reranker), "english"))


@functools.cache
def _read(preset: str) -> Weights:
    return Weights.of(json.loads((SHIPPED / f"{preset}.json").read_text()))
