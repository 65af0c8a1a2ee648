"""Reads the tables that are drawn with a grid."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from knowledge.parsing.pages.figures import CLOSING, OPENING, is_amount, is_figure, without_leader
from knowledge.parsing.pages.grids import TOLERANCE, Grid
from knowledge.parsing.pages.lines import Line, cell_of, line_of, phrases
from knowledge.parsing.pages.page import Page, Word
from knowledge.parsing.pages.ruled_headers import with_header_joined
from knowledge.parsing.pages.table_rows import Row, row_of
from knowledge.parsing.pages.unruled.gutters import Gutters
from knowledge.parsing.pages.unruled.levels import Fragment, Level, cells_of, levels_of, model_of
from knowledge.parsing.pages.unruled.rows import find_rows

MAX_CELL_LENGTH = 2000  # Characters. More than this is a frame around the page's text.
MAX_REPEATED_LENGTH = 200

Phrase = list[Word]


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
    lines = iter(Gutters(replace(page, runs=[item for item in order if isinstance(item, list)])).lines())
    return [line for item in order for line in (tables[item] if isinstance(item, Grid) else [next(lines)])]


def _table(grid: Grid, runs: list[Phrase], page: Page) -> list[Line]:
    """Return the grid's rows, or none if it is not a table."""
    bands: dict[int, list[Fragment]] = defaultdict(list)
    for order, run in enumerate(runs):
        style = replace(line_of(run[:1], page), is_bold=all(word.is_bold for word in run))
        for column, phrase in _placed(grid, run):
            band = grid.band_at(phrase[0].box.centre[1])
            while band + 2 < len(grid.ys) and not grid.has_top_edge(band, column):
                band += 1
            if (cell := without_leader(cell_of(phrase))).text:
                bands[band].append(Fragment(cell, style, order, column))
    ranges = {band: grid.merged_ranges(band) for band in bands}
    if not _is_table(grid, bands, ranges):
        return []
    merged = {band: _merge_cells(fragments, ranges[band]) for band, fragments in bands.items()}
    _join_sign_columns(bands, merged)
    used = sorted({fragment.column for fragments in bands.values() for fragment in fragments})
    columns = [grid.box._replace(left=grid.xs[column], right=grid.xs[column + 1]) for column in used]
    rows: list[Row] = []
    for band in sorted(bands, reverse=True):
        for fragment in bands[band]:
            fragment.column = used.index(fragment.column)
        covered = [[index for index, column in enumerate(used) if column in span] for span in merged[band]]
        spans = {indexes[0]: len(indexes) for indexes in covered if len(indexes) > 1}
        levels = levels_of(bands[band])
        for group in find_rows(levels, columns, []) if _holds_rows(levels, len(bands) <= 3) else [levels]:
            row = row_of(model_of(group), cells_of(group), columns, spans=dict(spans))
            for index, column in enumerate(used if rows else []):  # A cell that spans rows is repeated.
                above = rows[-1].cells[index]
                is_open = above.text and not row.cells[index].text and not grid.has_top_edge(band, column)
                if is_open and len(above.text) < MAX_REPEATED_LENGTH:
                    row.cells[index] = above
                    row.spans |= {index: rows[-1].spans[index]} if index in rows[-1].spans else {}
            rows.append(row)
    return with_header_joined(rows)


def _is_table(grid: Grid, bands: dict[int, list[Fragment]], ranges: dict[int, list[range]]) -> bool:
    """Return whether the grid is mostly closed and filled, as the crossing lines of a diagram are not."""
    lengths: Counter[tuple[int, int]] = Counter()
    for band, fragments in bands.items():
        for fragment in fragments:
            lengths[band, fragment.column] += len(fragment.text)
    used = {column for _, column in lengths}
    places = [(band, column) for band in bands for column in used]
    walled = sum(ranges[band][column].start == column for band, column in places)
    roofed = sum(grid.has_top_edge(*place) or place[0] + 2 == len(grid.ys) for place in places)
    full_rows = sum(count > 1 for count in Counter(band for band, _ in lengths).values())
    is_closed = walled >= 0.6 * len(places) and roofed >= 0.6 * len(places)
    # Overleaf there may be little but the rest of a split row.
    needed = 1 if walled == roofed == len(places) and len(bands) == 2 else max(2, len(bands) / 2)
    return is_closed and full_rows >= needed and max(lengths.values()) <= MAX_CELL_LENGTH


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


def _merge_cells(fragments: list[Fragment], ranges: list[range]) -> list[range]:
    """Move the text of each merged cell to its first column, and return the columns of these cells."""
    within: dict[range, list[Fragment]] = defaultdict(list)
    for fragment in fragments:
        within[ranges[fragment.column]].append(fragment)
    merged = []
    for columns, members in within.items():
        # Without a rule between them, figures and texts side by side still keep to their columns.
        is_one = max(each.box.left for each in members) < min(each.box.right for each in members)
        is_figure_in_place = members[0].column != columns.start and is_amount(members[0].text)
        if len(columns) > 1 and is_one and not is_figure_in_place:
            merged.append(columns)
            for fragment in members:
                fragment.column = columns.start
    return merged


def _join_sign_columns(bands: dict[int, list[Fragment]], merged: dict[int, list[range]]) -> None:
    """Move the text of a column that has only currency signs or closing brackets to the column of their figures."""
    texts = defaultdict(set)
    for band, fragments in bands.items():
        starts = {span.start for span in merged[band]}
        for fragment in (each for each in fragments if each.column not in starts):
            texts[fragment.column].add(fragment.text)
    steps = {
        column: step
        for column, members in texts.items()
        for step, pattern in ((1, OPENING), (-1, CLOSING))
        if all(map(pattern.fullmatch, members)) and any(map(is_amount, texts.get(column + step, ())))
    }
    for fragment in (each for fragments in bands.values() for each in fragments):
        fragment.column += steps.get(fragment.column, 0)


def _holds_rows(levels: list[Level], is_whole_body: bool) -> bool:
    """Return whether the lines between two rules are several rows, and not one whose cells wrap."""
    if len(levels) == 1:
        return False
    columns = {column for level in levels for column in level.columns}
    full = [level for level in levels if len(level.columns) > max(1, len(columns) / 2)]
    with_figures = sum(any(is_figure(fragment.text) for fragment in level.fragments) for level in full)
    is_list = is_whole_body and len(full) > 3 and not any(level.fragments[0].text[0].islower() for level in full)
    labelled = sum(0 in level.columns and any(is_amount(each.text) for each in level.fragments[1:]) for level in levels)
    complete = [level for level in levels if len(level.columns) == len(columns) > 3]
    if is_whole_body and sum(not any(each.text[0].islower() for each in level.fragments) for level in complete) > 1:
        labelled = sum(sum(any(map(str.isdigit, each.text)) for each in level.fragments) > 2 for level in complete)
    is_mostly_full = len(full) >= 0.7 * len(levels)
    return labelled > (1 if is_whole_body else 2) or ((with_figures == len(full) > 1 or is_list) and is_mostly_full)
