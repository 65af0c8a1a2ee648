"""Finds the rows and cells of a Word table, and the formatting that its style gives each cell."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from knowledge.parsing.elements import name_of
from knowledge.parsing.word.content import Cell, Content, Row, Table
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.fields import shows_placeholder
from knowledge.parsing.word.package import OFF, VAL, W, integer, is_set, value_of
from knowledge.parsing.word.styles import Style, setting

MAX_SPAN = 63  # Word's own limit of columns.
_LOOK_BITS = {
    "firstRow": 0x20,
    "lastRow": 0x40,
    "firstColumn": 0x80,
    "lastColumn": 0x100,
    "noHBand": 0x200,
    "noVBand": 0x400,
}
_USUAL_LOOK = 0x4A0
_CORNERS = {"firstRow": "n", "lastRow": "s"}, {"firstCol": "w", "lastCol": "e"}


def read_table(
    table: Any, document: Document, surroundings: Surroundings, read_cell: Callable[[Any, Surroundings], list[Content]]
) -> Table:
    style_name, look = value_of(table, "tblPr/tblStyle"), _look(table)
    whole, table_shading = document.styles.get("table", style_name), table.find(f"{W}tblPr/{W}shd")
    elements = [row for row in _children(table, "tr") if row.find(f"{W}trPr/{W}del") is None]
    rows = []
    for index, row in enumerate(elements):
        header = is_set(row, "trPr/tblHeader")
        across = _regions(0 if header else index, len(elements), look, whole, "Row")
        skipped = min(integer(value_of(row, "trPr/gridBefore")), MAX_SPAN)
        cells = [Cell([]) for _ in range(skipped)]
        members = [cell for cell in _children(row, "tc") if cell.find(f"{W}tcPr/{W}cellDel") is None]
        first_page = last_page = document.page
        for column, cell in enumerate(members):
            span = max(1, min(integer(value_of(cell, "tcPr/gridSpan")), MAX_SPAN))
            if _continues(cell, "hMerge") and cells:
                cells[-1].column_span += span
                continue
            regions = _ordered(across, _regions(column, len(members), look, whole, "Col"))
            style = document.styles.get("table", style_name, regions)
            shadings = (cell.find(f"{W}tcPr/{W}shd"), row.find(f"{W}tblPrEx/{W}shd"), table_shading)
            shading = next((each.attrib for each in shadings if each is not None), style.cell.get("shd"))
            background = document.theme.shaded(surroundings.background, shading)
            document.page = first_page  # Each cell of a row that runs overleaf records the same break.
            is_blank = cell.getparent() is not row and shows_placeholder(cell.getparent().getparent())
            content = (
                [] if is_blank else read_cell(cell, replace(surroundings, background=background, table_style=style))
            )
            last_page = last_page and max(last_page, document.page or 0)
            cells.append(Cell(content, span, _continues(cell, "vMerge")))
        document.page = last_page
        opening = next((each for cell in cells for each in cell.content), None)
        rows.append(Row(cells, header, getattr(opening, "page", last_page)))
    return Table(rows)


def _children(parent: Any, name: str) -> Iterator[Any]:
    """Yield rows or cells, also from within content controls."""
    for child in parent:
        if child.tag == W + name:
            yield child
        elif name_of(child) in ("sdt", "sdtContent", "customXml", "ins", "moveTo"):
            yield from _children(child, name)


def _continues(cell: Any, merge: str) -> bool:
    return value_of(cell, f"tcPr/{merge}", "restart") != "restart"


def _look(table: Any) -> set[str]:
    """Return the options of its style that a table has switched on."""
    look = table.find(f"{W}tblPr/{W}tblLook")
    stated = {} if look is None else look.attrib
    bits = int(stated[VAL], 16) if re.fullmatch(r"[0-9A-Fa-f]{1,4}", stated.get(VAL, "")) else 0
    bits = bits if stated else _USUAL_LOOK
    return {name for name, bit in _LOOK_BITS.items() if stated.get(W + name, str(bits & bit)) not in OFF}


def _regions(index: int, count: int, look: set[str], style: Style, axis: str) -> tuple[str, str]:
    """Return the band and the edge of the table that a row or column is in, each "" if none."""
    option, band, unbanded = ("Row", "Horz", "noHBand") if axis == "Row" else ("Column", "Vert", "noVBand")
    has_first = f"first{option}" in look
    if has_first and index == 0:
        return "", f"first{axis}"
    if f"last{option}" in look and index == count - 1:
        return "", f"last{axis}"
    width = max(integer(setting(style.cell, f"tblStyle{axis}BandSize")), 1)
    return "" if unbanded in look else f"band{(index - has_first) // width % 2 + 1}{band}", ""


def _ordered(row: tuple[str, str], column: tuple[str, str]) -> tuple[str, ...]:
    """Return a cell's regions, each of which overrides those before it."""
    corner = f"{_CORNERS[0][row[1]]}{_CORNERS[1][column[1]]}Cell" if row[1] and column[1] else ""
    return tuple(filter(None, ("wholeTable", column[0], row[0], column[1], row[1], corner)))
