"""Joins a parser's blocks into the one text that all offsets refer to."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple
from unicodedata import is_normalized

from knowledge.text.blocks import TABLE_KINDS, Block, Box, Kind, Mark, MarkKind, TableCell
from knowledge.text.cells.table import Row, fill_table, is_title
from knowledge.text.garbage import collection_paused
from knowledge.text.tables import CELL_SEPARATOR, Table
from ragsite.text import clean, clean_line, shorten

MAX_LABEL_LENGTH = 300
MAX_TARGET_LENGTH = 2000
MAX_TITLE_LINES = 4
_ITEM_NUMBER = re.compile(r"(?:[^\W\d]{3,} (?=\d))?[(\[]?(\w+(?:[.-]\w+)*)")  # Also in "Step 1:".


class Span(NamedTuple):
    """A block's place in the whole text. Stored as a JSON array, so new fields go last."""

    kind: Kind
    start: int
    end: int
    level: int = 0
    cell_lengths: Sequence[int] = ()
    label: str = ""  # As the block's; for an item of a numbered list, its number; for a header row, its sheet.
    target: str = ""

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
    marks: list[Mark] = field(default_factory=list)
    positions: list[tuple[int, str]] = field(default_factory=list)  # (offset, position)
    tables: list[Table] = field(default_factory=list)


@collection_paused()
def lay_out(blocks: Iterable[Block]) -> Layout:
    layout, pieces, length = Layout(), [], 0
    previous: Kind | None = None
    rows: dict[int, Row] = {}  # By the index of the span.
    for block in blocks:
        label = shorten(block.label, MAX_LABEL_LENGTH) if block.label else ""
        if block.kind == Kind.PICTURE:
            layout.spans.append(Span(block.kind, length, length, block.level, (), label, _target(block.target)))
            continue
        cells = _cleaned(block.cells) if block.cells else []
        text = CELL_SEPARATOR.join(cells) if cells else _text_of(block)
        if not (any(cells) if cells else text.strip()):
            continue
        gap, previous = _gap(previous, block.kind), block.kind
        start = length + len(gap)
        length = start + len(text)
        pieces += [gap, text]
        if block.kind == Kind.ITEM and (number := _ITEM_NUMBER.match(text)):
            label = number[1]
        span = Span(block.kind, start, length, block.level, list(map(len, cells)), label)
        if cells:
            rows[len(layout.spans)] = Row(start, cells, block.cells)
        layout.spans.append(span)
        _add_marks(layout, block, span, text)
        _add_places(layout, block, start)
    layout.text = "".join(pieces)
    layout.tables = list(_tables(layout, rows)) if rows else []
    return layout


def page_at(page_starts: Sequence[Sequence[int]], offset: int) -> int | None:
    index = bisect_right(page_starts, offset, key=lambda entry: entry[0])
    return page_starts[index - 1][1] if index else None


def position_at(positions: Sequence[tuple[int, str]], offset: int) -> str:
    index = bisect_right(positions, offset, key=lambda entry: entry[0])
    return positions[index - 1][1] if index else ""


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
    if block.kind in (Kind.PARAGRAPH, Kind.WARNING, Kind.PROPERTIES):
        return "\n".join(filter(None, map(clean_line, clean(block.text).split("\n"))))
    return clean_line(block.text)


def _gap(previous: Kind | None, kind: Kind) -> str:
    """Return the separator between two blocks: a line break within a list or table, else an empty line."""
    if previous is None:
        return ""
    continues = (previous == kind == Kind.ITEM) or (previous in TABLE_KINDS and kind == Kind.ROW)
    return "\n" if continues else "\n\n"


def _tables(layout: Layout, rows: dict[int, Row]) -> Iterator[Table]:
    heading, above, index = "", list[str](), 0
    spans = [(span, rows.get(number)) for number, span in enumerate(layout.spans) if span.kind != Kind.PICTURE]
    while index < len(spans):
        (span, row), index = spans[index], index + 1
        if row is None:
            text = layout.text[span.start : span.end]
            heading = shorten(text, MAX_LABEL_LENGTH) if span.kind == Kind.HEADING else heading
            above = [*above[1 - MAX_TITLE_LINES :], text] if span.kind == Kind.PARAGRAPH else []
            continue
        header, body = (row, []) if span.kind == Kind.HEADER_ROW else (None, [row])
        while index < len(spans) and spans[index][0].kind == Kind.ROW and (following := spans[index][1]):
            body.append(following)
            index += 1
        title = " ".join(reversed(list(takewhile(is_title, reversed(above)))))
        name = shorten(title, MAX_LABEL_LENGTH) or heading
        table = Table(span.start, spans[index - 1][0].end, name, heading, span.label)
        # Any of these may state the table's currency and scale.
        fill_table(table, header, body, [title or (above[-1][-MAX_LABEL_LENGTH:] if above else ""), heading])
        above = []
        yield table


def _cleaned(cells: Sequence[TableCell]) -> list[str]:
    texts = [cell.text for cell in cells]
    row = f"|{'|'.join(texts)}|"  # Most rows need no cleaning, and one look at the whole is much quicker.
    is_clean = row.isprintable() and not ("  " in row or " |" in row or "| " in row) and is_normalized("NFC", row)
    return texts if is_clean else list(map(clean_line, texts))


def _add_places(layout: Layout, block: Block, start: int) -> None:
    if block.position:
        is_clean = block.position.isprintable() and len(block.position) <= MAX_LABEL_LENGTH
        layout.positions.append((start, block.position if is_clean else shorten(block.position, MAX_LABEL_LENGTH)))
    if block.page is None and not block.boxes:
        return
    boxes = [box._replace(start=start + box.start, end=start + box.end) for box in block.boxes]
    layout.boxes += boxes
    for offset, page in [(start, block.page), *((box.start, box.page) for box in boxes)]:
        if page is not None and (not layout.page_starts or layout.page_starts[-1][1] != page):
            layout.page_starts.append((offset, page))


def _add_marks(layout: Layout, block: Block, span: Span, text: str) -> None:
    if block.marks:
        layout.marks += _moved(block.marks, block.text, text, span.start)
    if any(cell.marks for cell in block.cells):
        for cell, (start, end) in zip(block.cells, span.cell_ranges(), strict=True):
            layout.marks += _moved(cell.marks, cell.text, text[start - span.start : end - span.start], start)


def _moved(marks: Sequence[Mark], raw: str, cleaned: str, offset: int) -> list[Mark]:
    """Move marks from a text to its cleaned form at `offset`, by counting the characters that are not spaces."""
    visible = [index for index, character in enumerate(cleaned) if not character.isspace()]
    counts, previous, count = {}, 0, 0
    for edge in sorted({edge for mark in marks for edge in (mark.start, mark.end)}):
        count += len("".join(clean(raw[previous:edge]).split()))
        counts[edge], previous = min(count, len(visible)), edge
    moved = []
    for mark in marks:
        first, last, target = counts[mark.start], counts[mark.end], _target(mark.target)
        start = offset + (visible[first] if first < len(visible) else len(cleaned))
        if mark.kind == MarkKind.ANCHOR and target:
            moved.append(Mark(mark.kind, start, start, target))
        elif first < last and (target or mark.kind == MarkKind.CODE):
            moved.append(Mark(mark.kind, start, offset + visible[last - 1] + 1, target))
    return sorted(moved, key=lambda mark: mark.start)


def _target(address: str) -> str:
    return clean_line(address) if 0 < len(address) <= MAX_TARGET_LENGTH else ""
