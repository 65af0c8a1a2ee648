"""Upright rectangles on a page. Lengths are in points, from the top left corner."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, areas: Iterable["Area"]) -> "Area":
        lefts, tops, rights, bottoms = zip(*areas, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def overlaps(self, other: "Area") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def contains(self, other: "Area", slack: float = 2) -> bool:
        return (
            max(self.left - other.left, self.top - other.top, other.right - self.right, other.bottom - self.bottom)
            <= slack
        )

    def rotated(self, radians: float, x: float, y: float) -> "Area":
        """Return the bounds of the area once it is turned clockwise about a point."""
        sine, cosine = math.sin(radians), math.cos(radians)
        corners = [(across - x, down - y) for across in (self.left, self.right) for down in (self.top, self.bottom)]
        turned = [(x + across * cosine - down * sine, y + across * sine + down * cosine) for across, down in corners]
        return Area.around(Area(*corner, *corner) for corner in turned)
