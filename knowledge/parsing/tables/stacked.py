"""Cuts a sheet between tables that stand one below another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from knowledge.parsing.tables.headers import MAX_HEADER_ROWS, OPENING_ROWS, header_range, is_marked
from knowledge.parsing.tables.rows import SAMPLE_ROWS, Cells, Content, Hints, Row, as_labels, content_of, contrast


def one_below_another(rows: Sequence[Row], hints: Hints) -> Iterator[Sequence[Row]]:
    """Cut above each header that opens a new table. A header that is merely printed again is dropped."""
    band: list[Row] = []
    table = _Table.of(rows[:OPENING_ROWS], hints)
    titles = 0  # How many rows of one cell end the band.
    for index, row in enumerate(rows):
        if len(row.cells) > 1 and row.line > table.first_line:
            if not (titles or _gap(rows[index - 1], row)) and table.is_repeated_by(row.cells):
                continue
            if table.is_ended_by(rows, index, titles > 0):
                start = _title_start(band, titles)
                yield band[:start]
                band = band[start:]
                table = _Table.of([*band[-MAX_HEADER_ROWS:], *rows[index : index + OPENING_ROWS]], hints)
        band.append(row)
        titles = titles + 1 if len(row.cells) == 1 else 0
    yield band


def _title_start(band: Sequence[Row], titles: int) -> int:
    """Return where the next table's titles start among the last rows: after an empty row, if there is one."""
    candidates = range(max(len(band) - titles, 1), len(band))
    return next((index for index in candidates if _gap(band[index - 1], band[index])), len(band) - bool(titles))


def _gap(upper: Row, lower: Row) -> int:
    return lower.line - upper.line - 1


@dataclass
class _Table:
    """The start of a table, with which later rows are compared."""

    hints: Hints
    header: Cells
    body: Sequence[Row]
    first_line: int  # Of the first row below the header.
    has_title: bool = False
    has_gaps: bool = False  # Empty rows or labels have been passed within it, so the next says less.

    @classmethod
    def of(cls, rows: Sequence[Row], hints: Hints) -> Self:
        found = header_range(rows)
        # A table that is narrower than the next is not that one's title.
        narrow = next((index for index, row in enumerate(rows[: found.start]) if len(row.cells) > 1), None)
        if narrow is not None and _is_small_table(rows[narrow : found.start], hints):
            found = range(narrow, narrow + 1)
        if not found:
            return cls(hints, {}, (), rows[-1].line if rows else 0)
        body = rows[found.stop : found.stop + SAMPLE_ROWS]
        body = body[: next((index for index, pair in enumerate(pairwise(body), 1) if _gap(*pair)), None)]
        has_gaps = any(len(row.cells) == 1 for row in body[:1])
        return cls(hints, rows[found[-1]].cells, body, (body or rows[-1:])[0].line, found.start > 0, has_gaps)

    def is_repeated_by(self, cells: Cells) -> bool:
        if len(cells) != len(self.header):
            return False
        for column, cell in self.header.items():
            if column not in cells or cells[column].text != cell.text:
                return False
        return contrast(self.header, self.body) > 0

    def is_ended_by(self, rows: Sequence[Row], index: int, has_title: bool) -> bool:
        row, gap = rows[index], _gap(rows[index - 1], rows[index])
        first = next(iter(row.cells.values()))
        if not (gap or has_title or first.is_header or first.reference in self.hints.emphasised or not self.header):
            return False
        if self.hints.is_within_table(row):
            return False
        if is_marked(row.cells) or not self.header:
            return True
        below = rows[index + 1 : index + 1 + SAMPLE_ROWS]
        if not (gap or has_title):
            is_only_one = self._stands_out(row, below) and not self.hints.emphasises(rows[index - 1].cells)
            return is_only_one and contrast(row.cells, below) > 0
        is_header = bool(below) and self._is_header(row, below, gap, has_title)
        self.has_gaps |= not is_header
        return is_header

    def _stands_out(self, row: Row, below: Sequence[Row]) -> bool:
        return bool(below) and self.hints.emphasises(row.cells) and not self.hints.emphasises(below[0].cells)

    def _is_header(self, row: Row, below: Sequence[Row], gap: int, has_title: bool) -> bool:
        """Return whether a row that is set apart from this table heads another."""
        cells, labels = row.cells, as_labels(row.cells)
        if labels is None or Content.NOTHING in labels.values() or _shares_text([row], self.body):
            return False
        is_over_header = len(cells) < len(below[0].cells) and not _gap(row, below[0])
        if self._stands_out(row, below) or (is_over_header and contrast(below[0].cells, below[1:]) > 1):
            return True
        is_alike = cells.keys() <= self.header.keys()
        if is_alike and not has_title and self.hints.emphasises(self.header) and not self.hints.emphasises(cells):
            return False
        score = max(contrast(cells, below), contrast(cells, self.body))
        if score > 1 or _shares_text([row], [Row(0, self.header)]):
            return score > 0 or has_title
        # One word among figures may be "pending", and a list of settings has both.
        is_lower = any(cell.text.islower() for cell in cells.values())
        if (is_lower and not any(cell.text.islower() for cell in self.header.values())) or _is_mixed(self.body):
            return not is_alike
        is_reshaped = cells.keys() != self.header.keys() and all(
            each.cells.keys() == header.keys()
            for header, rows in ((self.header, self.body), (cells, below[:2]))
            for each in rows
        )
        if score > 0:
            return is_reshaped or has_title or not self.has_gaps
        is_set_off = not self.has_gaps and (gap > 1 or (has_title and self.has_title))
        is_words = all(content == Content.WORDS for content in labels.values())
        return is_words and (is_reshaped or is_set_off) and not _shares_text(below, self.body)


def _shares_text(rows: Sequence[Row], others: Sequence[Row]) -> bool:
    """Return whether two groups of rows have the same words in some column."""
    texts = {(column, cell.text) for row in rows for column, cell in row.cells.items()}
    return any(
        (column, cell.text) in texts and content_of(cell) == Content.WORDS
        for row in others
        for column, cell in row.cells.items()
    )


def _is_mixed(rows: Sequence[Row]) -> bool:
    contents = {(column, content_of(cell)) for row in rows for column, cell in row.cells.items()}
    return any(content == Content.NUMBER and (column, Content.WORDS) in contents for column, content in contents)


def _is_small_table(rows: Sequence[Row], hints: Hints) -> bool:
    full = [row for row in rows if len(row.cells) > 1]
    if len(full) < 2 or any(cell.text.rstrip().endswith(":") for cell in full[0].cells.values()):
        return False
    is_set_off = hints.emphasises(full[0].cells) and not hints.emphasises(full[1].cells)
    return is_marked(full[0].cells) or is_set_off or (len(full) > 2 and contrast(full[0].cells, full[1:]) > 0)
