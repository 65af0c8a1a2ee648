"""Joins the lines of a table's header, so that each column has all the headings that stand over it."""

from collections.abc import Sequence
from itertools import groupby

from knowledge.parsing.pages.figures import is_amount, is_period
from knowledge.parsing.pages.lines import Cell
from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pages.table_rows import MAX_HEADER_ROWS, stacked
from knowledge.parsing.pages.table_units import is_unit_line
from knowledge.parsing.pages.unruled.levels import Fragment, Level
from knowledge.parsing.pages.unruled.rows import is_ruled_off


def header_length(rows: list[list[Level]], columns: Sequence[Rectangle], rules: list[Rectangle]) -> int:
    """Return how many of a table's rows are its header."""
    cells = [{each.column: each.text for level in reversed(row) for each in level.fragments} for row in rows]
    of_amounts = {column for row in cells for column, text in row.items() if column and is_amount(text)}
    if any(is_amount(text) for text in cells[0].values()):
        return 1
    length, headed = 1, set(cells[0])
    for index, row in enumerate(cells[1 : min(MAX_HEADER_ROWS, len(rows) - 1)], 1):
        is_unit = is_unit_line(row.get(0, ""))
        if any(map(is_amount, row.values())) or (set(row) == {0} and not is_unit):
            break
        adds_columns = bool(set(row) - headed - {0})
        is_over_amounts = bool(of_amounts) and of_amounts <= set(row)
        if is_ruled_off(rows[index - 1][-1], rows[index][0], columns, rules) and not (adds_columns or is_unit):
            break
        is_partial = 0 not in row or 0 not in headed
        is_bold = all(level.is_bold for level in rows[index]) and not rows[-1][0].is_bold
        is_ruled_below = is_ruled_off(rows[index][-1], rows[index + 1][0], columns, rules)
        is_subheader = is_partial and (adds_columns or is_bold or is_ruled_below or is_over_amounts)
        if not (is_unit or is_subheader or (0 not in row and of_amounts)):
            break
        length, headed = index + 1, headed | set(row)
    return length


def header_cells(levels: list[Level], columns: Sequence[Rectangle], rules: list[Rectangle]) -> dict[int, Cell]:
    """Return the full heading of each column that has any."""
    cells: dict[int, Cell] = {}
    unit = next(filter(_is_unit, levels), None)
    levels = [level for level in levels if level is not unit or len(levels) == 1]
    below: dict[int, list[Fragment]] = {}
    for level in reversed(levels):
        under = [rule for rule in rules if 0 < level.y - rule.top < 1.3 * level.size and rule.left > columns[0].right]
        for fragment, span in zip(level.fragments, _spans(level, below, columns, under), strict=True):
            for column in span:
                cells[column] = stacked([fragment.cell, cells[column]]) if column in cells else fragment.cell
        for fragment in level.fragments:
            if not _is_wide(fragment, columns):
                below.setdefault(fragment.column, []).append(fragment)
    if unit and unit not in levels:
        first, [stated] = cells.get(0), unit.fragments
        cells[0] = stacked([first, stated.cell]) if first else stated.cell
    return cells


def _is_unit(level: Level) -> bool:
    """Return whether a line of the header is only a unit line, and not the end of one column's heading."""
    first = level.fragments[0]
    return len(level.fragments) == 1 and is_unit_line(first.text) and not first.text[0].islower()


def _spans(
    level: Level, below: dict[int, list[Fragment]], columns: Sequence[Rectangle], rules: list[Rectangle]
) -> list[list[int]]:
    """Return the columns that each fragment stands over. `below` has the headings of single columns, lowest first."""
    groups = [fragment for fragment in level.fragments if fragment.column]
    spans = {fragment: _covered(fragment.box, columns) or [fragment.column] for fragment in groups}
    lower = {column for column in below if column}
    underlined = {
        fragment: covered
        for fragment in groups
        for rule in rules
        if [each for each in level.fragments if each.box.shares_column_with(rule)] == [fragment]
        and len(lower.intersection(covered := _covered(rule, columns))) > 1
    }
    spans |= underlined
    taken = {column for span in spans.values() for column in span}
    if len(underlined) < len(groups) < len(lower) and not taken >= lower:
        if repeats := _repeats(groups, below, spans):
            spans |= repeats | underlined
        else:
            for fragment in (each for each in groups if each not in underlined):
                spans[fragment] = _widened(fragment, spans[fragment], below, taken, columns, 0 in level.columns)
                taken |= set(spans[fragment])
        if 0 in level.columns and 0 not in below:  # In the top row, a gap above a heading is part of a merged cell.
            _fill_gaps(spans, lower)
    return [spans.get(fragment, [0]) for fragment in level.fragments]


