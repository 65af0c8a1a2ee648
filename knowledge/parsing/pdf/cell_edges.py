"""Finds the sides of the cells that a page draws, which part words however close they stand."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import pairwise

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pdf.glyphs import Glyph
from knowledge.parsing.pdf.objects import Shape

MAX_SPACING = 4.0  # Points, between two cells.
MIN_SIDE = 5.0  # Points.


def edges_between_fills(shapes: list[Shape], turns: int) -> list[Rectangle]:
    """Return an upright line between each two filled boxes side by side, if another row has the same two."""
    rows = defaultdict(set)
    for shape in shapes:
        if shape.outline and shape.outline.is_rectangle and shape.is_filled:
            box = shape.box.turned(turns)
            if min(box.width, box.height) >= MIN_SIDE:
                rows[round(box.bottom), round(box.top)].add(box)
    columns = defaultdict(list)
    for row in rows.values():
        for one, other in pairwise(sorted(row)):
            is_comb = max(one.width, other.width) < 1.2 * one.height  # A form's boxes, one for each letter.
            if -1 < other.left - one.right < MAX_SPACING and not is_comb:
                x = (one.right + other.left) / 2
                columns[round(one.left), round(x), round(other.right)].append(one._replace(left=x, right=x))
    return [edge for edges in columns.values() if len(edges) > 1 for edge in edges]


class Edges:
    """The upright ones of some lines."""

    def __init__(self, lines: list[Rectangle]) -> None:
        self.lines = sorted(line for line in lines if line.width < line.height)
        self.xs = [line.left for line in self.lines]

    def part(self, before: Glyph, glyph: Glyph) -> bool:
        """Return whether one runs between two glyphs."""
        if not self.lines:
            return False
        (start, _), (end, y) = before.box.centre, glyph.box.centre
        between = self.lines[bisect_right(self.xs, start) : bisect_left(self.xs, end)]
        return any(line.bottom < y < line.top for line in between)
