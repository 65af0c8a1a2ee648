"""A sheet as its file describes it, with all that it hides. Rows and columns count from 0."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from knowledge.parsing.number_formats import format_colour
from knowledge.parsing.sheets import Stored, as_displayed
from knowledge.parsing.sheets.styles import Run, Sight, Style, sight
from knowledge.parsing.tables.rows import Area, Cells, column_letter
from knowledge.text.blocks import TableCell

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14

letter_of = cache(column_letter)


class Formatted(NamedTuple):
    """A cell whose text depends on its formatting."""

    runs: Sequence[Run]
    style: Style
    value: Stored = None
    is_concealed: bool = False


class Drawing(NamedTuple):
    """A picture, a text box or a chart's title."""

    row: int
    paragraphs: Sequence[Sequence[Run]] = ()
    picture: bytes | None = None
    description: str = ""
    is_hidden: bool = False


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    rows: defaultdict[int, Cells] = field(default_factory=lambda: defaultdict(dict))
    formatted: dict[tuple[int, int], Formatted] = field(default_factory=dict)  # Their text in `rows` is raw.
    emphasised: set[str] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    filtered_rows: set[int] = field(default_factory=set)  # Those of the hidden rows that a filter hides.
    hidden_columns: set[int] = field(default_factory=set)
    narrow_columns: set[int] = field(default_factory=set)
    merged: list[Area] = field(default_factory=list)
    tables: list[Area] = field(default_factory=list)
    header_rows: list[Area] = field(default_factory=list)  # Of those tables.
    recoloured: list[Area] = field(default_factory=list)  # Where a condition or a table's style may set the colours.
    links: list[tuple[Area, str]] = field(default_factory=list)
    check_boxes: list[tuple[int, int, str]] = field(default_factory=list)  # (row, column, the box and its label)
    drawings: list[Drawing] = field(default_factory=list)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    has_charts: bool = False
    has_unread_objects: bool = False

    def add(self, row: int, column: int, text: str, style: Style, value: Stored = None) -> None:
        if text and not text.isspace():
            self._put(row, column, text, style, value)
            if not style.is_plain:
                self.formatted[row, column] = Formatted([Run(text, style.font)], style, value, style.is_concealed)

    def add_runs(self, row: int, column: int, runs: Sequence[Run], style: Style, value: Stored = None) -> None:
        text = "".join(run.text for run in runs)
        if text.strip():
            self._put(row, column, text, style, value)
            self.formatted[row, column] = Formatted(runs, style, value, style.is_concealed)

    def add_value(self, row: int, column: int, raw: float | str, text: str, style: Style, value: Stored) -> None:
        """Add a cell whose `text` is its number format's work, which may be to hide it. Hiding zeros is no secret."""
        if not text or text.isspace():
            if raw and (text := as_displayed(raw, "")).strip():
                self._put(row, column, text, style, value)
                self.formatted[row, column] = Formatted([Run(text, style.font)], style, value, is_concealed=True)
        elif colour := format_colour(raw, style.number_format):
            if raw or sight(colour, style.fill) == Sight.SEEN:
                self.add_runs(row, column, [Run(text, style.font._replace(colour=colour))], style, value)
        else:
            self.add(row, column, text, style, value)

    def add_drawing(self, drawing: Drawing) -> None:
        if drawing.picture is not None or any(run.text.strip() for runs in drawing.paragraphs for run in runs):
            self.drawings.append(drawing)

    def _put(self, row: int, column: int, text: str, style: Style, value: Stored) -> None:
        reference = f"{letter_of(column)}{row + 1}"
        self.rows[row][column] = TableCell(text, (), 1, False, value, reference)
        if style.is_emphasised:
            self.emphasised.add(reference)
