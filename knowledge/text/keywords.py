"""The terms by which search matches texts: those of `terms_of`, and further ones for identifiers and other scripts.

The further ones are only ever added, so a passage that was indexed without them is found as it always was.
"""

from knowledge.text import scripts
from knowledge.text.identifiers import identifiers_in, parts_of, whole_term
from knowledge.text.terms import terms_of

PART_WEIGHT = 0.5  # In a query, of a piece of a word.


def further_terms(text: str) -> list[str]:
    """Return the terms that `terms_of` does not give, with repeats."""
    wholes, pieces = _wholes_and_pieces(text)
    return wholes + pieces


def weighted_keywords(text: str) -> dict[str, float]:
    """Return a query's terms with their weights. Wholes come first, since a long query is cut short."""
    wholes, pieces = _wholes_and_pieces(text)
    return dict.fromkeys([*wholes, *pieces], PART_WEIGHT) | dict.fromkeys([*wholes, *terms_of(text)], 1.0)


def _wholes_and_pieces(text: str) -> tuple[list[str], list[str]]:
    identifiers = identifiers_in(text)
    wholes = [*map(whole_term, identifiers), *scripts.words_in(text)]
    return wholes, parts_of(identifiers) + scripts.syllable_pairs_in(text)
