"""Finds tables without lines, by how their cells align."""

import re
from dataclasses import replace
from itertools import groupby, pairwise

from knowledge.parsing.pages.lines import Cell, Line, wrapped
from knowledge.parsing.pages.page import union

MAX_CELL_LINES = 8
MIN_ROWS = 3  # Of a table that is drawn a column at a time.


def with_unruled_tables(lines: list[Line]) -> list[Line]:
    lines = _with_wrapped_cells(_join_columns(lines))
    flags = [line.has_cells and not line.is_row for line in lines]
    result: list[Line] = []
    for is_row, members in groupby(zip(flags, lines, strict=True), key=lambda pair: pair[0]):
        run = [line for _, line in members]
        result += _aligned(run) if is_row and (len(run) > 1 or len(run[0].cells) > 3) else run
    return result


def _join_columns(lines: list[Line]) -> list[Line]:
    """Join columns that are drawn one after another, if all lines are level and one column is figures."""
    stacks: list[list[Line]] = []
    for line in lines:
        if stacks and line.box.centre[1] < stacks[-1][-1].box.bottom:
            stacks[-1].append(line)
        else:
            stacks.append([line])
    if not any(map(_opens_with_figures, stacks[1:])):
        return lines
    result = stacks[0]
    for index, stack in enumerate(stacks[1:], 1):
        tail = next((i for i in reversed(range(len(result))) if result[i].box.is_level_with(stack[0].box)), len(result))
        pairs = list(zip(result[tail:], stack, strict=False))
        is_beside = all(a.box.is_level_with(b.box) and a.box.right < b.box.left and not a.is_row for a, b in pairs)
        is_table = any(map(_opens_with_figures, stacks[index : index + 4])) or all(a.has_cells for a, _ in pairs)
        if is_beside and is_table and MIN_ROWS <= len(pairs) == len(result) - tail:
            result[tail:] = [a.with_cells([*a.cells, *b.cells]) for a, b in pairs] + stack[len(pairs) :]
        else:
            result += stack
    return result


def _opens_with_figures(stack: list[Line]) -> bool:
    return sum(bool(re.fullmatch(r"\W*\d[\d\W]*", line.text)) for line in stack[:MIN_ROWS]) >= MIN_ROWS - 1


def _with_wrapped_cells(lines: list[Line]) -> list[Line]:
    result: list[Line] = []
    for line in lines:
        start = _start_of_row(result, line) if _has_column(line, lines, result) else None
        if start is not None:
            row = result[start]
            for rest in result[start + 1 :]:
                row = _extended(row, rest)
            result[start:] = [row.with_cells([*row.cells, *line.cells])]
        elif result and _runs_on(result[-1], line):
            result[-1] = _extended(result[-1], line)
        else:
            result.append(line)
    return result


def _has_column(line: Line, lines: list[Line], earlier: list[Line]) -> bool:
    """Return whether the text goes back up to this line, and does the like elsewhere; two text boxes do so once."""
    if not earlier or line.is_row or line.box.centre[1] < earlier[-1].box.centre[1]:
        return False
    return any(
        other is not line
        and (index or other.box.centre[1] > before.box.top)
        and abs(cell.box.left - line.box.left) < line.size
        for before, other in pairwise(lines)
        for index, cell in enumerate(other.cells)
    )


def _start_of_row(lines: list[Line], line: Line) -> int | None:
    for index in reversed(range(max(len(lines) - MAX_CELL_LINES, 0), len(lines))):
        if lines[index].is_row or lines[index].box.right > line.box.left:
            return None
        if abs(lines[index].box.top - line.box.top) < line.size / 2:
            return index
    return None


def _runs_on(row: Line, line: Line) -> bool:
    if row.is_row or line.is_row or not row.has_cells or len(line.cells) > len(row.cells):
        return False
    under = [[above for above in row.cells if above.box.shares_column_with(cell.box)] for cell in line.cells]
    if (
        not all(len(cells) == 1 for cells in under)
        or not -line.size < under[0][0].box.bottom - line.box.top < line.size / 2
    ):
        return False
    skips_first_column = line.box.left > row.cells[0].box.right
    is_lower_case = all(cell.text[0].islower() for cell in line.cells) and not row.text[0].islower()
    return is_lower_case or (skips_first_column and len(line.cells) == 1 and not line.text[0].isdigit())


def _extended(row: Line, line: Line) -> Line:
    cells = list(row.cells)
    for cell in line.cells:
        index = _nearest(cells, cell)
        cells[index] = wrapped(cells[index], cell)
    return row.with_cells(cells)


def _aligned(rows: list[Line]) -> list[Line]:
    """Give each row the empty cells that it lacks, so that no value slips under the wrong heading."""
    widest = max(len(row.cells) for row in rows)
    full = [row.cells for row in rows if len(row.cells) == widest]
    columns = [Cell("", union(cell.box for cell in cells)) for cells in zip(*full, strict=True)]
    for cell in (cell for row in rows for cell in row.cells):
        if not any(column.box.shares_column_with(cell.box) for column in columns):
            columns = sorted([*columns, Cell("", cell.box)], key=lambda column: column.box.left)
    aligned = []
    for row in rows:
        places = [_nearest(columns, cell) for cell in row.cells]
        by_place = dict(zip(places, row.cells, strict=True))
        cells = [by_place.get(index, column) for index, column in enumerate(columns)]
        aligned.append(replace(row, cells=cells if places == sorted(by_place) else row.cells, is_row=True))
    aligned[0].opens_table = True
    return aligned


def _nearest(columns: list[Cell], cell: Cell) -> int:
    overlaps = [min(column.box.right, cell.box.right) - max(column.box.left, cell.box.left) for column in columns]
    return overlaps.index(max(overlaps))
