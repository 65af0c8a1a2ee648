"""Estimates where the words of a text frame stand. The files record only the frame, and the fonts are not at hand."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from knowledge.parsing.inline import is_monospaced
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.shapes import TextFrame
from knowledge.parsing.office.text import Paragraph, Run

MIN_BAR_HEIGHT, MAX_BAR_HEIGHT = 5, 100  # Points. A thinner black shape is a rule, and a taller one a panel.
MAX_BARS = 200  # On one paragraph. With more, all of it counts as covered.
LINE_HEIGHT = 1.2  # Ems, as are the widths, which are those of Arial.
_WIDTHS = {
    **dict.fromkeys("ijl'|", 0.22),
    **dict.fromkeys(" ftI.,:;!/[]", 0.28),
    **dict.fromkeys("r()-", 0.33),
    **dict.fromkeys("cksvxyzJ", 0.5),
    **dict.fromkeys("mMW%@", 0.87),
    **{"w": 0.72, "\t": 2.0},
}
_FONT_SCALES = {"calibri": 0.91, "carlito": 0.91, "times": 0.9, "aptos": 0.97, "verdana": 1.14, "dejavu": 1.14}
_WORD = re.compile(r"\s|[\u2e80-\uffef]|[^\s\u2e80-\uffef]+")


class Word(NamedTuple):
    run: Run
    area: Area


def word_areas(frame: TextFrame, area: Area) -> list[list[Word]]:
    """Return each paragraph's words and spaces, with their areas."""
    side, margin = frame.insets
    placed: list[list[Word]] = []
    depth = 0.0
    for paragraph in frame.paragraphs:
        left, room = area.left + side + paragraph.indent, area.width - 2 * side - paragraph.indent
        depth += paragraph.space_before if placed else 0
        placed.append([])
        for line in _lines(paragraph, room if frame.wraps else float("inf")):
            height = max((run.format.size for run, _ in line), default=18) * LINE_HEIGHT * paragraph.line_spacing
            x = left + (room - sum(width for _, width in line)) * paragraph.alignment
            for run, width in line:
                placed[-1].append(Word(run, Area(x, depth, x + width, depth + height)))
                x += width
            depth += height
    top = area.top + margin + (area.height - 2 * margin - depth) * frame.anchor
    return [
        [Word(run, box._replace(top=box.top + top, bottom=box.bottom + top)) for run, box in words] for words in placed
    ]


def under_bars(frame: TextFrame, area: Area, bars: Sequence[Area]) -> list[Paragraph]:
    """Return the frame's paragraphs, with the words that these black shapes cover marked as such."""
    return [
        replace(
            each,
            runs=[under_black(word.run) if any(_covers(bar, word) for bar in bars) else word.run for word in words],
        )
        for each, words in zip(frame.paragraphs, word_areas(frame, area), strict=True)
    ]


def under_own_bars(paragraph: Paragraph, column_width: float) -> list[Run]:
    """Return a paragraph's runs, with the words under the black shapes that are anchored to it marked as such."""
    if len(paragraph.bars) > MAX_BARS:
        return list(map(under_black, paragraph.runs))
    return under_bars(TextFrame([paragraph], insets=(0, 0)), Area(0, 0, column_width, 0), paragraph.bars)[0].runs


def under_black(run: Run) -> Run:
    return run._replace(format=run.format._replace(is_under_black=True))


def _covers(bar: Area, word: Word) -> bool:
    """Return whether the bar hides a good part of the word. Its place is an estimate, so all of it is not needed."""
    shared = min(bar.right, word.area.right) - max(bar.left, word.area.left)
    is_level = bar.top < (word.area.top + word.area.bottom) / 2 < bar.bottom
    return is_level and shared > min(0.4 * word.area.width, 1.5 * word.run.format.size)


def _lines(paragraph: Paragraph, room: float) -> list[list[tuple[Run, float]]]:
    lines: list[list[tuple[Run, float]]] = [[]]
    used = 0.0
    for run in paragraph.runs:
        for text in _WORD.findall(run.text) or [""]:
            width = _width(text, run.format.font) * run.format.size
            if used and used + width > room and not text.isspace():
                lines.append([])
                used = 0
            lines[-1].append((run._replace(text=text), width))
            used += width
            if text == "\n":
                lines.append([])
                used = 0
    return lines


def _width(text: str, font: str) -> float:
    if text >= "\u2e80":
        return len(text)
    if is_monospaced(font):
        return 0.6 * len(text)
    scale = _FONT_SCALES.get(font.partition(" ")[0].lower(), 1)
    return scale * sum(_WIDTHS.get(character, 0.69 if character.isupper() else 0.556) for character in text)
