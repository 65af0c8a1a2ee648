"""Finds the grids that a page's lines form."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from knowledge.parsing.pages.page import Rectangle, union

TOLERANCE = 3.0  # Points. Lines this close are one line, or meet.
MAX_RULES = 1500  # More than this is a drawing.


@dataclass(eq=False)
class Grid:
    box: Rectangle
    across: list[Rectangle]
    down: list[Rectangle]

    def __post_init__(self) -> None:
        self.xs = _distinct([self.box.left, self.box.right, *(rule.left for rule in self.down)])
        self.ys = _distinct([self.box.bottom, self.box.top, *(rule.top for rule in self.across)])

    def column_at(self, x: float) -> int:
        return min(max(bisect_right(self.xs, x), 1), len(self.xs) - 1) - 1

    def band_at(self, y: float) -> int:
        """Return the index of the band between two horizontal rules that holds `y`, counted from the foot."""
        return min(max(bisect_right(self.ys, y), 1), len(self.ys) - 1) - 1

    def has_left_edge(self, column: int, y: float) -> bool:
        x = self.xs[column]
        return not column or any(abs(r.left - x) <= 2 * TOLERANCE and r.bottom <= y <= r.top for r in self.down)

    def merged_ranges(self, band: int) -> list[range]:
        """Return for each column the columns that no rule parts it from, in this band."""
        y, count = (self.ys[band] + self.ys[band + 1]) / 2, len(self.xs) - 1
        starts = [column for column in range(count) if self.has_left_edge(column, y)]
        return [range(start, end) for start, end in pairwise([*starts, count]) for _ in range(start, end)]

    def has_top_edge(self, band: int, column: int) -> bool:
        x, y = (self.xs[column] + self.xs[column + 1]) / 2, self.ys[band + 1]
        return any(abs(r.top - y) <= 2 * TOLERANCE and r.left <= x <= r.right for r in self.across)


def horizontal_rules(rules: list[Rectangle]) -> list[Rectangle]:
    """Return the whole horizontal lines, or none if there are so many that they are a drawing."""
    across = _joined([rule for rule in rules if rule.width > rule.height])
    return across if len(across) <= MAX_RULES else []


def find_grids(across: list[Rectangle], rules: list[Rectangle]) -> list[Grid]:
    down = [rule.turned(-1) for rule in _joined([rule.turned(1) for rule in rules if rule.width < rule.height])]
    if not across or len(across) + len(down) > MAX_RULES:
        return []
    groups: list[tuple[set[Rectangle], list[Rectangle]]] = []
    for rule in down:
        crossed, members = {other for other in across if _meet(other, rule)}, [rule]
        for group in [group for group in groups if group[0] & crossed]:
            groups.remove(group)
            crossed, members = crossed | group[0], members + group[1]
        groups.append((crossed, members))
    grids = [Grid(union([*crossed, *members]), list(crossed), members) for crossed, members in groups]
    return sorted((grid for grid in grids if len(grid.xs) > 2 and len(grid.ys) > 2), key=lambda grid: grid.box.width)


def _joined(rules: list[Rectangle]) -> list[Rectangle]:
    """Merge horizontal segments that touch into whole lines."""
    heights = _distinct([rule.top for rule in rules])
    joined: list[Rectangle] = []
    for y, left, right in sorted((heights[bisect_right(heights, r.top) - 1], r.left, r.right) for r in rules):
        if joined and joined[-1].top == y and left <= joined[-1].right + TOLERANCE:
            joined[-1] = joined[-1]._replace(right=max(right, joined[-1].right))
        else:
            joined.append(Rectangle(left, y, right, y))
    return [rule for rule in joined if rule.width > 2 * TOLERANCE]


def _distinct(values: list[float]) -> list[float]:
    distinct: list[float] = []
    for value in sorted(values):
        if not distinct or value - distinct[-1] > TOLERANCE:
            distinct.append(value)
    return distinct


def _meet(across: Rectangle, down: Rectangle) -> bool:
    reach = 1.5 * TOLERANCE
    return (
        across.left - reach <= down.left <= across.right + reach
        and down.bottom - reach <= across.top <= down.top + reach
    )
