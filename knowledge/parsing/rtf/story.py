"""Gathers a flow of paragraphs and tables: the body, a note, a header or a text box."""

import re
from dataclasses import dataclass, field

from knowledge.parsing.colours import Fill
from knowledge.parsing.elements import TWIPS_PER_POINT
from knowledge.parsing.markers import bullet
from knowledge.parsing.office.paragraphs import heading_rank
from knowledge.parsing.office.tables import Cell, table
from knowledge.parsing.office.text import Paragraph, Run
from knowledge.parsing.office.writer import Writer
from knowledge.parsing.rtf.formatting import State, Tables
from knowledge.parsing.rtf.groups import Word
from knowledge.text.blocks import Block

MAX_COLUMNS = 200  # Of a table whose cells are matched to columns by their edges.
TABLE_WORDS = {"trowd", "trhdr", "trcbpat", "cellx", "clmrg", "clvmrg", "clcbpat", "clcfpat", "clshdng"}
_NUMBER = re.compile(r"\d|\w[.)]|^[IVX]+$|^[A-Z]$")


@dataclass
class _Row:
    cells: list[tuple[Cell, dict[str, int]]]  # With the words that define each.
    is_header: bool


@dataclass
class Story:
    writer: Writer
    tables: Tables
    background: Fill
    is_margin: bool = False  # A header or footer.
    paragraph: Paragraph = field(default_factory=Paragraph)
    blocks: list[Block] = field(default_factory=list)
    _cell: list[Paragraph] = field(default_factory=list)
    _cells: list[list[Paragraph]] = field(default_factory=list)
    _definitions: list[dict[str, int]] = field(default_factory=lambda: [{}])
    _row_words: dict[str, int] = field(default_factory=dict)
    _rows: list[_Row] = field(default_factory=list)

    def set_marker(self, text: str, font: str) -> None:
        text = text.strip()
        is_symbol = font.lower().startswith(("symbol", "wingdings"))
        self.paragraph.marker = text if _NUMBER.search(text) and not is_symbol else text and bullet(text, font)

    def end_paragraph(self, state: State, is_in_table: bool = False) -> None:
        paragraph, self.paragraph = self.paragraph, Paragraph()
        style = self.tables.paragraph_style(state)
        words = style.state.paragraph | state.paragraph
        paragraph.style_name, paragraph.heading = style.name, heading_rank(style.name)
        if paragraph.heading is None and 0 <= words.get("outlinelevel", 9) < 9:
            paragraph.heading = words["outlinelevel"] + 1
        paragraph.level = min(max(words.get("ilvl", 0), 0), 8) if paragraph.marker else 0
        paragraph.indent, paragraph.alignment = words.get("li", 0) / TWIPS_PER_POINT, words.get("alignment", 0) / 2
        paragraph.runs = paragraph.runs or [Run("", self.tables.format(state))]
        if is_in_table or state.is_in_table:
            self._cell.append(paragraph)
        else:
            self._end_table()
            self.blocks += self.writer.blocks(paragraph, self.background)

    def end_cell(self, state: State) -> None:
        self.end_paragraph(state, is_in_table=True)
        self._cells.append(self._cell)
        self._cell = []

    def end_row(self) -> None:
        """Convert the row's cells. Their definitions, with their shading, may come after their text."""
        cells = []
        for index, paragraphs in enumerate(self._cells):
            words = self._row_words | (self._definitions[index] if index < len(self._definitions) else {})
            shading = self.tables.shading(words, "clcbpat" if "clcbpat" in words else "trcbpat", "clcfpat", "clshdng")
            blocks = [block for each in paragraphs for block in self.writer.blocks(each, shading or self.background)]
            cells.append((Cell(blocks), words))
        self._rows += [_Row(cells, "trhdr" in self._row_words)] if cells else []
        self._cells = []

    def define_row(self, word: Word) -> None:
        if word.name == "trowd":
            self._definitions, self._row_words = [{}], {}
        else:
            (self._row_words if word.name.startswith("tr") else self._definitions[-1])[word.name] = word.number
            self._definitions += [{}] * (word.name == "cellx")

    def finish(self, state: State) -> list[Block]:
        if self.paragraph.runs or self.paragraph.attached:
            self.end_paragraph(state)
        self._end_table()
        return self.blocks

    def _end_table(self) -> None:
        if self._cells:
            self.end_row()
        if self._rows:
            header_rows = next((index for index, row in enumerate(self._rows) if not row.is_header), 0)
            self.blocks += table(_grid(self._rows), header_rows)
        self.blocks += [block for each in self._cell for block in self.writer.blocks(each, self.background)]
        self._rows, self._cell = [], []


def _grid(rows: list[_Row]) -> list[list[Cell]]:
    """Lay the cells out in the columns of the row that has most. A cell spans columns by being wider."""
    edges = [words.get("cellx", 0) for _, words in max(rows, key=lambda row: len(row.cells)).cells]
    grid: list[list[Cell]] = []
    blank = Cell()
    for row in rows:
        placed: list[Cell] = []
        opening = blank  # The last cell that began in this row.
        for index, (cell, words) in enumerate(row.cells):
            start = last = len(placed)
            if "cellx" in words and len(row.cells) < len(edges) <= MAX_COLUMNS:
                room = range(start, len(edges) - (len(row.cells) - index - 1))
                last = min(room, key=lambda column: abs(edges[column] - words["cellx"]))
            if "clvmrg" in words and grid and start < len(grid[-1]):
                placed.append(grid[-1][start])
                opening = Cell()
            elif "clmrg" in words and placed and not cell.inline.text.strip():
                opening.column_span += (last - start + 1) * (opening is not blank)
                placed.append(blank)
            else:
                cell.column_span, opening = last - start + 1, cell
                placed.append(cell)
            placed += [blank] * (last - start)
        grid.append(placed)
    return grid
