"""A sheet as its file describes it, with all that it hides. Rows and columns count from 0."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from knowledge.parsing.number_formats import format_colour
from knowledge.parsing.office.pictures import Picture
from knowledge.parsing.sheets import Stored, as_displayed
from knowledge.parsing.sheets.geometry import Axis, Rectangle
from knowledge.parsing.sheets.styles import Run, Sight, Style, sight
from knowledge.parsing.tables.rows import Area, Cells, column_letter
from knowledge.text.blocks import TableCell

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14
MIN_SIZE = 1  # A row or column of fewer points shows nothing.
CHARACTER_WIDTH = 5.25  # Excel gives widths in characters.

letter_of = cache(column_letter)


class Formatted(NamedTuple):
    """A cell whose text depends on its formatting."""

    runs: Sequence[Run]
    style: Style
    is_concealed: bool = False
    is_covered: bool = False


class Drawing(NamedTuple):
    """A picture, a shape or a chart's title."""

    row: int
    paragraphs: Sequence[Sequence[Run]] = ()
    picture: Picture | None = None
    fill: str | None = None
    place: Rectangle | None = None
    layer: int = 0  # A higher one is in front.
    is_hidden: bool = False

    @property
    def has_content(self) -> bool:
        return bool(self.picture) or any(run.text.strip() for runs in self.paragraphs for run in runs)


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
    widths: dict[int, float] = field(default_factory=dict)  # In points, like all sizes.
    heights: dict[int, float] = field(default_factory=dict)
    default_width: float = 48
    default_height: float = 15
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
                self.formatted[row, column] = Formatted([Run(text, style.font)], style, style.is_concealed)

    def add_runs(self, row: int, column: int, runs: Sequence[Run], style: Style, value: Stored = None) -> None:
        text = "".join(run.text for run in runs)
        if text.strip():
            self._put(row, column, text, style, value)
            self.formatted[row, column] = Formatted(runs, style, style.is_concealed)

    def add_value(self, row: int, column: int, raw: float | str, text: str, style: Style, value: Stored) -> None:
        """Add a cell whose `text` is its number format's work, which may be to hide it. Hiding zeros is no secret."""
        if not text or text.isspace():
            if raw and (text := as_displayed(raw, "")).strip():
                self._put(row, column, text, style, value)
                self.formatted[row, column] = Formatted([Run(text, style.font)], style, is_concealed=True)
        elif colour := format_colour(raw, style.number_format):
            if raw or sight(colour, style.fill) == Sight.SEEN:
                self.add_runs(row, column, [Run(text, style.font._replace(colour=colour))], style, value)
        else:
            self.add(row, column, text, style, value)

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        """The columns and the rows, once all their sizes are known."""
        return (
            Axis(self.widths, self.hidden_columns, self.default_width, MAX_COLUMNS),
            Axis(self.heights, self.hidden_rows, self.default_height, MAX_ROWS),
        )

    def set_width(self, columns: range, width: float | None, is_hidden: bool) -> None:
        if is_hidden or (width is not None and width < MIN_SIZE):
            self.hidden_columns.update(columns)
        elif width is not None:
            self.widths.update(dict.fromkeys(columns, width))

    def set_height(self, rows: range, height: float | None, is_hidden: bool) -> None:
        if is_hidden or (height is not None and height < MIN_SIZE):
            self.hidden_rows.update(rows)
        elif height is not None:
            self.heights.update(dict.fromkeys(rows, height))

    def _put(self, row: int, column: int, text: str, style: Style, value: Stored) -> None:
        reference = f"{letter_of(column)}{row + 1}"
        self.rows[row][column] = TableCell(text, (), 1, False, value, reference)
        if style.is_emphasised:
            self.emphasised.add(reference)
