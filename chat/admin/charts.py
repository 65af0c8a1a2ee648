"""The shapes of the console's charts, which templates draw as SVG."""

from collections.abc import Sequence
from typing import Any

from chat.evaluation.metrics import LABELS
from chat.models import EvalRun
from chat.reviewing.accuracy import Accuracy

LEFT, WIDTH, TOP, HEIGHT = 24, 206, 6, 64


def metric_charts(runs: Sequence[EvalRun]) -> list[dict[str, Any]]:
    """Return each metric's label, points and latest value. `runs` are oldest first."""
    charts = []
    for name, label in LABELS.items():
        scored = [run for run in runs if name in run.figures]
        points = [
            {
                "run": run,
                "value": run.figures[name],
                "x": round(LEFT + WIDTH * (index / (len(scored) - 1) if len(scored) > 1 else 1)),
                "y": round(TOP + HEIGHT * (1 - run.figures[name])),
            }
            for index, run in enumerate(scored)
        ]
        if points:
            charts.append({"label": label, "points": points, "latest": points[-1]["value"]})
    return charts


def accuracy_bar(accuracy: Accuracy) -> list[tuple[str, str, str]]:
    """Return the kind, top and height of each part of a bar that is 100 high, from the bottom up."""
    parts, top = [], 100.0
    for kind in ("right", "partly", "wrong"):
        if count := getattr(accuracy, kind):
            top -= (height := 100 * count / accuracy.total)
            parts.append((kind, f"{top:.1f}", f"{height:.1f}"))
    return parts
