"""Cuts a sheet between tables that stand one below another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from knowledge.parsing.tables.headers import MAX_HEADER_ROWS, OPENING_ROWS, header_range, is_marked
from knowledge.parsing.tables.rows import SAMPLE_ROWS, Cells, Content, Hints, Row, as_labels, contrast


def one_below_another(rows: Sequence[Row], hints: Hints) -> Iterator[Sequence[Row]]:
    """Cut above each header that opens a new table. A header that is merely printed again is dropped."""
    band: list[Row] = []
    table: _Opening | None = None
    alone = 0  # How many rows of one cell end the band.
    for index, row in enumerate(rows):
        if table is None:
            table = _Opening.of(rows[index : index + OPENING_ROWS], hints)
        if len(row.cells) > 1 and row.line > table.last_line:
            is_apart = alone > 0 or row.line > rows[index - 1].line + 1
            if table.is_repeated_by(row.cells) and not (alone and _title_start(band, alone) < len(band)):
                continue
            if table.is_ended_by(rows, index, is_apart, alone, hints):
                start = _title_start(band, alone) if alone < len(band) else len(band)
                yield band[:start]
                band = band[start:]
                table = _Opening.of([*band[-MAX_HEADER_ROWS:], *rows[index : index + OPENING_ROWS]], hints)
        band.append(row)
        alone = alone + 1 if len(row.cells) == 1 else 0
    yield band


def _title_start(band: Sequence[Row], alone: int) -> int:
    """Return where the next table's titles start among the last rows: after an empty row, if there is one."""
    first = len(band) - alone
    after_gaps = (index for index in range(max(first, 1), len(band)) if band[index].line > band[index - 1].line + 1)
    return next(after_gaps, len(band) - bool(alone))


@dataclass
class _Opening:
    """The start of a table, with which later rows are compared."""

    header: Cells
    body: Sequence[Row]
    last_line: int  # Of the first row below the header.
    has_title: bool
    is_emphasised: bool

    @classmethod
    def of(cls, rows: Sequence[Row], hints: Hints) -> "_Opening":
        found = header_range(rows)
        # A table that is narrower than the next is not that one's title.
        narrow = next((index for index, row in enumerate(rows[: found.start]) if len(row.cells) > 1), None)
        if narrow is not None and _is_small_table(rows[narrow : found.start], hints):
            found = range(narrow, narrow + 1)
        if not found:
            return cls({}, (), rows[-1].line, has_title=False, is_emphasised=False)
        header, body = rows[found[-1]].cells, rows[found.stop : found.stop + SAMPLE_ROWS]
        ends = (index for index, (row, following) in enumerate(pairwise(body), 1) if following.line > row.line + 1)
        body = body[: next(ends, None)]
        return cls(header, body, (body or rows[-1:])[0].line, found.start > 0, hints.emphasises(header))

    def is_repeated_by(self, cells: Cells) -> bool:
        if len(cells) != len(self.header):
            return False
        is_same = all(column in cells and cells[column].text == cell.text for column, cell in self.header.items())
        return is_same and contrast(self.header, self.body) > 0

    def is_ended_by(self, rows: Sequence[Row], index: int, is_apart: bool, alone: int, hints: Hints) -> bool:
        cells, first = rows[index].cells, next(iter(rows[index].cells.values()))
        if not (is_apart or first.is_header or first.reference in hints.emphasised or not self.header):
            return False
        line, left = rows[index].line, min(cells)
        if any(
            area.top < line <= area.bottom and area.left <= max(cells) and left <= area.right for area in hints.tables
        ):
            return False
        if is_marked(cells) or not self.header:
            return True
        below = rows[index + 1 : index + 1 + SAMPLE_ROWS]
        labels = as_labels(cells) if below else None
        if labels is None:
            return is_apart and bool(below) and self._is_opened_by_groups(rows[index : index + OPENING_ROWS])
        if Content.NOTHING in labels.values():
            return False
        texts = {(column, cell.text) for column, cell in cells.items()}
        if any((column, cell.text) in texts for row in self.body for column, cell in row.cells.items()):
            return False
        stands_out = hints.emphasises(cells) and not hints.emphasises(rows[index + 1].cells)
        is_unlike = contrast(cells, self.body) > 0
        if not is_apart:
            return stands_out and contrast(cells, below) > 0 and not hints.emphasises(rows[index - 1].cells)
        if stands_out or self._is_opened_by_groups(rows[index : index + OPENING_ROWS]):
            return len(below[0].cells) > 1 or len(below) > 1
        is_wider = max(cells) > max(self.header) + 1 or left < min(self.body[0].cells if self.body else self.header)
        if self.is_emphasised and not hints.emphasises(cells) and not (alone or is_wider):
            return False
        is_cased_alike = any(cell.text[:1].islower() for cell in self.header.values()) or not any(
            cell.text.islower() for cell in cells.values()
        )
        score = contrast(cells, below)
        if score > 0 and (is_cased_alike or score > 1):
            return True
        shares_heading = any((column, cell.text) in texts for column, cell in self.header.items())
        is_reshaped = all(row.cells.keys() == self.header.keys() for row in self.body) and (
            cells.keys() != self.header.keys() and all(row.cells.keys() == cells.keys() for row in below[:2])
        )
        is_titled = alone > 0 and self.has_title and all(len(row.cells) > 1 for row in self.body)
        is_words = all(content == Content.WORDS for content in labels.values())
        return is_words and (shares_heading or is_reshaped or is_titled or (is_unlike and is_cased_alike))

    def _is_opened_by_groups(self, rows: Sequence[Row]) -> bool:
        """Return whether these rows start with a sparse row and a header, such as a period over column names."""
        return len(rows[0].cells) < len(rows[1].cells) and (
            as_labels({column: cell for column, cell in rows[0].cells.items() if len(cell.text.strip()) != 4})
            is not None
            and contrast(rows[1].cells, rows[2 : 2 + SAMPLE_ROWS]) > 1
            and rows[1].line == rows[0].line + 1
        )


def _is_small_table(rows: Sequence[Row], hints: Hints) -> bool:
    full = [row for row in rows if len(row.cells) > 1]
    if len(full) < 2 or any(cell.text.rstrip().endswith(":") for cell in full[0].cells.values()):
        return False
    is_set_off = hints.emphasises(full[0].cells) and not hints.emphasises(full[1].cells)
    return is_marked(full[0].cells) or is_set_off or (len(full) > 2 and contrast(full[0].cells, full[1:]) > 0)
