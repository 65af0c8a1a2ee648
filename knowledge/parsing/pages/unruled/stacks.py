"""Puts together a table that is drawn, or that OCR reads, a column at a time."""

from knowledge.parsing.pages.figures import is_figure, with_whole_figures
from knowledge.parsing.pages.lines import Line

MAX_COLUMNS = 60
MIN_COLUMN_LINES = 2


def with_columns_joined(lines: list[Line]) -> list[Line]:
    """Return the lines with each such column's cells in the lines that they are level with."""
    stacks: list[list[Line]] = []
    for line in lines:
        if stacks and line.box.centre[1] < stacks[-1][-1].box.bottom:
            stacks[-1].append(line)
        else:
            stacks.append([line])
    of_figures = [_opens_with_figures(stack) for stack in stacks]
    if not any(of_figures[1:]) or len(stacks) > MAX_COLUMNS:
        return lines
    result = stacks[0]
    for index, stack in enumerate(stacks[1:], 1):
        result = _merged(result, stack, any(of_figures[max(index - 1, 1) : index + 4])) or [*result, *stack]
    return result


def _merged(earlier: list[Line], stack: list[Line], is_near_figures: bool) -> list[Line]:
    """Return the earlier lines with the stack's beside them, or none if the stack is not their next column."""
    column = [line for line in stack if line.box.top > min(each.box.bottom for each in earlier[-200:])]
    if len(column) < MIN_COLUMN_LINES or any(line.is_row for line in column):
        return []
    merged, mates, position = list(earlier), [], len(earlier)
    for line in reversed(column):
        while position and merged[position - 1].box.top < line.box.centre[1]:
            position -= 1
        mate = merged[position - 1] if position else None
        if not (mate and mate.box.is_level_with(line.box)):
            merged.insert(position, line)
            continue
        if mate.is_row or any(cell.box.shares_column_with(line.box) for cell in mate.cells):
            return []
        merged[position - 1] = mate.with_cells(sorted([*mate.cells, *line.cells], key=lambda cell: cell.box.left))
        mates.append(mate)
        position -= 1
    is_aligned = len(mates) >= max(0.7 * len(column), MIN_COLUMN_LINES + (not _opens_with_figures(stack)))
    is_prose = sum(line.text[0].islower() and line.text.count(" ") > 3 for line in [*mates, *column]) > len(mates) / 3
    is_table = is_near_figures or all(mate.has_cells for mate in mates)
    return [*merged, *stack[len(column) :]] if is_aligned and is_table and not is_prose else []


def _opens_with_figures(stack: list[Line]) -> bool:
    lines = (line for line in stack[:4] if not line.is_row)
    return sum(all(is_figure(cell.text) for cell in with_whole_figures(line.cells)) for line in lines) >= 2
