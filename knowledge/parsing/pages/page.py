"""The geometry of a page that is turned upright: in points, with `top` above `bottom`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Rectangle(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def turned(self, quarters: int) -> "Rectangle":
        """Rotate by quarter turns, anticlockwise about the origin."""
        box = self
        for _ in range(quarters % 4):
            box = Rectangle(-box.top, box.left, -box.bottom, box.right)
        return box

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def is_level_with(self, other: "Rectangle") -> bool:
        return min(self.top, other.top) - max(self.bottom, other.bottom) >= 0.4 * min(self.height, other.height)

    def shares_column_with(self, other: "Rectangle") -> bool:
        return self.left < other.right and other.left < self.right


def union(boxes: Iterable[Rectangle]) -> Rectangle:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return Rectangle(min(lefts), min(bottoms), max(rights), max(tops))


@dataclass(slots=True)
class Word:
    text: str
    box: Rectangle
    size: float
    is_bold: bool = False
    follows_space: bool = True


@dataclass
class Page:
    number: int
    frame: Rectangle
    turns: int = 0  # The quarter turns that made it upright.
    runs: list[list[Word]] = field(default_factory=list)  # Each is level, and they are in the order drawn.
    rules: list[Rectangle] = field(default_factory=list)  # Drawn lines, with no width or no height.
    fields: list[Word] = field(default_factory=list)  # What was filled in, which has no place in that order.

    @property
    def text(self) -> str:
        return "".join(word.text for run in self.runs for word in run)
