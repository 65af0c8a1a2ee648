"""Tells when two blocks answer for different cases, such as two countries, which the question leaves open."""

from chat.quoting.blocks import Block
from knowledge.text.terms import terms_of

MIN_SHARED_WORDING = 0.5  # Of the longer block's terms; half of that under the same heading.
STEM_LETTERS = 5  # "Canadian" names the case "Canada".


def is_other_case(block: Block, other: Block, question: str) -> bool:
    """Return whether the blocks say different things in much the same words, under headings that the question lacks."""
    ours, theirs = set(terms_of(block.text)), set(terms_of(other.text))
    here, there = _stems(block.passage.place), _stems(other.passage.place)
    if ours == theirs or not (here - there and there - here) or (here ^ there) & _stems(question):
        return False
    headings = block.passage.headings[-1:]
    has_same_heading = bool(headings) and headings == other.passage.headings[-1:]
    is_neighbour = block.passage.extraction_id == other.passage.extraction_id
    least = MIN_SHARED_WORDING / 2 if has_same_heading else MIN_SHARED_WORDING
    return (has_same_heading or is_neighbour or bool(here & there)) and len(ours & theirs) >= least * max(
        len(ours), len(theirs)
    )


def _stems(text: str) -> set[str]:
    return {term[:STEM_LETTERS] for term in terms_of(text)}
