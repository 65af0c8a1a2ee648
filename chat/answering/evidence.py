"""Which of the passages found are worth giving to a writer."""

from collections.abc import Sequence

from chat.writers.excerpts import Excerpt, excerpts_of, in_context, relevances_of
from chat.writers.protocol import WriterInput
from knowledge.retrieval.passages import Passage

FEWEST_SOURCES = 3
MOST_SOURCES = 6
MOST_DEEP_SOURCES = 8
CLOSE_TO_BEST = 2.5  # In the final score's standard deviations.
# Below both of these, a passage is about something else. The writer judges the rest.
UNRELATED_RERANK = -8.0
UNRELATED_SIMILARITY = 0.35
RERANK_RANGE, SIMILARITY_RANGE = 10.0, 0.3  # How far the two move, from helpful to cautious.


def choose_sources(passages: Sequence[Passage], leading: int = 0) -> list[Passage]:
    """`leading` is how many a deep search needs to cover its parts."""
    close = sum(passage.scores.final >= passages[0].scores.final - CLOSE_TO_BEST for passage in passages)
    return list(passages[: max(min(max(close, FEWEST_SOURCES), MOST_SOURCES), leading)])


def has_evidence(sources: Sequence[Passage], helpfulness: float = 0.5) -> bool:
    caution = 0.5 - helpfulness
    return any(
        (scores.rerank is not None and scores.rerank > UNRELATED_RERANK + RERANK_RANGE * caution)
        or (scores.vector is not None and scores.vector > UNRELATED_SIMILARITY + SIMILARITY_RANGE * caution)
        for scores in (source.scores for source in sources)
    )


def closest_excerpt(writer_input: WriterInput) -> Excerpt | None:
    """What to show, as no more than that, when a match is too weak to answer from."""
    if not has_evidence(writer_input.found[:1]):
        return None
    excerpts = excerpts_of(writer_input.whole, writer_input.found[0])
    ranked = zip(relevances_of(writer_input.query, excerpts), excerpts, strict=True)
    return in_context(max(ranked, key=lambda pair: pair[0])[1]) if excerpts else None
