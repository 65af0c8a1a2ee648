"""Lays the cells of a table out by position."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from knowledge.parsing.colours import Fill
from knowledge.parsing.elements import attributes, name_of, points
from knowledge.parsing.opendocument.package import integer
from knowledge.parsing.opendocument.styles import Style, Styles
from knowledge.parsing.reading import Context

MAX_REPEATS = 1000  # Of one row, column or cell.
BYTES_PER_CELL = 200  # What a repeated cell counts as, against the limit on a file's unpacked size.


@dataclass(eq=False)
class Slot:
    element: Any = ()
    style: Style = field(default_factory=Style)
    fill: Fill = None
    column_span: int = 1
    row_span: int = 1


@dataclass
class Grid:
    rows: list[list[Slot]] = field(default_factory=list)  # A cell that spans rows is in each.
    header_rows: int = 0
    widths: list[float] = field(default_factory=list)
    heights: list[float] = field(default_factory=list)


def grid_of(table: Any, styles: Styles, context: Context, leaves_out: Callable[[Any], bool]) -> Grid:
    grid, blank = Grid(), Slot()
    columns: list[dict[str, str]] = []
    for column, _ in _members(table, "column"):
        columns += [attributes(column)] * min(_repeats(column, "columns"), MAX_REPEATS - len(columns))
    grid.widths = [
        points(styles.get("table-column", each.get("style-name", "")).other.get("column-width")) for each in columns
    ]
    spanning: dict[int, tuple[Slot, int]] = {}  # By column: a cell, and the last row that it covers.
    for row, is_header in _members(table, "row"):
        stated, row_style = attributes(row), styles.of(row, "table-row")
        if stated.get("visibility") in ("collapse", "filter") and leaves_out(row):
            continue
        slots: list[Slot] = []
        for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            count = _repeats(cell, "columns")
            context.unpack((count - 1) * (BYTES_PER_CELL + _length(cell) if count > 1 else 0))
            for x in range(len(slots), len(slots) + count):
                column = columns[x] if x < len(columns) else {}
                if name_of(cell) == "covered-table-cell":
                    above, last = spanning.get(x, (blank, 0))
                    slots.append(above if last >= len(grid.rows) else blank)
                elif column.get("visibility") in ("collapse", "filter") and leaves_out(cell):
                    slots.append(blank)
                else:
                    default = stated.get("default-cell-style-name") or column.get("default-cell-style-name", "")
                    slots.append(_slot(cell, styles, default, row_style))
                    spanning[x] = slots[-1], len(grid.rows) + slots[-1].row_span - 1
        count = _repeats(row, "rows")
        if count > 1 and not _length(row):
            count = 1
        context.unpack((count - 1) * (BYTES_PER_CELL * len(slots) + _length(row) if count > 1 else 0))
        grid.header_rows += count * (is_header and grid.header_rows == len(grid.rows))
        grid.rows += [slots] * count
        grid.heights += [points(row_style.other.get("row-height"))] * count
    return grid


def _slot(cell: Any, styles: Styles, default_style: str, row_style: Style) -> Slot:
    stated = attributes(cell)
    style = styles.get("table-cell", stated.get("style-name") or default_style or "\0")
    columns, rows = (
        min(max(integer(stated.get(f"number-{way}-spanned")), 1), MAX_REPEATS) for way in ("columns", "rows")
    )
    return Slot(cell, style, style.fill or row_style.fill, columns, rows)


def _members(parent: Any, kind: str, is_header: bool = False) -> Iterator[tuple[Any, bool]]:
    """Yield the rows or the columns, and whether each is a header."""
    for child in parent:
        name = name_of(child)
        if name == f"table-{kind}":
            yield child, is_header
        elif name in (f"table-{kind}s", f"table-{kind}-group", f"table-header-{kind}s"):
            yield from _members(child, kind, is_header or "header" in name)


def _repeats(element: Any, way: str) -> int:
    return min(max(integer(attributes(element).get(f"number-{way}-repeated")), 1), MAX_REPEATS)


def _length(element: Any) -> int:
    return sum(len(text.strip()) for text in element.itertext())
