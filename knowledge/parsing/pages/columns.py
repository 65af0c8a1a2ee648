"""Puts lines in reading order. The order of drawing is nearly always right, so it changes only on evidence."""

from collections import Counter
from itertools import groupby, pairwise

from knowledge.parsing.pages.lines import RIGHT_TO_LEFT, Cell, Line
from knowledge.parsing.pages.page import union

MIN_LINES = 3  # Of a column.
MAX_STACKS = 300


def in_columns(lines: list[Line]) -> list[Line]:
    """Reorder columns of prose that are drawn a line of each in turn, or the right one first."""
    starts = Counter(round(cell.box.left / 4) * 4 for line in lines for cell in line.cells if _is_long(cell))
    for start in sorted(start for start, count in starts.items() if count >= MIN_LINES):
        gutter, parted = start - 4, []
        for crosses, members in groupby(lines, key=lambda line, x=gutter: _crosses(line, x)):  # type: ignore[misc]
            stretch = list(members)
            parted += stretch if crosses else _split_at_gutter(stretch, gutter)
        lines = parted
    return lines


def top_down(lines: list[Line]) -> list[Line]:
    """Put text before the text below it, since a title or a box is often drawn last."""
    stacks: list[list[Line]] = []
    for line in lines:
        if stacks and _follows(stacks[-1][-1], line):
            stacks[-1].append(line)
        else:
            stacks.append([line])
    if len(stacks) > MAX_STACKS:
        return lines
    boxes = [union(line.box for line in stack) for stack in stacks]
    waiting, ordered = set(range(len(stacks))), []

    def take(index: int) -> None:
        waiting.discard(index)
        for other, box in enumerate(boxes):
            if other in waiting and box.bottom >= boxes[index].top and box.shares_column_with(boxes[index]):
                take(other)
        ordered.extend(stacks[index])

    while waiting:
        take(min(waiting))
    return ordered


def _follows(above: Line, line: Line) -> bool:
    is_near = -line.size < above.box.bottom - line.box.top < 2 * line.size
    return (is_near and above.box.shares_column_with(line.box)) or (
        above.is_row and line.is_row and not line.opens_table
    )


def _crosses(line: Line, gutter: float) -> bool:
    return line.is_row or any(cell.box.left < gutter < cell.box.right for cell in line.cells)


def _split_at_gutter(lines: list[Line], gutter: float) -> list[Line]:
    pieces = [
        (is_right, line.with_cells(list(cells)))
        for line in lines
        for is_right, cells in groupby(line.cells, key=lambda cell: cell.box.left >= gutter)
    ]
    left, right = ([line for side, line in pieces if side == wanted] for wanted in (False, True))
    if not (_is_prose(left) and _is_prose(right)):
        return lines
    changes = sum(before != after for (before, _), (after, _) in pairwise(pieces))
    # Fewer changes of side than this mean a table's cells, or sections that each have their columns.
    is_interleaved = changes >= 1.4 * min(len(left), len(right))
    is_reversed = changes == 1 and pieces[0][0] and left[0].box.top > right[-1].box.top
    return left + right if is_interleaved or is_reversed else lines


def _is_long(cell: Cell) -> bool:
    return cell.text.count(" ") >= 3


def _is_prose(lines: list[Line]) -> bool:
    """Return whether enough lines continue the line before, as the rows of a table do not."""
    full = 0.8 * max((line.box.width for line in lines), default=0)
    running_on = sum(
        _is_long(above.cells[0])
        and above.text[-1] not in ".!?؟"
        # A script without capitals shows it only by lines that are full and closely set.
        and (line.text[0].islower() or (_is_caseless(line) and above.box.width > full and _is_close(above, line)))
        for above, line in pairwise(lines)
    )
    return len(lines) >= MIN_LINES and running_on >= max(2, len(lines) / 4)


def _is_caseless(line: Line) -> bool:
    return bool(RIGHT_TO_LEFT.match(line.text)) and len(line.cells) == 1


def _is_close(above: Line, line: Line) -> bool:
    return above.box.bottom - line.box.top < 0.6 * line.size
