"""Carries the checker's verdicts through the Markdown parser, as characters that stand for their tags."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from chat.text.drafts import Check
from chat.text.spans import CODE_BLOCKS, MARKER, inline_spans_in, leaf_blocks_in, lines_of

_LINE_OPENING = re.compile(r"(?:[ \t>]|(?:[-*+]|\d{1,9}[.)]|#{1,6})(?=\s|\Z))*")
_DELIMITERS = re.compile(r"[*_~]{2,}")
_PUNCTUATION, _PRIVATE_USE = range(0x2E00, 0x2E2F), range(0xF0000, 0x10FFFE)  # Punctuation disturbs no emphasis.


class Placeholders(NamedTuple):
    unconfirmed_start: str
    unconfirmed_end: str
    confirmed: str


@dataclass(frozen=True)
class MarkedText:
    text: str
    placeholders: Placeholders
    code_verdicts: dict[int, bool]  # Whether a code block is confirmed, by its first line.


def with_placeholders(text: str, checks: Sequence[Check]) -> MarkedText:
    """Put placeholders around each checked sentence, where they change nothing of how the Markdown is read."""
    # They are characters that the text lacks, even as entities, so that no document or model can forge a verdict.
    taken = set(text + html.unescape(text))
    placeholders = Placeholders(*islice((c for c in map(chr, chain(_PUNCTUATION, _PRIVATE_USE)) if c not in taken), 3))
    if not checks:
        return MarkedText(text, placeholders, {})
    layout, insertions, code_verdicts = _Layout(text), [], dict[int, bool]()
    for check in sorted(checks, key=lambda check: check.start):
        for line, (start, end) in layout.code.items():
            if start < check.end and check.start < end:
                code_verdicts[line] = code_verdicts.get(line, True) and check.is_confirmed
        if (place := layout.text_between(check.start, check.end)) and check.is_confirmed:
            insertions.append((place[1], placeholders.confirmed))
        elif place:
            insertions += [(place[0], placeholders.unconfirmed_start), (place[1], placeholders.unconfirmed_end)]
    insertions.sort(key=lambda insertion: insertion[0])  # Stable, so that one sentence ends before the next starts.
    for position, placeholder in reversed(insertions):
        text = text[:position] + placeholder + text[position:]
    return MarkedText(text, placeholders, code_verdicts)


class _Layout:
    def __init__(self, text: str) -> None:
        self.code: dict[int, tuple[int, int]] = {}
        self.lines: list[tuple[int, int]] = []  # Of text, without their bullets and outer bars.
        self.unbroken = [found.span() for found in _DELIMITERS.finditer(text)]
        lines = lines_of(text)
        for token, first, last in leaf_blocks_in(text):
            start, end = lines[first][0], lines[last][1]
            if token.type in CODE_BLOCKS:
                self.code[first] = start, end
            else:
                self.lines += [_text_of_line(text, *line) for line in lines[first : last + 1]]
                self.unbroken += [(span.start, span.end) for span in inline_spans_in(text, start, end)]

    def text_between(self, start: int, end: int) -> tuple[int, int] | None:
        """Return the range from its first to its last text, widened to whole links and inline code."""
        lines = [(max(left, start), min(right, end)) for left, right in self.lines]
        if not (lines := [(left, right) for left, right in lines if left < right]):
            return None
        start, end = lines[0][0], lines[-1][1]
        return (
            min((left for left, right in self.unbroken if left < start < right), default=start),
            max((right for left, right in self.unbroken if left < end < right), default=end),
        )


def _text_of_line(text: str, start: int, end: int) -> tuple[int, int]:
    opening = _LINE_OPENING.match(text, start, end)
    assert opening  # Every part of it is optional.
    line = text[opening.end() : end]
    if not MARKER.sub("", line).strip():  # As after a code block.
        return end, end
    return end - len(line.lstrip("| ")), opening.end() + len(line.rstrip("| "))
