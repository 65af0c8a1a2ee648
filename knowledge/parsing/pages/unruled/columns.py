"""Finds a table's columns by the gutters that run down between its cells."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise, takewhile

from knowledge.parsing.pages.figures import is_amount
from knowledge.parsing.pages.lines import wrapped
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pages.unruled.levels import Fragment, Level

MAX_HEADER_LEVELS = 6
MAX_SPACE = 2.5  # In font sizes. A wider gap is a gutter, even if most rows have text there.
MAX_INDENT = 4  # In font sizes.


def find_columns(levels: list[Level]) -> list[Rectangle]:
    """Return the extent of each column, from left to right."""
    _close_wide_spaces(levels)
    opening = takewhile(lambda level: not any(is_amount(each.text) for each in level.fragments), levels)
    counts = [len(level.fragments) for level in list(opening)[:MAX_HEADER_LEVELS]]
    top = counts.index(max(counts)) if counts else 0  # Headings above this level may be over several columns.
    groups: list[list[Fragment]] = []
    edge = -math.inf
    for fragment in sorted(_within_columns(levels, top), key=lambda fragment: fragment.box.left):
        if fragment.box.left >= edge:
            groups.append([])
        groups[-1].append(fragment)
        edge = max(edge, fragment.box.right)
    groups = _with_strays_joined(groups, {fragment for level in levels[: top + 1] for fragment in level.fragments})
    return [union(fragment.box for fragment in group) for group in groups]


def place(levels: list[Level], columns: Sequence[Rectangle]) -> None:
    """Give each fragment its column: the first that it is in, or else the nearest."""
    for fragment in (fragment for level in levels for fragment in level.fragments):
        overlaps = [min(each.right, fragment.box.right) - max(each.left, fragment.box.left) for each in columns]
        is_label = overlaps[0] > fragment.line.size and not is_amount(fragment.text)
        fragment.column = 0 if is_label else overlaps.index(max(overlaps))


def _within_columns(levels: list[Level], top: int) -> list[Fragment]:
    """Return the fragments that cross no gutter."""
    gutters = sorted((a.box.right, b.box.left) for level in levels[top:] for a, b in pairwise(level.fragments))
    starts = [start for start, _ in gutters]
    nearest_ends = [*reversed(list(accumulate((end for _, end in reversed(gutters)), min))), math.inf]
    body = [fragment for level in levels[top:] for fragment in level.fragments]
    kept = [each for each in body if nearest_ends[bisect_right(starts, each.box.left)] >= each.box.right] or body
    extent = union(fragment.box for fragment in kept)
    upper = (fragment for level in levels[:top] for fragment in level.fragments)
    return kept + [fragment for fragment in upper if not fragment.box.shares_column_with(extent)]


def _close_wide_spaces(levels: list[Level]) -> None:
    """Join fragments whose gap most other lines run across, since that is a space in justified text."""
    boxes = [fragment.box for level in levels for fragment in level.fragments]
    lefts, rights = sorted(box.left for box in boxes), sorted(box.right for box in boxes)
    for level in levels:
        joined = level.fragments[:1]
        for fragment in level.fragments[1:]:
            start, end = joined[-1].box.right, fragment.box.left
            crossing = bisect_left(lefts, start) - bisect_right(rights, end) + 1
            if (
                end - start < MAX_SPACE * level.size
                and crossing >= max(len(levels) / 3, 2)
                and not is_amount(fragment.text)
            ):
                joined[-1] = Fragment(wrapped(joined[-1].cell, fragment.cell), fragment.line, fragment.order)
            else:
                joined.append(fragment)
        level.fragments = joined


def _with_strays_joined(groups: list[list[Fragment]], header: set[Fragment]) -> list[list[Fragment]]:
    """Join a heading, dashes for nothing or one indented text to their column, where that is aligned otherwise."""
    index = 0
    while index < len(groups):
        group = groups[index]
        is_stray = all(fragment in header or fragment.text in "-–—" for fragment in group)
        if index > 1 and len(group) == 1 and not is_amount(group[0].text):
            is_stray |= _distance(group, groups[index - 1]) < MAX_INDENT * group[0].line.size
        free = [
            other
            for other in (index - 1, index + 1)
            if is_stray and 0 <= other < len(groups) and not _share_a_line(group, groups[other])
        ]
        if free:
            nearest = min(free, key=lambda other: _distance(group, groups[other]))
            groups[nearest] += group
            del groups[index]
        else:
            index += 1
    return groups


def _share_a_line(first: list[Fragment], second: list[Fragment]) -> bool:
    return any(one.box.is_level_with(other.box) for one in first for other in second)


def _distance(first: list[Fragment], second: list[Fragment]) -> float:
    one, other = (union(fragment.box for fragment in group) for group in (first, second))
    return max(one.left - other.right, other.left - one.right)