def _fill_gaps(spans: dict[Fragment, list[int]], lower: set[int]) -> None:
    """Give each lower heading that has nothing over it to the group beside it, the left one first."""
    owners = {column: fragment for fragment, span in spans.items() for column in span if column in lower}
    for step in (1, -1):
        for column in sorted(lower)[::step]:
            if column not in owners and (owner := owners.get(column - step)):
                owners[column] = owner
                spans[owner].append(column)


def _repeats(
    groups: list[Fragment], below: dict[int, list[Fragment]], spans: dict[Fragment, list[int]]
) -> dict[Fragment, list[int]]:
    """Return the spans where the lower headings tell them: they repeat under each group, or are a run of periods."""
    lower = sorted(column for column in below if column)
    headings = {column: " ".join(fragment.text for fragment in below[column]) for column in lower}
    runs: list[list[int]] = []
    for _, members in groupby(lower, key=lambda column: is_period(headings[column])):
        runs.append([])
        for column in members:
            if runs[-1] and headings[column] == headings[runs[-1][0]]:
                runs.append([])
            runs[-1].append(column)
    found: dict[Fragment, list[int]] = {}
    for run in runs:
        texts = [headings[column] for column in run]
        is_group = is_period(texts[0]) or sum([headings[column] for column in each] == texts for each in runs) > 1
        over = [fragment for fragment in groups if set(spans[fragment]) & set(run)]
        if len(run) > 1 and is_group and len(over) == 1:
            found[over[0]] = sorted({*run, *found.get(over[0], spans[over[0]])})
    return found


def _widened(
    fragment: Fragment,
    span: list[int],
    below: dict[int, list[Fragment]],
    taken: set[int],
    columns: Sequence[Rectangle],
    is_top_row: bool,
) -> list[int]:
    """Return the widest range of free columns that a heading is centred over, or starts."""
    size, own = fragment.line.size, below.get(span[0])
    is_alone = len(span) == 1 and not _is_wide(fragment, columns)
    if is_alone and not own:
        return span
    # In a header that is aligned at the bottom, a heading of two lines looks the same as one over several columns.
    if is_alone and own and not is_top_row and fragment.box.bottom - own[-1].box.top < 0.4 * size:
        return span
    first, last = span[0], span[-1]
    while first - 1 in below and first - 1 not in taken and first > 1:
        first -= 1
    while last + 1 in below and last + 1 not in taken:
        last += 1

    def offset(start: int, end: int) -> float:
        return abs((columns[start].left + columns[end].right) / 2 - fragment.box.centre[0])

    if is_top_row and abs(fragment.box.left - columns[span[0]].left) < size / 4 < offset(span[0], span[-1]):
        return list(range(span[0], last + 1))
    ranges = [(start, end) for start in range(first, span[0] + 1) for end in range(span[-1], last + 1)]
    best = min(offset(*each) for each in ranges)
    start, end = max((each for each in ranges if offset(*each) < best + 1.5 * size), key=lambda each: each[1] - each[0])
    return list(range(start, end + 1))


def _covered(box: Rectangle, columns: Sequence[Rectangle]) -> list[int]:
    return [index for index, column in enumerate(columns) if index and column.shares_column_with(box)]


def _is_wide(fragment: Fragment, columns: Sequence[Rectangle]) -> bool:
    """Return whether a heading lies across columns or between them."""
    return bool(fragment.column) and len(_covered(fragment.box, columns)) != 1
