"""What the reader of an element is told of its place: the formatting, the backgrounds and the open list."""

from typing import Any, NamedTuple

from knowledge.parsing.colours import UNKNOWN, Fill
from knowledge.parsing.office.text import Format


class Scope(NamedTuple):
    """What an element takes from where it stands."""

    format: Format = Format()
    background: Fill = UNKNOWN
    page: Fill = UNKNOWN
    behind_shapes: Fill = UNKNOWN  # What shows through a text box that has no fill.
    depth: int = 0  # Of lists.
    list_style: Any = None
    counts: dict[int, int] | None = None  # The open list's numbers, by level.
    is_margin: bool = False  # A header or footer.

    def apart(self, background: Fill) -> "Scope":
        """Return the scope of a cell, note or text box within this one."""
        return Scope(
            self.format._replace(shading=None), background, self.page, self.behind_shapes, is_margin=self.is_margin
        )
