"""Makes a typed table of rows that are laid out."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from string import ascii_uppercase, digits
from typing import NamedTuple

from knowledge.text.blocks import TableCell
from knowledge.text.cells.columns import ColumnReader, Conventions
from knowledge.text.cells.measures import Labels, set_measures
from knowledge.text.cells.totals import total_rows
from knowledge.text.tables import Column, Table

_NO_CELL = TableCell("")
_FIGURE = re.compile(r"[\W\d]*")


class Row(NamedTuple):
    start: int
    texts: Sequence[str]  # As laid out.
    cells: Sequence[TableCell]


def fill_table(table: Table, headers: Sequence[str], rows: Sequence[Row], introduction: str) -> None:
    """Give a table its columns and rows. `introduction` is the text just above it, which may state a scale."""
    texts = list(zip_longest(headers, *(row.texts for row in rows), fillvalue=""))
    cells = list(zip_longest([_NO_CELL] * len(texts), *(row.cells for row in rows), fillvalue=_NO_CELL))
    table.row_starts = [row.start for row in rows]
    table.row_numbers = _row_numbers(rows)
    table.sections = _section_rows(rows, len(texts))
    # Cells are not tied to columns where a row has more or fewer than the others.
    usual = Counter(len(row.texts) for row in rows).most_common(1)[0][0] if rows else 0
    skipped = {*table.sections, *(index for index, row in enumerate(rows) if len(row.texts) != usual)}
    readers = []
    for column_texts, column_cells in zip(texts, cells, strict=True):
        header, body = column_texts[0], column_texts[1:]
        letter = next((cell.reference.rstrip(digits) for cell in column_cells if cell.reference), "")
        table.columns.append(Column(header, letter=letter, lengths=list(map(len, body))))
        readers.append(ColumnReader(header, body, [cell.value for cell in column_cells[1:]], skipped))
    conventions = Conventions(
        {mark for reader in readers for mark in reader.conventions.marks},
        {order for reader in readers for order in reader.conventions.orders},
    )
    row_labels = [next(filter(None, row.texts), "") for row in rows]
    labels = Labels.of(introduction, table, row_labels)
    for column, reader in zip(table.columns, readers, strict=True):
        column.values, measures = reader.read(conventions)
        if column.values:
            set_measures(column, measures, labels, reader)
    table.totals = total_rows(table, row_labels)


def _row_numbers(rows: Sequence[Row]) -> list[int]:
    references = [next((cell.reference for cell in row.cells if cell.reference), "") for row in rows]
    return [int(reference.lstrip(ascii_uppercase)) for reference in references] if all(references) else []


def _section_rows(rows: Sequence[Row], width: int) -> list[int]:
    """Return the rows that hold only a label. Where most rows are like that, they are records with gaps."""
    alone = [index for index, row in enumerate(rows) if row.texts[0] and not any(row.texts[1:])] if width > 1 else []
    return [
        index
        for index in alone
        if rows[index].cells[0].column_span > 1
        or rows[index].texts[0].endswith(":")
        or (len(alone) * 2 <= len(rows) and index + 1 < len(rows) and not _FIGURE.fullmatch(rows[index].texts[0]))
    ]
