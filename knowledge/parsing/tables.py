from collections.abc import Iterable, Sequence
from statistics import median_high

from knowledge.text.blocks import Block, Kind, TableCell

MAX_TITLE_ROWS = 12


def table_blocks(rows: Iterable[Sequence[str | TableCell]], page: int | None = None) -> list[Block]:
    """Return a table's blocks without empty rows and columns. Sparse rows above the header become paragraphs."""
    given = ([TableCell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    filled = [cells for row in given if (cells := {index: cell for index, cell in enumerate(row) if cell.text.strip()})]
    header = _header_index(filled)
    columns = sorted({index for cells in filled[header:] for index in cells})
    blocks = [
        Block(Kind.PARAGRAPH, " ".join(cell.text for cell in cells.values()), page=page) for cells in filled[:header]
    ]
    grid = [[cells.get(index, TableCell("")) for index in columns] for cells in filled[header:]]
    while len(grid) > 2 and (joined := joined_header(*([cell.text for cell in row] for row in grid[:2]))):
        grid[:2] = [list(map(TableCell, joined))]
    return blocks + [Block(Kind.ROW if n else Kind.HEADER_ROW, cells=row, page=page) for n, row in enumerate(grid)]


def joined_header(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    """Return two rows as one header if one heading spans both rows and another spans columns, else None."""
    spans_rows = bool(upper[0].strip()) and upper[0] == lower[0]
    spans_columns = any(below.strip() and not above.strip() for above, below in zip(upper, lower, strict=True))
    if not (spans_rows and spans_columns):
        return None
    joined, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = "" if above == below else above.strip() or group
        joined.append(f"{group} {below}".strip())
    return joined


def _header_index(rows: Sequence[dict[int, TableCell]]) -> int:
    widths = [len(cells) for cells in rows if len(cells) > 1]
    if not widths:
        return len(rows)
    usual = median_high(widths)
    for index, cells in enumerate(rows[:MAX_TITLE_ROWS]):
        is_beside_labels = usual == 2 and index + 1 < len(rows) and list(cells) == list(rows[index + 1])[1:]
        if (len(cells) > 1 and len(cells) * 2 > usual) or is_beside_labels:
            return index
    return next(index for index, cells in enumerate(rows) if len(cells) > 1)
