"""Places a table's cells in a grid."""

from dataclasses import dataclass, field
from itertools import islice
from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import integer
from knowledge.parsing.inline import InlineText
from knowledge.parsing.reading import Context
from knowledge.text.blocks import Block, TableCell

MAX_COLUMN_SPAN = 100
COLLAPSED = "Collapsed"  # An attribute of ours, on a `col` that its style hides.
_CELL_BYTES = 200  # What a cell takes in memory, counted against the limit on unpacked size.
_EMPTY = TableCell("")


def is_for_layout(table: Element) -> bool:
    """Return whether a table only arranges the page, so that its cells are read as blocks."""
    if table.get("role") in {"presentation", "none"}:
        return True
    first_row = table.find("tr") if table.find("tr") is not None else table.find("*/tr")
    has_header = first_row is not None and len(first_row.findall("th")) > 1
    if not has_header and any(inner.tag in {"table", "h1", "h2"} for inner in islice(table.iter(), 1, None)):
        return True
    cells = list(islice((cell for cell in table.iter() if cell.tag in {"td", "th"} and (len(cell) or cell.text)), 2))
    return len(cells) == 1  # A box around a note or code, or code whose line numbers have been removed.


@dataclass
class _Row:
    section: Element
    cells: list[tuple[Element, InlineText]] = field(default_factory=list)

    @property
    def is_header(self) -> bool:
        filled = [cell for cell, content in self.cells if content.length]
        are_headings = all(cell.tag == "th" and not cell.get("scope", "").startswith("row") for cell in filled)
        return self.section.tag == "thead" or (bool(filled) and are_headings)


@dataclass
class Table:
    section: Element  # The `thead`, `tbody` or `tfoot` being read, or the table itself.
    rows: list[_Row] = field(default_factory=list)
    asides: list[Block] = field(default_factory=list)  # Its pictures and notes, which follow it.
    are_hidden: list[bool] = field(default_factory=list)  # By column.

    def add_columns(self, element: Element) -> None:
        """Note which of the columns of a `col` or a `colgroup` are hidden."""
        for column in element.findall("col") or [element]:
            is_hidden = COLLAPSED in element.attrib or COLLAPSED in column.attrib
            self.are_hidden += [is_hidden] * min(max(integer(column, "span", 1), 1), MAX_COLUMN_SPAN)

    def start_row(self) -> None:
        self.rows.append(_Row(self.section))

    def add_cell(self, cell: Element, content: InlineText) -> None:
        if not self.rows:
            self.start_row()
        self.rows[-1].cells.append((cell, content))

    def grid(self, context: Context) -> list[list[TableCell]]:
        """Return the cells by row. A cell that spans rows is repeated, so that each row can be read alone."""
        rows = sorted(self.rows, key=lambda row: {"thead": 0, "tfoot": 2}.get(row.section.tag, 1))
        grid: list[list[TableCell]] = []
        placed: dict[int, tuple[TableCell, int]] = {}  # Column: its cell, and the last row that it covers.
        is_header, hidden = True, {column for column, is_hidden in enumerate(self.are_hidden) if is_hidden}
        for number, row in enumerate(rows):
            is_header = is_header and (row.is_header or not any(content.length for _, content in row.cells))
            if number and row.section is not rows[number - 1].section:
                placed = {}
            placed = {column: entry for column, entry in placed.items() if entry[1] >= number}
            context.unpack(sum(len(cell.text) + _CELL_BYTES for cell, _ in placed.values()))
            column = 0
            for element, content in row.cells:
                while column in placed:
                    column += 1
                width = min(max(integer(element, "colspan", 1), 1), MAX_COLUMN_SPAN)
                height = integer(element, "rowspan", 1) or len(rows)
                cell = TableCell(content.text, content.marks, width, is_header)
                context.unpack((width - 1) * _CELL_BYTES)
                for offset in range(width):
                    placed[column + offset] = (_EMPTY if offset else cell, number + height - 1)
            columns = range(max(placed, default=-1) + 1)
            grid.append([placed[index][0] if index in placed and index not in hidden else _EMPTY for index in columns])
        return grid
