"""Estimates which words of a paragraph the black shapes that are anchored to it cover."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from knowledge.parsing.elements import TWIPS_PER_POINT, points
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.text import Format, Paragraph, Run
from knowledge.parsing.office.word_areas import MAX_BAR_HEIGHT, under_own_bars
from knowledge.parsing.word import shapes
from knowledge.parsing.word.document import Document
from knowledge.parsing.word.package import W
from knowledge.parsing.word.runs import RunReader
from knowledge.parsing.word.spans import Span
from knowledge.parsing.word.styles import Properties, properties_of, setting

_ALIGNMENTS = {"center": 0.5, "right": 1, "end": 1}


def spans_under_bars(runs: RunReader, properties: Properties, document: Document) -> list[Span]:
    """Return a paragraph's spans, with those that lie under a black shape marked as covered."""
    frames = [frame for drawing, _ in runs.inserts for frame in drawing if shapes.is_black_bar(frame, document.theme)]
    if not frames:
        return runs.spans
    section = properties_of(document.part.root.find(f"{W}body/{W}sectPr"))
    margin, right = (points(setting(section, "pgMar", side) or "1in", TWIPS_PER_POINT) for side in ("left", "right"))
    width = points(setting(section, "pgSz", "w") or "21cm", TWIPS_PER_POINT) - margin - right
    bars = [bar for frame in frames if (bar := _area(frame, margin, width))]
    text = "".join(span.text for span in runs.spans)
    style = Format(runs.opening_format.font, runs.opening_format.size) if runs.opening_format else Format()
    paragraph = Paragraph([Run(text, style)], bars=bars, alignment=_ALIGNMENTS.get(setting(properties, "jc"), 0))
    paragraph.indent = points(setting(properties, "ind", "left"), TWIPS_PER_POINT)
    flags = [word.format.is_under_black for word in under_own_bars(paragraph, width) for _ in word.text]
    if any(flags):
        document.omissions.note_covered()
    if not any(flags) or len(bars) < len(frames):
        document.omissions.warn_of_black_shape()
    return list(_split(runs.spans, iter(flags)))


def _area(frame: Any, margin: float, column_width: float) -> Area | None:
    """Return where a shape stands from the top left corner of its paragraph, or None if it is placed otherwise."""
    (across, left), (down, top) = shapes.position_of(frame)
    width, height = shapes.size_of(frame)
    if down not in ("paragraph", "line", "text") or height > MAX_BAR_HEIGHT:
        return None
    if across not in ("column", "margin", "text", "page"):
        left, width = 0, column_width
    left -= margin * (across == "page")
    return Area(left, top, left + width, top + height)


def _split(spans: Sequence[Span], flags: Iterator[bool]) -> Iterator[Span]:
    for span in spans:
        if not span.text:
            yield span
        pairs = zip(span.text, islice(flags, len(span.text)), strict=True)
        for is_covered, group in groupby(pairs, key=lambda pair: pair[1]):
            text = "".join(character for character, _ in group)
            yield Span(text, span.link, is_covered=True) if is_covered and text.strip() else span._replace(text=text)
