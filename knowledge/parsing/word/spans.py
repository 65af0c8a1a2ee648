"""Joins the pieces of a paragraph's text, which Word splits into runs wherever it was edited."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge.parsing.inline import REDACTED, TICKED, UNTICKED, InlineText, subscript, superscript
from knowledge.parsing.office.paragraphs import is_numbered_bookmark
from knowledge.parsing.word.formatting import Shift

MAX_SCRIPT_LENGTH = 4  # Where only its position marks it as one.
_TICK_BOX = re.compile(rf"([{TICKED}{UNTICKED}])(?=\w)")
_WORD_END = re.compile(r"[\w.,;:!?%)\]]")
_WORDS = re.compile(r"[^\W\d_]{4}")  # Raised after a space, they cannot be taken for part of another.


class Span(NamedTuple):
    text: str
    link: str = ""
    shift: Shift | None = None
    is_code: bool = False
    is_covered: bool = False
    anchor: str = ""
    is_gap: bool = False  # Words were left out here.
    is_hidden: bool = False  # Those words are hidden, and not struck out.


def without_traces(spans: list[Span]) -> list[Span]:
    """Take out the links of words that cannot be seen, and the paragraph's bookmarks. Both may repeat those words."""
    links = {span.link for span in spans if span.is_covered or span.is_hidden}
    if not links:
        return spans
    return [
        span._replace(link=span.link * (span.link not in links), anchor=span.anchor * is_numbered_bookmark(span.anchor))
        for span in spans
    ]


def joined(spans: Sequence[Span]) -> InlineText:
    inline, last, is_after_gap = InlineText(), "", False
    # A paragraph that is raised as a whole is small print.
    has_baseline = any(span.text.strip() and not span.shift for span in spans)
    for span, group in groupby(_with_covered_spaces(spans), key=lambda span: span._replace(text="")):
        text = _TICK_BOX.sub(r"\1 ", "".join(each.text for each in group))
        if span.anchor:
            inline.add_anchor(span.anchor)
        is_after_gap |= span.is_gap
        if not text:
            continue
        if span.is_covered:
            text = " " * text[0].isspace() + REDACTED + " " * text[-1].isspace()
        elif span.shift and has_baseline and _is_script(text, span.shift, is_attached=bool(last.strip())):
            text = superscript(text) if span.shift in (Shift.SUPERSCRIPT, Shift.RAISED) else subscript(text)
        if text[0].isalnum() and (last in (TICKED, UNTICKED) or (is_after_gap and _WORD_END.match(last))):
            inline.add(" ")
        inline.add(text, span.link, span.is_code)
        last, is_after_gap = text[-1], False
    return inline


def _with_covered_spaces(spans: Sequence[Span]) -> Iterator[Span]:
    """Count a space between covered words as covered, so that one mark stands for them all."""
    for before, span, after in zip([Span(""), *spans], spans, [*spans[1:], Span("")], strict=False):
        is_between = span.text.isspace() and before.is_covered and after.is_covered
        yield Span(span.text, is_covered=True) if is_between else span


def _is_script(text: str, shift: Shift, is_attached: bool) -> bool:
    if shift in (Shift.RAISED, Shift.LOWERED):
        return is_attached and not text[0].isspace() and len(text.strip()) <= MAX_SCRIPT_LENGTH
    return is_attached or not _WORDS.match(text)
