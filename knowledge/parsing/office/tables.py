"""Makes tables of cells that hold blocks."""

from collections.abc import Iterable, Sequence

from knowledge.parsing.inline import InlineText
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind, TableCell


class Note(Block):
    """A block of a footnote or an endnote. It stays out of a cell, where it would run into the figure."""


def as_notes(blocks: Iterable[Block]) -> list[Block]:
    return [Note(**vars(block)) for block in blocks]


class Cell:
    """A table cell that holds blocks. One that spans rows is the same object in each."""

    def __init__(self, blocks: Sequence[Block] = (), column_span: int = 1) -> None:
        self.blocks, self.column_span = blocks, column_span
        self.inline = InlineText()
        for block in (block for block in blocks if not isinstance(block, Note)):
            if block.kind == Kind.CODE:
                self.inline.add(block.text, is_code=True)
            else:
                self.inline.add_marked(block.text, block.marks)
            for cell in block.cells:
                self.inline.add_marked(f"{cell.text} ", cell.marks)
            self.inline.add(" ")


def table(rows: Sequence[Sequence[Cell]], header_rows: int = 0) -> list[Block]:
    """Return a table's blocks, followed by its pictures and notes. A table of one column only frames what it holds."""
    held = [block for cell in dict.fromkeys(cell for row in rows for cell in row) for block in cell.blocks]
    if all(len(row) <= 1 for row in rows):
        return held
    grid = (
        [TableCell(cell.inline.text.rstrip(), cell.inline.marks, cell.column_span, index < header_rows) for cell in row]
        for index, row in enumerate(rows)
    )
    return table_blocks(grid) + [block for block in held if block.kind == Kind.PICTURE or isinstance(block, Note)]
