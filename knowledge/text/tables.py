"""A table as typed cells, for calculation and highlighting. It is stored by column, which keeps a long one small."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

CELL_SEPARATOR = " | "

# A percentage is a fraction, so 7.5% is 0.075. A date is in ISO 8601, as exact as it was given: a month, day or second.
Value = int | float | str | None


class CellType(StrEnum):
    NUMBER = "number"
    DATE = "date"
    MONEY = "money"
    PERCENTAGE = "percentage"
    TEXT = "text"


class Measure(NamedTuple):
    """What a value means. Stored as a JSON array, so new fields go last."""

    type: CellType
    unit: str = ""  # For money, the ISO 4217 code, or the sign if several currencies share it.
    scale: int = 1  # What to multiply the value by: 1000 under "in thousands".


TEXT = Measure(CellType.TEXT)


class Cell(NamedTuple):
    start: int
    end: int
    measure: Measure
    value: Value  # None for text, which is read from the document's text.
    reference: str  # Such as "B7", in a spreadsheet.


@dataclass
class Column:
    header: str
    measure: Measure = TEXT
    letter: str = ""  # In a spreadsheet.
    lengths: list[int] = field(default_factory=list)  # Of each row's text.
    values: list[Value] = field(default_factory=list)  # For each row; empty in a column of text.
    exceptions: dict[int, Measure] = field(default_factory=dict)  # By row, such as a margin below amounts.
    repeats: list[int] = field(default_factory=list)  # The rows that a merged cell reaches into. A sum skips them.


@dataclass
class Table:
    """Rows count from 0, below the header."""

    start: int
    end: int
    name: str  # Its caption or title, else its heading.
    heading: str  # The nearest above it.
    sheet: str = ""
    columns: list[Column] = field(default_factory=list)
    row_starts: list[int] = field(default_factory=list)
    row_numbers: list[int] = field(default_factory=list)  # In the spreadsheet; empty for other tables.
    totals: list[int] = field(default_factory=list)  # The rows that sum up others.
    sections: list[int] = field(default_factory=list)  # The rows that only label those below them.

    def cells(self, row: int) -> list[Cell]:
        cells, start = [], self.row_starts[row]
        row_end = self.row_starts[row + 1] - 1 if row + 1 < len(self.row_starts) else self.end
        for column in self.columns:
            end = min(start + column.lengths[row], row_end)
            value = column.values[row] if column.values else None
            measure = TEXT if value is None else column.exceptions.get(row, column.measure)
            reference = f"{column.letter}{self.row_numbers[row]}" if column.letter and self.row_numbers else ""
            cells.append(Cell(start, end, measure, value, reference))
            start = min(end + len(CELL_SEPARATOR), row_end)
        return cells
