"""Joins the scores of the stages. Weighted scores rank better here than reciprocal ranks do."""

from collections.abc import Mapping, Sequence
from statistics import fmean, pstdev

VECTOR_WEIGHT = 0.65


def fuse(by_vector: Mapping[int, float], by_keyword: Mapping[int, float]) -> dict[int, float]:
    """Best first. Each list is scaled to 0…1; a chunk missing from one counts as its worst."""
    fused = dict.fromkeys([*by_vector, *by_keyword], 0.0)
    floors = (min(by_vector.values(), default=0.0), 0.0)
    for scores, floor, weight in zip((by_vector, by_keyword), floors, (VECTOR_WEIGHT, 1 - VECTOR_WEIGHT), strict=True):
        spread = max(scores.values(), default=floor) - floor
        for key, score in scores.items():
            fused[key] += weight * ((score - floor) / spread if spread > 0 else 1.0)
    return dict(sorted(fused.items(), key=lambda item: (-item[1], item[0])))


def blend(fused: Sequence[float], reranked: Sequence[float]) -> list[float]:
    """The reranker and the first stage err differently, so their sum beats either."""
    return [first + second for first, second in zip(_standardised(fused), _standardised(reranked), strict=True)]


def _standardised(scores: Sequence[float]) -> list[float]:
    mean, deviation = fmean(scores), pstdev(scores)
    return [(score - mean) / deviation if deviation else 0.0 for score in scores]
