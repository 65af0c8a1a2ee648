"""Joins the scores of the stages. Weighted scores rank better here than reciprocal ranks do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

WORST_FIRST_STAGE = -1.5  # Standard deviations. A passage that came in by its document's name has no score there.


def fuse(
    by_vector: Mapping[int, float],
    by_keyword: Mapping[int, float],
    by_document: Mapping[int, float],
    vector_weight: float,
    document_weight: float,
) -> dict[int, float]:
    """Best first. Each list is scaled to 0…1; a chunk missing from one counts as its worst."""
    fused = dict.fromkeys([*by_vector, *by_keyword], 0.0)
    for scores, floor, weight in [
        (by_vector, min(by_vector.values(), default=0.0), vector_weight),
        (by_keyword, 0.0, 1 - vector_weight),
        (by_document, 0.0, document_weight if by_keyword else 0),
    ]:
        spread = max(scores.values(), default=floor) - floor
        for key, score in scores.items():
            fused[key] += weight * ((score - floor) / spread if spread > 0 else 1.0)
    return dict(sorted(fused.items(), key=lambda item: (-item[1], item[0])))


@dataclass(frozen=True)
class Blend:
    """The reranker and the first stage err differently, so the sum of their standard scores beats either."""

    fused: tuple[float, float]  # Mean and deviation.
    reranked: tuple[float, float]
    rerank_weight: float

    @classmethod
    def of(cls, fused: Sequence[float], reranked: Sequence[float], rerank_weight: float) -> "Blend":
        first, second = (
            (fmean(scores), pstdev(scores) or 1.0) if scores else (0.0, 1.0) for scores in (fused, reranked)
        )
        return cls(first, second, rerank_weight)

    def __call__(self, fused: float, logit: float | None) -> float:
        first = (fused - self.fused[0]) / self.fused[1]
        if logit is None:
            return first
        return max(first, WORST_FIRST_STAGE) + self.rerank_weight * (logit - self.reranked[0]) / self.reranked[1]
