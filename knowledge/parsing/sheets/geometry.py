"""Where a sheet's cells lie, in points, to tell what a drawing covers."""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from itertools import accumulate
from typing import NamedTuple


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def shares_of(self, whole: "Rectangle") -> tuple[float, float, float, float] | None:
        """Return the edges as shares of another rectangle's sides, or None if the two do not overlap."""
        if min(self.right, whole.right) <= max(self.left, whole.left) or min(self.bottom, whole.bottom) <= max(
            self.top, whole.top
        ):
            return None
        left, right = ((edge - whole.left) / (whole.right - whole.left) for edge in (self.left, self.right))
        top, bottom = ((edge - whole.top) / (whole.bottom - whole.top) for edge in (self.top, self.bottom))
        return max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)


class Axis:
    """The rows or the columns."""

    def __init__(self, sizes: Mapping[int, float], hidden: Collection[int], default: float, count: int) -> None:
        own = sorted({**sizes, **dict.fromkeys(hidden, 0.0)}.items())
        self.indexes, self.default, self.count = [index for index, _ in own], default, count
        self.extra = list(accumulate((size - default for _, size in own), initial=0.0))

    def start(self, index: int) -> float:
        return index * self.default + self.extra[bisect_left(self.indexes, index)]

    def covered(self, start: float, end: float) -> tuple[int, int]:
        """Return the first and the last of those whose middle lies between two points."""
        first, after = (bisect_left(range(self.count), edge, key=self._middle) for edge in (start, end))
        return first, after - 1

    def _middle(self, index: int) -> float:
        return (self.start(index) + self.start(index + 1)) / 2
