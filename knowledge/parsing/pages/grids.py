"""Finds tables that are drawn with lines."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from knowledge.parsing.pages.lines import Cell, Line, cell_of, line_of, phrases, wrapped
from knowledge.parsing.pages.page import Page, Rectangle, Word, union
from knowledge.parsing.tables import joined_header

TOLERANCE = 3.0  # Points. Lines this close are one line, or meet.
MAX_RULES = 1500  # More than this is a drawing.
MAX_CELL_LENGTH = 2000  # Characters. More than this is a frame around the page's text.
MAX_REPEATED_LENGTH = 200

Phrase = list[Word]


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

    def has_top_edge(self, band: int, column: int) -> bool:
        x, y = (self.xs[column] + self.xs[column + 1]) / 2, self.ys[band + 1]
        return any(abs(r.top - y) <= 2 * TOLERANCE and r.left <= x <= r.right for r in self.across)


def find_grids(rules: list[Rectangle]) -> list[Grid]:
    across = _joined([rule for rule in rules if rule.width > rule.height])
    down = [rule.turned(-1) for rule in _joined([rule.turned(1) for rule in rules if rule.width < rule.height])]
    if len(across) + len(down) > MAX_RULES:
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


def lines_with_tables(page: Page, grids: list[Grid]) -> list[Line]:
    """Return the page's lines in the order drawn, with each table's rows in the place of its first word."""
    contents: dict[Grid, list[Phrase]] = defaultdict(list)
    order: list[Phrase | Grid] = []
    for run in page.runs:
        parts: dict[Grid | None, Phrase] = defaultdict(list)
        for word in run:
            parts[next((grid for grid in grids if grid.box.holds(*word.box.centre)), None)].append(word)
        for grid, words in parts.items():
            if grid is None or grid not in contents:
                order.append(grid or words)
            if grid:
                contents[grid].append(words)
    tables = {grid: _table(grid, runs, page) for grid, runs in contents.items()}
    if not all(tables.values()):
        return lines_with_tables(page, [grid for grid, rows in tables.items() if rows])
    return [line for item in order for line in (tables[item] if isinstance(item, Grid) else [line_of(item, page)])]


def _table(grid: Grid, runs: list[Phrase], page: Page) -> list[Line]:
    """Return the grid's rows, or none if it is not a table."""
    bands: dict[int, list[tuple[int, Cell]]] = defaultdict(list)
    for run in runs:
        for column, phrase in _placed(grid, run):
            band, cell = grid.band_at(phrase[0].box.centre[1]), cell_of(phrase)
            while band + 2 < len(grid.ys) and not grid.has_top_edge(band, column):
                band += 1
            bands[band].append((column, cell))
    used = sorted({column for cells in bands.values() for column, _ in cells})
    if not _is_table(grid, bands, used):
        return []
    model, rows = line_of(runs[0], page), list[Line]()
    for band in sorted(bands, reverse=True):
        for placed in _rows_in_band(bands[band], is_whole_body=len(bands) <= 3):
            box = union(cell.box for _, cell in placed)
            cells = {column: Cell("", box._replace(left=grid.xs[column], right=grid.xs[column])) for column in used}
            for column, cell in placed:
                cells[column] = wrapped(cells[column], cell)
            for index, column in enumerate(used):  # A cell that spans rows is repeated.
                if (
                    rows
                    and not grid.has_top_edge(band, column)
                    and len(rows[-1].cells[index].text) < MAX_REPEATED_LENGTH
                ):
                    cells[column].text = cells[column].text or rows[-1].cells[index].text
            rows.append(replace(model, cells=list(cells.values()), box=box, is_row=True, opens_table=not rows))
    while len(rows) > 2 and (header := joined_header(*([cell.text for cell in row.cells] for row in rows[:2]))):
        joined = [Cell(text, cell.box) for text, cell in zip(header, rows[1].cells, strict=True)]
        rows[:2] = [replace(rows[0], cells=joined, box=union([rows[0].box, rows[1].box]))]
    return rows


def _is_table(grid: Grid, bands: dict[int, list[tuple[int, Cell]]], used: list[int]) -> bool:
    """Return whether the grid is mostly closed and filled, as the crossing lines of a diagram are not."""
    lengths: Counter[tuple[int, int]] = Counter()
    for band, placed in bands.items():
        for column, cell in placed:
            lengths[band, column] += len(cell.text)
    middles = {band: (grid.ys[band] + grid.ys[band + 1]) / 2 for band in bands}
    places = [(band, column) for band in bands for column in used]
    walled = sum(grid.has_left_edge(column, middles[band]) for band, column in places)
    roofed = sum(grid.has_top_edge(*place) or place[0] + 2 == len(grid.ys) for place in places)
    full_rows = sum(count > 1 for count in Counter(band for band, _ in lengths).values())
    is_closed = walled >= 0.6 * len(places) and roofed >= 0.6 * len(places)
    return is_closed and full_rows >= max(2, len(bands) / 2) and max(lengths.values()) <= MAX_CELL_LENGTH


def _placed(grid: Grid, run: Phrase) -> Iterator[tuple[int, Phrase]]:
    y = run[0].box.centre[1]
    for phrase in phrases(run, run[0].size):
        columns = [grid.column_at(word.box.centre[0]) for word in phrase]
        cuts = [i for i in range(1, len(phrase)) if columns[i] != columns[i - 1] and grid.has_left_edge(columns[i], y)]
        for start, end in pairwise([0, *cuts, len(phrase)]):
            column = columns[start]
            is_wide = grid.column_at(phrase[start].box.left + TOLERANCE) < grid.column_at(
                phrase[end - 1].box.right - TOLERANCE
            )
            while is_wide and not grid.has_left_edge(column, y):
                column -= 1  # It runs across a merged cell.
            yield column, phrase[start:end]


def _rows_in_band(placed: list[tuple[int, Cell]], is_whole_body: bool) -> list[list[tuple[int, Cell]]]:
    """Group the cells between two rules as one wrapped row, unless each line looks like a row itself."""
    levels: list[list[tuple[int, Cell]]] = []
    for item in sorted(placed, key=lambda item: -item[1].box.centre[1]):
        if levels and levels[-1][0][1].box.is_level_with(item[1].box):
            levels[-1].append(item)
        else:
            levels.append([item])
    levels = [sorted(level, key=lambda item: item[1].box.left) for level in levels]
    columns = {column for column, _ in placed}
    full = [level for level in levels if len({column for column, _ in level}) > max(1, len(columns) / 2)]
    has_figures = sum(any(_is_figure(cell.text) for _, cell in level) for level in full) == len(full) > 1
    is_list = is_whole_body and len(full) > 3 and not any(level[0][1].text[:1].islower() for level in full)
    if not ((has_figures or is_list) and len(full) >= 0.7 * len(levels)):
        return [[item for level in levels for item in level]]
    rows: list[list[tuple[int, Cell]]] = []
    for level in levels:
        if level in full or not rows:
            rows.append([])
        rows[-1] += level
    return rows


def _is_figure(text: str) -> bool:
    return bool(re.fullmatch(r"[^\w]*\d[\d\W]*", text))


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
