"""Spares the reranker the candidates that both the first stage and a tiny model rank low."""

from collections.abc import Sequence
from statistics import fmean

from knowledge.index.embedding_models import first_pass_reranker_for
from knowledge.retrieval.fusion import Blend
from knowledge.retrieval.options import Options
from ragsite.inference.embedders import rerank


def cascade_logits(
    reranker: str, query: str, passages: Sequence[str], fused: Sequence[float], options: Options
) -> list[float]:
    """The reranker's logits for the likeliest passages, and estimates of them for the rest."""
    rough = rerank(first_pass_reranker_for(reranker), query, passages)
    blend = Blend.of(fused, rough, options.rerank_weight)
    chosen = sorted(range(len(passages)), key=lambda index: -blend(fused[index], rough[index]))[
        : options.cascade_candidates
    ]
    exact = dict(zip(chosen, rerank(reranker, query, [passages[index] for index in chosen]), strict=True))
    offset = fmean(logit - rough[index] for index, logit in exact.items())
    return [exact.get(index, logit + offset) for index, logit in enumerate(rough)]
