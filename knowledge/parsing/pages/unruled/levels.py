"""The lines of a table's cells, grouped by their height on the page."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

from knowledge.parsing.pages.lines import Cell, Line, wrapped
from knowledge.parsing.pages.page import Rectangle


@dataclass(eq=False, slots=True)
class Fragment:
    """One line of one cell."""

    cell: Cell
    line: Line
    order: int  # Of drawing.
    column: int = 0

    @property
    def box(self) -> Rectangle:
        return self.cell.box

    @property
    def text(self) -> str:
        return self.cell.text


@dataclass(eq=False)
class Level:
    """The fragments at one height, from left to right."""

    y: float
    fragments: list[Fragment]

    @property
    def size(self) -> float:
        return self.fragments[0].line.size

    @property
    def is_bold(self) -> bool:
        return all(fragment.line.is_bold for fragment in self.fragments)

    @property
    def columns(self) -> set[int]:
        return {fragment.column for fragment in self.fragments}


def levels_of(fragments: Iterable[Fragment]) -> list[Level]:
    levels: list[Level] = []
    for fragment in sorted(fragments, key=lambda fragment: -fragment.box.centre[1]):
        if not levels or levels[-1].y - fragment.box.centre[1] > 0.35 * fragment.line.size:
            levels.append(Level(fragment.box.centre[1], []))
        levels[-1].fragments.append(fragment)
    for level in levels:
        level.fragments.sort(key=lambda fragment: fragment.box.left)
    return levels


def cells_of(row: list[Level]) -> dict[int, Cell]:
    """Return a row's cells by column."""
    lines = defaultdict(list)
    for level in row:
        for fragment in level.fragments:
            lines[fragment.column].append(fragment.cell)
    return {column: reduce(wrapped, cells) for column, cells in lines.items()}


def model_of(row: list[Level]) -> Line:
    """Return a line with the row's page, size and weight."""
    return replace(row[-1].fragments[0].line, is_bold=all(level.is_bold for level in row))
