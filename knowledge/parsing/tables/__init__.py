"""Turns rows of cells into a table's blocks, for every format."""

from collections.abc import Iterable, Sequence

from knowledge.parsing.tables.blocks import blocks_of
from knowledge.parsing.tables.rows import Row
from knowledge.text.blocks import Block, TableCell


def table_blocks(rows: Iterable[Sequence[str | TableCell]], page: int | None = None) -> list[Block]:
    """Return a table's blocks, with one header row and no empty rows or columns. Titles become paragraphs."""
    given = ([TableCell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    filled = (cells for row in given if (cells := {index: cell for index, cell in enumerate(row) if cell.text.strip()}))
    blocks = [block for _, block in blocks_of([Row(line, cells) for line, cells in enumerate(filled)])]
    for block in blocks:
        block.page = page
    return blocks
