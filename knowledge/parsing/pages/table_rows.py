"""A table's rows as they stand on a page, and their blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from itertools import takewhile
from typing import Any

from knowledge.parsing.pages.labelled_values import opens_with_values
from knowledge.parsing.pages.lines import Cell, Line, wrapped
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.text.blocks import Block, Kind, TableCell
from knowledge.text.tables import CELL_SEPARATOR

MAX_HEADER_ROWS = 5


@dataclass(eq=False, slots=True)
class Row(Line):
    """A line with a cell for each column of its table."""

    columns: Sequence[Rectangle] = ()  # Only their sides count.
    spans: dict[int, int] = field(default_factory=dict)  # How many columns a merged cell covers, by its first.
    rests: list["Row"] = field(default_factory=list)  # What page breaks cut off.

    @property
    def texts(self) -> list[str]:
        return [cell.text for cell in self.cells]

    def as_line(self) -> Line:
        return replace(Line(**_line_fields(self)), cells=[cell for cell in self.cells if cell.text], is_row=False)


def row_of(model: Line, cells: dict[int, Cell], columns: Sequence[Rectangle], **values: Any) -> Row:
    """Return a row in the style of `model` and on its page, with empty cells for the columns that `cells` lacks."""
    box = union(cell.box for cell in cells.values())
    filled = [
        cells.get(index) or Cell("", box._replace(left=column.left, right=column.left))
        for index, column in enumerate(columns)
    ]
    own: dict[str, Any] = {"cells": filled, "box": box, "is_row": True, "opens_table": False, "columns": columns}
    return Row(**(_line_fields(model) | own | values))


def _line_fields(line: Line) -> dict[str, Any]:
    return {each.name: getattr(line, each.name) for each in fields(Line)}


def stacked(headings: Iterable[Cell]) -> Cell:
    """Join a column's headings from the top down. The box is the lowest one's, as the others cover more columns."""
    cells = list(headings)
    return replace(reduce(wrapped, cells), box=cells[-1].box)


class TableAssembler:
    def add_row(self, blocks: list[Block], line: Line, following: Sequence[Line]) -> None:
        """Append a row's block, with a box for each cell on each page that the cell stands on."""
        parts: list[Line] = [line, *line.rests] if isinstance(line, Row) else [line]
        spans = line.spans if isinstance(line, Row) else {}
        if blocks and blocks[-1].cells:  # Only a header can part a table from the one just above.
            is_header = line.opens_table
        else:
            body = takewhile(lambda row: row.is_row and not row.opens_table, following)
            is_header = not opens_with_values([line, *body])
        cells, boxes, start = [], [], 0
        for index, first in enumerate(line.cells):
            whole = Cell("", first.box)
            for part in parts:
                if (piece := part.cells[index]).text:
                    whole = wrapped(whole, piece)
                    boxes.append(part.box_of(start + len(whole.text) - len(piece.text), piece.text, piece.box))
            cells.append(TableCell(whole.text, whole.marks, spans.get(index, 1)))
            start += len(whole.text) + len(CELL_SEPARATOR)
        blocks.append(Block(Kind.HEADER_ROW if is_header else Kind.ROW, page=line.page, cells=cells, boxes=boxes))
