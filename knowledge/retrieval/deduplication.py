"""Near-duplicate removal, by the Jaccard similarity of the passages' words."""

import re
from collections.abc import Sequence

from knowledge.retrieval.passages import Passage
from knowledge.text.polarity import count_negations
from knowledge.text.quantities import quantities_in
from knowledge.text.scripts import LETTERS
from knowledge.text.tokens import tokens_of

MIN_JACCARD = 0.9
_WORD = re.compile(rf"[\w{LETTERS}]+")  # With vowel signs, which are no letters to `\w`.
_DECISIVE = re.compile(
    r""".*\d.* | [-<>≤≥≠=±+%$€£¥] | not? | never | cannot | .+n't | before | after | more | less | fewer | above | below
    | m(?:in|ax)imum | must | may | only""",
    re.VERBOSE,
)


def deduplicate(passages: Sequence[Passage]) -> list[Passage]:
    """Keep the first of each set of near-duplicates. Two that differ in a figure or a "not" disagree, so both stay."""
    kept: list[tuple[Passage, set[str]]] = []
    for passage in passages:
        words = words_of(passage)
        if not any(_are_alike(words, theirs) and _agree(passage.body, other.body) for other, theirs in kept):
            kept.append((passage, words))
    return [passage for passage, _ in kept]


def words_of(passage: Passage) -> set[str]:
    # A short text owes its meaning to its heading: "Yes, with a receipt."
    return set(_WORD.findall(" ".join([*passage.headings[-1:], passage.body]).casefold()))


def _are_alike(one: set[str], other: set[str]) -> bool:
    if min(len(one), len(other)) < MIN_JACCARD * max(len(one), len(other)):  # Most pairs differ by size alone.
        return False
    shared = len(one & other)
    return shared >= MIN_JACCARD * (len(one) + len(other) - shared)


def _agree(one: str, other: str) -> bool:
    return one == other or _facts(one) == _facts(other)


def _facts(text: str) -> tuple[object, ...]:
    quantities = [(each.value, each.unit, each.bound) for each in quantities_in(text)]
    return quantities, count_negations(text), list(filter(_DECISIVE.fullmatch, tokens_of(text)))
