"""Joins the parts of a table that runs over several pages, and the parts of a row that a page break splits."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge.parsing.pages.figures import is_amount, is_figure
from knowledge.parsing.pages.lines import Cell, Line
from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pages.table_rows import Row, row_of

MAX_LINES_BETWEEN = 3  # Such as a footnote, and "Table 2 (continued)".
_SENTENCE_END = re.compile(r"""[.!?。！？]["'”’)]?$""")


def with_tables_joined(lines: list[Line]) -> list[Line]:
    """Return the lines with one header for each table, and with each split row as one."""
    result: list[Line] = []
    table, end = _Table([]), 0
    for part in _parts(lines):
        if isinstance(part, Line):
            result.append(part)
            continue
        rows = table.take_over(part, len(result) - end) if table.rows else None
        if rows is None:
            table, rows = _Table([]), part
        elif len(result) > end and rows:  # Text stands between, so the header is needed again.
            result.append(part[0])
        table.extend(rows)
        result += rows
        end = len(result)
    return result


def with_table_headers(lines: list[Line], kept: list[Line]) -> list[Line]:
    """Return `kept` with the line of a table's header that, being on each page, was taken for a running header."""
    for line, below in zip(lines, kept[:1] * MAX_LINES_BETWEEN, strict=False):
        if line is below:
            break
        is_near = 0 < line.box.bottom - below.box.top < 2.5 * line.size and abs(line.size - below.size) <= 1
        if is_near and line.has_cells and len(line.cells) == len(below.cells):
            pairs = [(heading.box, cell.box) for heading, cell in zip(line.cells, below.cells, strict=True)]
            if all(min(abs(one.left - other.left), abs(one.right - other.right)) < 2 for one, other in pairs):
                return [line, *kept]
    return kept


def closing_rows(lines: list[Line]) -> list[Row]:
    """Return the rows that the lines end with, back to the first of their table on that page."""
    rows: list[Row] = []
    for line in reversed(lines):
        if not isinstance(line, Row) or (rows and rows[-1].opens_table):
            break
        rows.append(line)
    return rows[::-1]


def _parts(lines: list[Line]) -> list[Line | list[Row]]:
    parts: list[Line | list[Row]] = []
    for line in lines:
        if not isinstance(line, Row):
            parts.append(line)
        elif parts and isinstance(parts[-1], list) and not line.opens_table:
            parts[-1].append(line)
        else:
            parts.append([line])
    return parts


@dataclass
class _Table:
    rows: list[Row]
    page: int = 0  # The last that it has reached.
    # For each column, how many rows below the header have any text there, an amount, or a small first letter.
    filled: Counter[int] = field(default_factory=Counter)
    amounts: Counter[int] = field(default_factory=Counter)
    lower_case: Counter[int] = field(default_factory=Counter)
    patterns: set[frozenset[int]] = field(default_factory=set)  # The columns that rows fill.

    def extend(self, rows: list[Row]) -> None:
        for row in rows:
            if self.rows:
                self.filled.update(_filled(row))
                self.amounts.update(index for index, text in enumerate(row.texts) if is_amount(text))
                self.lower_case.update(index for index, text in enumerate(row.texts) if text[:1].islower())
                self.patterns.add(_filled(row))
            self.rows.append(row)
            self.page = row.page

    def take_over(self, part: list[Row], lines_between: int) -> list[Row] | None:
        """Return the new rows in the next page's part of this table, or None if `part` is another table."""
        header, last = self.rows[0], self.rows[-1]
        if part[0].page != self.page + 1 or lines_between > MAX_LINES_BETWEEN:
            return None
        if part[0].texts == header.texts:
            rows = part[1:]
        elif not lines_between and (rest := _below_header(part[0], header)):
            rows = [rest, *part[1:]]
        elif lines_between or not (rows := _in_columns(part, header.columns)) or self._is_header(rows[0]):
            return None
        self.page = part[0].page
        if rows and last is not header and self._is_rest(rows[0], rows[1:]):
            last.rests.append(rows[0])
            rows = rows[1:]
        for row in rows:
            row.opens_table = False
        return rows

    def _is_header(self, row: Row) -> bool:
        """Return whether a row is bold as only the header is, or has words or years above all the amounts."""
        body = len(self.rows) - 1
        of_amounts = [row.texts[index] for index, count in self.amounts.items() if index and count > body / 2]
        if any(map(is_amount, row.texts)) or len(_filled(row)) < max(len(row.cells) - 1, 2):
            return False
        is_bold = row.is_bold and self.rows[0].is_bold and not self.rows[-1].is_bold
        return is_bold or (bool(of_amounts) and all(len(text) > 3 for text in of_amounts))

    def _is_rest(self, row: Row, following: list[Row]) -> bool:
        """Return whether the first row on a page is the rest of the row before. An empty first cell is no proof."""
        last, body, own = [self.rows[-1], *self.rows[-1].rests][-1], len(self.rows) - 1, _filled(row)
        pairs = {index: (last.texts[index], row.texts[index]) for index in own}
        if not all(above and not is_figure(above) and not is_amount(below) for above, below in pairs.values()):
            return False
        runs_on = [
            index
            for index, (above, below) in pairs.items()
            if below[0].islower() and not _SENTENCE_END.search(above) and self.lower_case[index] <= body / 2
        ]
        lacking = {index for index, count in self.filled.items() if count == body} - own
        if runs_on and (lacking or 0 in runs_on or 0 not in own):
            return True
        has_no_like = own not in self.patterns and own not in map(_filled, following)
        lacks_enough = len(lacking) >= min(2, len(row.cells) - 1) and (0 in lacking or len(own) == 1)
        return has_no_like and lacks_enough and all(_is_full(last, index) for index in own)


def _below_header(row: Row, header: Row) -> Row | None:
    """Return what follows the repeated header in a row, for where no rule is drawn above the rest of a split row."""
    if len(row.cells) != len(header.cells) or not all(map(str.startswith, row.texts, header.texts)):
        return None
    if not any(own == heading != "" for own, heading in zip(row.texts, header.texts, strict=True)):
        return None
    cells = {
        index: Cell(rest, cell.box._replace(top=cell.box.top - heading.box.height))
        for index, (cell, heading) in enumerate(zip(row.cells, header.cells, strict=True))
        if (rest := cell.text.removeprefix(heading.text).strip())
    }
    return row_of(row, cells, row.columns) if all(cell.box.height > row.size / 2 for cell in cells.values()) else None


def _filled(row: Row) -> frozenset[int]:
    return frozenset(index for index, cell in enumerate(row.cells) if cell.text)


def _is_full(row: Row, index: int) -> bool:
    """Return whether a cell has several lines, or one that nearly fills its column."""
    box = row.cells[index].box
    return box.height > 1.8 * row.size or box.width > max(0.7 * row.columns[index].width, 8 * row.size)


def _in_columns(part: list[Row], columns: Sequence[Rectangle]) -> list[Row]:
    """Return the rows with a cell for each of these columns, though some are empty on their page; else none."""
    if len(part[0].columns) == len(columns):
        return part
    places = []
    for own in part[0].columns:
        overlaps = [min(own.right, column.right) - max(own.left, column.left) for column in columns]
        if sum(overlap > part[0].size for overlap in overlaps) > 1 or max(overlaps) <= 0:
            return []
        places.append(overlaps.index(max(overlaps)))
    if len(set(places)) < len(places):
        return []
    return [row_of(row, dict(zip(places, row.cells, strict=True)), columns) for row in part]
