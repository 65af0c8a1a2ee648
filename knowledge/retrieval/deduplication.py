"""Near-duplicate removal, by the Jaccard similarity of the passages' words."""

import re
from collections.abc import Sequence

from knowledge.retrieval.passages import Passage
from knowledge.text.scripts import LETTERS

MIN_JACCARD = 0.9
_WORD = re.compile(rf"[\w{LETTERS}]+")  # With vowel signs, which are no letters to `\w`.


def deduplicate(passages: Sequence[Passage]) -> list[Passage]:
    """Keep the first of each set of near-duplicates. Two that differ in a figure or a "not" disagree, so both stay."""
    kept: list[tuple[Passage, set[str], list[str]]] = []
    for passage in passages:
        words = words_of(passage)
        facts = re.findall(r"[\d⁰¹²³⁴-⁹]+|\bnot?\b|\bnever\b|n['’]t\b", passage.body.casefold())
        if not any(
            facts == theirs and len(words & others) >= MIN_JACCARD * len(words | others) for _, others, theirs in kept
        ):
            kept.append((passage, words, facts))
    return [passage for passage, _, _ in kept]


def words_of(passage: Passage) -> set[str]:
    # A short text owes its meaning to its heading: "Yes, with a receipt."
    return set(_WORD.findall(" ".join([*passage.headings[-1:], passage.body]).casefold()))
