"""Joins a parser's blocks into the one text that all offsets refer to."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from ragsite.text import clean, clean_line

CELL_SEPARATOR = " | "


class Kind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"  # Of a list. Its text starts with its bullet or number.
    HEADER_ROW = "header"  # Opens a table.
    ROW = "row"
    CODE = "code"


TABLE_KINDS = (Kind.HEADER_ROW, Kind.ROW)


class Box(NamedTuple):
    """Where a line of text stands on a PDF page, in the page's own coordinates."""

    start: int
    end: int
    page: int
    left: float
    bottom: float
    right: float
    top: float


@dataclass
class Block:
    """What a parser yields. A row has cells in place of text; boxes count from the block's start."""

    kind: Kind
    text: str = ""
    level: int = 0
    page: int | None = None
    cells: Sequence[str] = ()
    boxes: list[Box] = field(default_factory=list)


class Span(NamedTuple):
    """A block's place in the whole text. Stored as a JSON array, so new fields go last."""

    kind: Kind
    start: int
    end: int
    level: int = 0
    cell_lengths: Sequence[int] = ()

    def cell_ranges(self) -> list[tuple[int, int]]:
        ranges, start = [], self.start
        for length in self.cell_lengths:
            ranges.append((start, start + length))
            start += length + len(CELL_SEPARATOR)
        return ranges


@dataclass
class Layout:
    text: str = ""
    spans: list[Span] = field(default_factory=list)
    page_starts: list[tuple[int, int]] = field(default_factory=list)  # (offset, page)
    boxes: list[Box] = field(default_factory=list)


def lay_out(blocks: Iterable[Block]) -> Layout:
    layout, pieces, length = Layout(), [], 0
    for block in blocks:
        cells = [clean_line(cell) for cell in block.cells]
        text = CELL_SEPARATOR.join(cells) if cells else _text_of(block)
        if not (any(cells) if cells else text.strip()):
            continue
        gap = _gap(layout.spans[-1].kind, block.kind) if layout.spans else ""
        start = length + len(gap)
        length = start + len(text)
        pieces += [gap, text]
        layout.spans.append(Span(block.kind, start, length, block.level, [len(cell) for cell in cells]))
        boxes = [box._replace(start=start + box.start, end=start + box.end) for box in block.boxes]
        layout.boxes += boxes
        for offset, page in [(start, block.page), *((box.start, box.page) for box in boxes)]:
            if page is not None and (not layout.page_starts or layout.page_starts[-1][1] != page):
                layout.page_starts.append((offset, page))
    layout.text = "".join(pieces)
    return layout


def page_at(page_starts: Sequence[Sequence[int]], offset: int) -> int | None:
    index = bisect_right(page_starts, offset, key=lambda entry: entry[0])
    return page_starts[index - 1][1] if index else None


def with_questions_as_headings(layout: Layout) -> Layout:
    """Make a heading of each question that opens a paragraph, since FAQs seldom mark them as such."""
    spans = []
    for span in layout.spans:
        first_line = layout.text[span.start : span.end].partition("\n")[0]
        if span.kind != Kind.PARAGRAPH or len(first_line) > 200 or not first_line.endswith(("?", "？")):
            spans.append(span)
            continue
        end = span.start + len(first_line)
        spans += [Span(Kind.HEADING, span.start, end, level=99), *[span._replace(start=end + 1)] * (end < span.end)]
    return replace(layout, spans=spans)


def _text_of(block: Block) -> str:
    if block.kind == Kind.CODE:
        return clean(block.text).strip("\n").rstrip()
    if block.kind == Kind.PARAGRAPH:
        return "\n".join(filter(None, map(clean_line, clean(block.text).split("\n"))))
    return clean_line(block.text)


def _gap(previous: Kind, kind: Kind) -> str:
    """Return the separator between two blocks: a line break within a list or table, else an empty line."""
    continues = (previous == kind == Kind.ITEM) or (previous in TABLE_KINDS and kind == Kind.ROW)
    return "\n" if continues else "\n\n"
