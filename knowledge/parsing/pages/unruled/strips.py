"""Gathers the text that stands side by side, in whatever order a table's cells were drawn."""

from dataclasses import dataclass
from functools import cached_property

from knowledge.parsing.pages.figures import is_amount, with_whole_figures
from knowledge.parsing.pages.lines import LEADER, MARKER, Cell, Line, wrapped
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pages.unruled.levels import Fragment

MAX_ROW_HEIGHT = 20  # In font sizes. Text that goes further back up the page starts a column.
MAX_STRIP_LINES = 100
BULLETS = "•◦▪■‣"


@dataclass(eq=False)
class Strip:
    """Lines that were drawn in a row, between what is wholly above them and what is wholly below."""

    lines: list[Line]
    box: Rectangle
    order: int
    is_split: bool  # Some of its text stands beside other text.

    @property
    def size(self) -> float:
        return self.lines[0].size

    @cached_property
    def fragments(self) -> list[Fragment]:
        return [
            Fragment(cell, line, self.order + index)
            for index, line in enumerate(self.lines)
            for cell in with_whole_figures(_with_bullets_joined(line.cells))
        ]

    @cached_property
    def has_amounts(self) -> bool:
        """Return whether it has any, not counting a row's number."""
        first = min(self.fragments, key=lambda fragment: fragment.box.left)
        return any(is_amount(each.text) for each in self.fragments if each is not first or len(self.fragments) == 1)


def strips_of(lines: list[Line]) -> list[Strip]:
    strips: list[Strip] = []
    floor = 0  # Strips before this one are in another column of the page.
    for order, line in enumerate(lines):
        start, reach = len(strips), max(cell.box.centre[1] for cell in line.cells)
        while start > floor and strips[start - 1].box.bottom < reach:
            start -= 1
        beside = strips[start:]
        if len(beside) == 1 and _is_marker_of(beside[0], line):
            item = line.with_cells([*beside[0].lines[0].cells, *line.cells])
            strips[-1] = Strip([item], item.box, order, item.has_cells)
        elif beside and _stands_beside(line, beside):
            members = [*(member for strip in beside for member in strip.lines), line]
            is_split = any(strip.is_split for strip in beside) or _is_split(members)
            strips[start:] = [Strip(members, union(member.box for member in members), beside[0].order, is_split)]
        else:
            floor = len(strips) if beside else floor
            strips.append(Strip([line], line.box, order, not line.is_row and line.has_cells))
    return strips


def _is_marker_of(strip: Strip, line: Line) -> bool:
    """Return whether a strip is only the bullet or number of a list item, set a little off the item's line."""
    text = strip.lines[0].text
    is_marker = len(strip.lines) == 1 and " " not in text and MARKER.match(f"{text} ")
    return bool(is_marker) and not line.is_row and strip.box.right < line.box.left and strip.box.is_level_with(line.box)


def _stands_beside(line: Line, strips: list[Strip]) -> bool:
    """Return whether a line is in the same row as the strips that it reaches up to."""
    members = [member for strip in strips for member in strip.lines]
    last = members[-1].cells[-1].box
    goes_up = line.cells[0].box.centre[1] > last.bottom
    return not (
        len(members) > MAX_STRIP_LINES
        or line.box.top - last.bottom > MAX_ROW_HEIGHT * line.size
        or sum(strip.is_split for strip in strips) > 2
        or any(member.is_row for member in (line, *members))
        or (goes_up and line.cells[0].box.shares_column_with(last))
        or (goes_up and line.box.left < last.left)
    )


def _is_split(lines: list[Line]) -> bool:
    """Return whether two texts stand side by side, other than a list's markers, or two columns of one sentence."""
    cells = [cell for line in lines for cell in line.cells if not MARKER.fullmatch(cell.text)]
    cells = [cell for cell in cells if not MARKER.match(f"{cell.text} ") or " " in cell.text]
    edge = min((cell.box.right for cell in cells), default=0)
    left, right = [cell for cell in cells if cell.box.left < edge], [cell for cell in cells if cell.box.left >= edge]
    is_prose = right and len(left) > 1 and right[0].text[0].islower() and min(c.text.count(" ") for c in left) > 3
    return bool(right) and not is_prose and not any(LEADER in cell.text for cell in left)


def _with_bullets_joined(cells: list[Cell]) -> list[Cell]:
    joined: list[Cell] = []
    for cell in cells:
        if joined and joined[-1].text in BULLETS and cell.box.left - joined[-1].box.right < 3 * cell.box.height:
            joined[-1] = wrapped(joined[-1], cell)
        else:
            joined.append(cell)
    return joined
