"""Which of the passages found are worth giving to a writer."""

from collections.abc import Sequence

from knowledge.retrieval.passages import Passage

FEWEST_SOURCES = 3
MOST_SOURCES = 5
MOST_DEEP_SOURCES = 8
CLOSE_TO_BEST = 2.5  # In the final score's standard deviations.
# Below both of these, a passage is about something else. The writer judges the rest.
UNRELATED_RERANK = -8.0
UNRELATED_SIMILARITY = 0.35


def choose_sources(passages: Sequence[Passage], leading: int = 0) -> list[Passage]:
    """`leading` is how many a deep search needs to cover its parts."""
    close = sum(passage.scores.final >= passages[0].scores.final - CLOSE_TO_BEST for passage in passages)
    return list(passages[: max(min(max(close, FEWEST_SOURCES), MOST_SOURCES), leading)])


def has_evidence(sources: Sequence[Passage]) -> bool:
    return any(
        (scores.rerank is not None and scores.rerank > UNRELATED_RERANK)
        or (scores.vector is not None and scores.vector > UNRELATED_SIMILARITY)
        for scores in (source.scores for source in sources)
    )
