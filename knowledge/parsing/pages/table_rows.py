"""Turns the lines that are table rows into blocks, across page breaks."""

from knowledge.parsing.pages.lines import Line
from knowledge.text.blocks import Block, Kind, TableCell
from knowledge.text.layout import CELL_SEPARATOR


class TableAssembler:
    def __init__(self) -> None:
        self.header: list[str] = []

    def add_row(self, blocks: list[Block], line: Line) -> None:
        texts = [cell.text for cell in line.cells]
        follows_row = bool(blocks and blocks[-1].cells)
        is_overleaf = follows_row and blocks[-1].page != line.page and len(texts) == len(self.header)
        if is_overleaf and texts == self.header:
            return
        if not follows_row or (line.opens_table and not is_overleaf):
            self.header = texts
        kind = Kind.HEADER_ROW if self.header is texts else Kind.ROW
        cells = [TableCell(cell.text, cell.marks) for cell in line.cells]
        blocks.append(Block(kind, page=line.page, cells=cells, boxes=[line.box_of(0, CELL_SEPARATOR.join(texts))]))
