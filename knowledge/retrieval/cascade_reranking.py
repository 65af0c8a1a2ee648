"""Cascade reranking: a tiny first-pass model spares the reranker the candidates that rank low."""

from collections.abc import Sequence
from statistics import fmean

from knowledge.retrieval.fusion import Blend
from knowledge.retrieval.options import Options
from ragsite.inference.rerankers import Reranker, first_pass_for


def cascade_logits(
    reranker: Reranker, query: str, passages: Sequence[str], fused: Sequence[float], options: Options
) -> list[float]:
    """Return the reranker's logits for the likeliest passages, and the first pass's estimates for the rest.

    The choice also weighs each passage's first-stage score in `fused`, so a cascade is no `Reranker` itself.
    """
    first_pass = first_pass_for(reranker)
    if first_pass is None or len(passages) <= options.cascade_candidates:
        return reranker.score(query, passages)
    rough = first_pass.score(query, passages)
    blend = Blend.of(fused, rough, options.rerank_weight)
    ranked = sorted(range(len(passages)), key=lambda index: -blend(fused[index], rough[index]))
    chosen = ranked[: options.cascade_candidates]
    exact = dict(zip(chosen, reranker.score(query, [passages[index] for index in chosen]), strict=True))
    offset = fmean(logit - rough[index] for index, logit in exact.items())
    return [exact.get(index, logit + offset) for index, logit in enumerate(rough)]
