"""Makes a typed table of rows that are laid out."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, count, zip_longest
from operator import is_
from string import ascii_uppercase, digits
from typing import NamedTuple

from knowledge.text.blocks import TableCell
from knowledge.text.cells.columns import ColumnReader, Conventions
from knowledge.text.cells.dates import has_date_shape
from knowledge.text.cells.measures import Labels, set_measures
from knowledge.text.cells.numbers import number_shape, shapes_of
from knowledge.text.cells.totals import total_rows
from knowledge.text.tables import CellType, Column, Table

MAX_TITLE_LENGTH, MAX_CAPTION_LENGTH = 120, 300
_NO_CELL = TableCell("")
_CAPTION = re.compile(r"Tab(?:le|elle|leau|la|\.) ?[A-Z]?\d[.\d]*(?:[:.]| [^a-z])")
_FIGURE = re.compile(r"[\W\d]*")


class Row(NamedTuple):
    start: int
    texts: Sequence[str]  # As laid out.
    cells: Sequence[TableCell]


def is_title(paragraph: str) -> bool:
    """Return whether a paragraph just above a table names it."""
    if _CAPTION.match(paragraph):
        return len(paragraph) <= MAX_CAPTION_LENGTH
    return len(paragraph) <= MAX_TITLE_LENGTH and not paragraph.endswith(".")


def fill_table(table: Table, header: Row | None, rows: Sequence[Row], captions: Sequence[str]) -> None:
    """Give a table its columns and rows."""
    if header and rows and _is_record(header, rows[0]):
        rows = [header, *rows]
        header = None
    texts = list(zip_longest(header.texts if header else (), *(row.texts for row in rows), fillvalue=""))
    cells = zip_longest([_NO_CELL] * len(texts), *(row.cells for row in rows), fillvalue=_NO_CELL)
    table.row_starts = [row.start for row in rows]
    table.sections = _section_rows(rows, len(texts))
    # Cells are not tied to columns where a row has more or fewer than the others.
    usual = Counter(len(row.texts) for row in rows).most_common(1)[0][0] if rows else 0
    skipped = {*table.sections, *(index for index, row in enumerate(rows) if len(row.texts) != usual)}
    readers = []
    for (heading, *body), (_, *own) in zip(texts, cells, strict=True):
        letter = next((cell.reference.rstrip(digits) for cell in own if cell.reference), "")
        repeats = [row for row in compress(count(1), map(is_, own, own[1:])) if body[row]]
        table.columns.append(Column(heading, letter=letter, lengths=list(map(len, body)), repeats=repeats))
        readers.append(ColumnReader(heading, body, [cell.value for cell in own], skipped))
    table.row_numbers = _row_numbers(rows, is_merged=any(column.repeats for column in table.columns))
    conventions = Conventions(
        {mark for reader in readers for mark in reader.conventions.marks},
        {order for reader in readers for order in reader.conventions.orders},
    )
    row_labels = [row.texts[0] or next(filter(None, row.texts), "") for row in rows]
    labels = Labels.of(captions, table, row_labels)
    for column, reader in zip(table.columns, readers, strict=True):
        column.values, measures = reader.read(conventions)
        if column.values:
            set_measures(column, measures, labels, reader)
    table.totals = total_rows(table, row_labels)


def _is_record(first: Row, second: Row) -> bool:
    """Return whether a table's first row is data, as in a list of prices that has no header."""
    if not first.texts[0] or len(first.texts) != len(second.texts) or any(cell.is_header for cell in first.cells):
        return False
    kinds, below = (list(map(_kind_of, shapes_of(row.texts))) for row in (first, second))
    figures = [shape for shape, kind in zip(shapes_of(first.texts), kinds, strict=True) if kind != CellType.TEXT]
    # A row of one kind of figure may be headings, such as years or sizes.
    is_varied = len({*kinds} - {CellType.TEXT}) > 1 or (len(figures) == 1 and figures[0] != "9999")
    return kinds == below and is_varied


def _kind_of(shape: str) -> CellType:
    if number := number_shape(shape):
        return number.type
    return CellType.DATE if has_date_shape(shape) else CellType.TEXT


def _row_numbers(rows: Sequence[Row], is_merged: bool) -> list[int]:
    numbers: list[int] = []
    for row in rows:
        if row.cells[0].reference and numbers and not is_merged:
            numbers.append(int(row.cells[0].reference.lstrip(ascii_uppercase)))
        elif references := [cell.reference for cell in row.cells if cell.reference]:
            numbers.append(max(int(reference.lstrip(ascii_uppercase)) for reference in references))
        else:
            return []
    return numbers


def _section_rows(rows: Sequence[Row], width: int) -> list[int]:
    """Return the rows that hold only a label. Where most rows are like that, they are records with gaps."""
    alone = [index for index, row in enumerate(rows) if row.texts[0] and not any(row.texts[1:])] if width > 1 else []
    # Some exports repeat a merged label in each column.
    spread = [index for index, row in enumerate(rows) if row.texts.count(row.texts[0]) == width] if width > 2 else []
    labels = [index for index in spread if not _FIGURE.fullmatch(rows[index].texts[0])]
    labels += [
        index
        for index in alone
        if rows[index].cells[0].column_span > 1
        or rows[index].texts[0].endswith(":")
        or (len(alone) * 2 <= len(rows) and index + 1 < len(rows) and not _FIGURE.fullmatch(rows[index].texts[0]))
    ]
    return sorted(labels)
