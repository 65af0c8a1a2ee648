"""Score fusion. A weighted sum of normalized scores ranks better here than reciprocal rank fusion does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

LOOKUP_WEIGHT = 0.2  # Its scores are not scaled, so that a weak match stays weak.
MIN_FIRST_STAGE_Z = -1.5  # A passage that came in by a title mention has no first-stage score.


def fuse(
    by_vector: Mapping[int, float],
    by_keyword: Mapping[int, float],
    by_document: Mapping[int, float],
    by_lookup: Mapping[int, float],
    vector_weight: float,
    document_weight: float,
) -> dict[int, float]:
    """Return fused scores, best first. Each list is scaled to 0…1; a chunk missing from one counts as its worst."""
    fused = dict.fromkeys([*by_vector, *by_keyword], 0.0)
    for scores, floor, weight in [
        (by_vector, min(by_vector.values(), default=0.0), vector_weight),
        (by_keyword, 0.0, 1 - vector_weight),
        (by_document, 0.0, document_weight if by_keyword else 0),
    ]:
        spread = max(scores.values(), default=floor) - floor
        for key, score in scores.items():
            fused[key] += weight * ((score - floor) / spread if spread > 0 else 1.0)
    for key in fused.keys() & by_lookup.keys():
        fused[key] += LOOKUP_WEIGHT * by_lookup[key]
    return dict(sorted(fused.items(), key=lambda item: (-item[1], item[0])))


@dataclass(frozen=True)
class Blend:
    """Adds the z-scores of the first stage and the reranker. They err differently, so the sum beats either."""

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
        return max(first, MIN_FIRST_STAGE_Z) + self.rerank_weight * (logit - self.reranked[0]) / self.reranked[1]
