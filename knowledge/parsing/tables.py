from collections.abc import Iterable, Sequence

from knowledge.layout import Block, Kind


def table_blocks(rows: Iterable[Sequence[str]], page: int | None = None) -> list[Block]:
    """Rows without their empty padding. Lone cells above the header are its title, not part of it."""
    filled = [row for row in rows if any(cell.strip() for cell in row)]
    columns = sorted({index for row in filled for index, cell in enumerate(row) if cell.strip()})
    grid = [[row[index] if index < len(row) else "" for index in columns] for row in filled]
    header = next((index for index, row in enumerate(grid) if _is_header(row)), len(grid))
    blocks = [Block(Kind.PARAGRAPH, "".join(row), page=page) for row in grid[:header]]
    for index, row in enumerate(grid[header:]):
        blocks.append(Block(Kind.ROW if index else Kind.HEADER_ROW, cells=row, page=page))
    return blocks


def _is_header(row: Sequence[str]) -> bool:
    filled = [bool(cell.strip()) for cell in row]
    return sum(filled) > 1 or filled == [False, True]
