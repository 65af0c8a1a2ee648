"""Tells when two blocks answer for different cases, such as two countries, which the question leaves open."""

import re

from chat.quoting.blocks import Block
from knowledge.text.blocks import Kind, MarkKind
from knowledge.text.quantities import quantities_in
from knowledge.text.terms import terms_of

MIN_SHARED_WORDING = 0.5  # Of the longer block's terms; half of that under the same heading.
STEM_LETTERS = 5  # "Canadian" names the case "Canada".
_NEGATION = re.compile(r"\b(?:not|never|cannot)\b|n['’]t\b")


def is_other_case(block: Block, other: Block, question: str) -> bool:
    """Return whether the blocks say different things in much the same words, under headings that the question lacks."""
    ours, theirs = set(terms_of(block.text)), set(terms_of(other.text))
    here, there = _stems(block.passage.place), _stems(other.passage.place)
    if _facts(block) == _facts(other) or not (here - there and there - here) or (here ^ there) & _stems(question):
        return False
    headings = block.passage.headings[-1:]
    has_same_heading = bool(headings) and headings == other.passage.headings[-1:]
    is_neighbour = block.passage.extraction_id == other.passage.extraction_id
    least = MIN_SHARED_WORDING / 2 if has_same_heading else MIN_SHARED_WORDING
    return (has_same_heading or is_neighbour or bool(here & there)) and len(ours & theirs) >= least * max(
        len(ours), len(theirs)
    )


def _facts(block: Block) -> set[object]:
    """Return what must differ for two cases to be worth showing: figures, code and negation."""
    surroundings = block.surroundings
    code = [span for span in block.body if span.kind == Kind.CODE]
    return {
        *((each.value, each.unit) for each in quantities_in(block.text)),
        *map(surroundings.text_of, code),
        *(surroundings.text_between(mark.start, mark.end) for mark in block.marks(MarkKind.CODE)),
        bool(_NEGATION.search(block.text)),
    }


def _stems(text: str) -> set[str]:
    return {term[:STEM_LETTERS] for term in terms_of(text)}
