"""Finds tables that have no grid, by how their cells align. Horizontal rules help where there are any."""

from collections.abc import Sequence

from knowledge.parsing.pages.figures import is_period
from knowledge.parsing.pages.lines import Line
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pages.table_rows import Row, row_of
from knowledge.parsing.pages.unruled.columns import find_columns, place
from knowledge.parsing.pages.unruled.headers import header_cells, header_length
from knowledge.parsing.pages.unruled.levels import cells_of, levels_of, model_of
from knowledge.parsing.pages.unruled.regions import find_regions, rest_of_table
from knowledge.parsing.pages.unruled.rows import find_rows
from knowledge.parsing.pages.unruled.stacks import with_columns_joined
from knowledge.parsing.pages.unruled.strips import Strip, strips_of


def with_unruled_tables(lines: list[Line], rules: list[Rectangle], previous: list[Row]) -> list[Line]:
    """Return a page's lines, with rows for those that form tables. `previous` are the rows that end the page before."""
    strips = strips_of(with_columns_joined(lines))
    regions = list(find_regions(strips))
    if rest := rest_of_table(strips, previous[-1]) if previous else 0:
        taken = [region for region in regions if region.start < rest]
        regions[: len(taken)] = [slice(0, taken[0].stop), *taken[1:]] if taken else [slice(0, rest)]
    result: list[Line] = []
    done = 0
    for region in regions:
        result += [line for strip in strips[done : region.start] for line in strip.lines]
        result += _rows(strips[region], rules, previous if rest and not region.start else [])
        done = region.stop
    return result + [line for strip in strips[done:] for line in strip.lines]


def _rows(strips: list[Strip], rules: list[Rectangle], previous: list[Row]) -> list[Line]:
    """Return the rows of one table, which may go on from the `previous` ones."""
    levels = levels_of(fragment for strip in strips for fragment in strip.fragments)
    columns: Sequence[Rectangle] = find_columns(levels)
    if previous and len(columns) == 1:
        columns = previous[-1].columns
    if len(columns) < 2:
        return [line for strip in strips for line in strip.lines]
    place(levels, columns)
    area = union(strip.box for strip in strips)
    rules = [rule for rule in rules if rule.shares_column_with(area) and area.bottom < rule.top < area.top]
    groups = find_rows(levels, columns, rules)
    if len(groups) == 1 < len(levels) and not previous:  # Justified prose, whose wide spaces happen to align.
        return [line for strip in strips for line in strip.lines]
    length = header_length(groups, columns, rules)
    header = [level for group in groups[:length] for level in group]
    first = row_of(model_of(header), header_cells(header, columns, rules), columns)
    has_periods = any(is_period(fragment.text) for fragment in header[-1].fragments)
    if previous and not (first.texts == previous[0].texts or first.is_bold or has_periods):
        first, length = row_of(model_of(groups[0]), cells_of(groups[0]), columns), 1
    first.opens_table = True
    return [first, *(row_of(model_of(group), cells_of(group), columns) for group in groups[length:])]
