"""Near-duplicate removal, by the Jaccard similarity of the passages' words."""

import re
from collections.abc import Sequence

from knowledge.retrieval.passages import Passage

MIN_JACCARD = 0.9


def deduplicate(passages: Sequence[Passage]) -> list[Passage]:
    """Keep the first of each set of near-duplicates. Two that differ in a figure or a "not" disagree, so both stay."""
    kept: list[tuple[Passage, set[str], list[str]]] = []
    for passage in passages:
        words = set(re.findall(r"\w+", passage.body.casefold()))
        facts = re.findall(r"\d+|\bnot?\b|\bnever\b|n['’]t\b", passage.body.casefold())
        # A short text owes its meaning to its heading: "Yes, with a receipt."
        words |= set(re.findall(r"\w+", " ".join(passage.headings[-1:]).casefold()))
        if not any(
            facts == theirs and len(words & others) >= MIN_JACCARD * len(words | others) for _, others, theirs in kept
        ):
            kept.append((passage, words, facts))
    return [passage for passage, _, _ in kept]
