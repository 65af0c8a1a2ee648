"""The geometry of a page that is turned upright: in points, with `top` above `bottom`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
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

    @property
    def area(self) -> float:
        return self.width * self.height

    def turned(self, quarters: int) -> "Rectangle":
        """Rotate by quarter turns, anticlockwise about the origin."""
        box = self
        for _ in range(quarters % 4):
            box = Rectangle(-box.top, box.left, -box.bottom, box.right)
        return box

    def mirrored(self) -> "Rectangle":
        return Rectangle(-self.right, self.bottom, -self.left, self.top)

    def grown(self, margin: float) -> "Rectangle":
        return Rectangle(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin)

    def within(self, other: "Rectangle") -> "Rectangle":
        """Return the part that is inside another box. It has no width or no height if they do not meet."""
        left, bottom = max(self.left, other.left), max(self.bottom, other.bottom)
        return Rectangle(left, bottom, max(min(self.right, other.right), left), max(min(self.top, other.top), bottom))

    def encloses(self, other: "Rectangle") -> bool:
        return self.holds(other.left, other.bottom) and self.holds(other.right, other.top)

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
    is_code: bool = False  # Its font is monospaced.
    link: str = ""
    is_placed: bool = False  # The file moves to it, and types no space before it.
    opens_cell: bool = False  # The side of a drawn cell is before it.


@dataclass
class Page:
    number: int
    frame: Rectangle
    turns: int = 0  # The quarter turns that made it upright.
    runs: list[list[Word]] = field(default_factory=list)  # Each is level, and they are in the order drawn.
    rules: list[Rectangle] = field(default_factory=list)  # Drawn lines, with no width or no height.
    cell_edges: list[Rectangle] = field(default_factory=list)  # Where two filled cells meet.
    fields: list[Word] = field(default_factory=list)  # What was filled in, which has no place in that order.
    is_mirrored: bool = False  # So that a page in a right-to-left script is laid out like any other.

    @property
    def text(self) -> str:
        return "".join(word.text for run in self.runs for word in run)

    def mirrored(self) -> "Page":
        """Return the page with left and right exchanged."""

        def flipped(words: list[Word]) -> list[Word]:
            return [replace(word, box=word.box.mirrored()) for word in words]

        return replace(
            self,
            frame=self.frame.mirrored(),
            runs=[flipped(run) for run in self.runs],
            rules=[rule.mirrored() for rule in self.rules],
            cell_edges=[edge.mirrored() for edge in self.cell_edges],
            fields=flipped(self.fields),
            is_mirrored=not self.is_mirrored,
        )
