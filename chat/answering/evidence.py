"""Chooses the passages for the writer, and refuses early when none is relevant."""

from collections.abc import Sequence

from chat.writers.excerpts import Excerpt, excerpts_of, expand_excerpt, rerank_scores
from chat.writers.protocol import WriterInput
from knowledge.retrieval.passages import Passage

MIN_SOURCES = 3
MAX_SOURCES = 6
MAX_DEEP_SOURCES = 8
MAX_SCORE_GAP = 2.5  # Below the best passage, in standard deviations of the final score.
# The first refusal rule: a passage below both is about something else. `chat.writers.answerability` has the second.
MIN_RERANK_LOGIT = -8.0
MIN_SIMILARITY = 0.35
RERANK_RANGE, SIMILARITY_RANGE = 10.0, 0.3  # How far the two move, from helpful to cautious.


def choose_sources(passages: Sequence[Passage], leading: int = 0) -> list[Passage]:
    """Return the passages that score near the best, and at least the `leading` ones that cover a deep search."""
    passages = [passage for passage in passages if not passage.is_sibling]
    close = sum(passage.scores.final >= passages[0].scores.final - MAX_SCORE_GAP for passage in passages)
    return list(passages[: max(min(max(close, MIN_SOURCES), MAX_SOURCES), leading)])


def has_evidence(sources: Sequence[Passage], helpfulness: float = 0.5) -> bool:
    """Return whether any source is relevant enough to ask the writer at all."""
    caution = 0.5 - helpfulness
    return any(
        (scores.rerank is not None and scores.rerank > MIN_RERANK_LOGIT + RERANK_RANGE * caution)
        or (scores.vector is not None and scores.vector > MIN_SIMILARITY + SIMILARITY_RANGE * caution)
        for scores in (source.scores for source in sources)
    )


def closest_excerpt(writer_input: WriterInput) -> Excerpt | None:
    """Return the best source's most relevant excerpt, to offer with a refusal, or None if that source is unrelated."""
    if not has_evidence(writer_input.retrieved[:1]):
        return None
    excerpts = excerpts_of(writer_input.whole_count, writer_input.retrieved[0])
    ranked = zip(rerank_scores(writer_input.query, excerpts), excerpts, strict=True)
    return expand_excerpt(max(ranked, key=lambda pair: pair[0])[1]) if excerpts else None
