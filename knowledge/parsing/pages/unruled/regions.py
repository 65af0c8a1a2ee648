"""Finds where a table without a grid starts and ends."""

import re
from collections.abc import Iterator
from itertools import pairwise, starmap
from statistics import median_high

from knowledge.parsing.pages.figures import is_amount, is_period
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pages.table_rows import Row
from knowledge.parsing.pages.table_units import is_unit_line
from knowledge.parsing.pages.unruled.strips import Strip

MAX_GAP = 4  # Between rows, in font sizes.
WRAP_GAP = 0.55  # Lines of one cell stand nearer than this.
MAX_LABELS = 4  # Lines in a row that are in the first column alone.
MAX_HEADER_LINES = 4
RECENT = 6  # How many rows a new one is compared with.
_CAPTION = re.compile(r"(?i:tab(?:le|elle|leau|la)?|fig(?:ure)?|exhibit|schedule)\.? ?[\dIVXA-Z]{1,4}\b")


def find_regions(strips: list[Strip]) -> Iterator[slice]:
    floor = first = 0
    while first < len(strips):
        if not strips[first].is_split:
            first += 1
            continue
        body, last = _body(strips, first)
        if _is_table(body):
            start, floor = _start(strips, first, floor, body), _end(strips, last, body)
            yield slice(start, floor)
        first = max(last + 1, floor)


def rest_of_table(strips: list[Strip], last_row: Row) -> int:
    """Return how many strips at the head of a page stand in the columns of the table that ended the page before."""
    for index, strip in enumerate(strips):
        if strip.lines[0].is_row or strip.lines[0].page != last_row.page + 1 or abs(strip.size - last_row.size) > 1:
            return index
        places = [[column.shares_column_with(each.box) for column in last_row.columns] for each in strip.fragments]
        is_label = not strip.is_split and places[0][0] and not strip.lines[0].text[0].islower()
        if is_label or any(sum(place) != 1 for place in places) or (index and _gap(strips[index - 1], strip) > 2.5):
            return index
    return len(strips)


def _body(strips: list[Strip], first: int) -> tuple[list[Strip], int]:
    """Return the strips with several cells that are in one table with the first, and the index of the last."""
    body, last, labels, crossings = [strips[first]], first, 0, 0
    for index in range(first + 1, len(strips)):
        strip = strips[index]
        if strip.lines[0].is_row or not -1 < _gap(strips[index - 1], strip) < MAX_GAP:
            break
        if strip.is_split:
            if not _belongs(strips[last : index + 1], body[-RECENT:], crossings > 0):
                break
            body.append(strip)
            last, labels, crossings = index, 0, 0
            continue
        crossings += _crosses(strip, body[-1])
        labels += _is_label(strip, strips[index - 1], body[-RECENT:])
        if crossings > 1 or labels > MAX_LABELS or strip.size > 1.2 * max(each.size for each in body[-RECENT:]):
            break
    return body, last


def _belongs(stretch: list[Strip], body: list[Strip], is_crossed: bool) -> bool:
    """Return whether the last strip of a stretch is a row of the table that its first is in."""
    above, strip = stretch[0], stretch[-1]
    if len(body) == 1 and _is_prose(above) and (_straddles(above, strip) or strip.lines[0].is_bold):
        return False
    has_label = any(_is_label(lower, upper, body) for upper, lower in pairwise(stretch[:-1]))
    usual = min((gap for pair in pairwise(body) if (gap := _gap(*pair)) > 0), default=1)
    is_apart = has_label or is_crossed or max(_gap(*pair) for pair in pairwise(stretch)) > min(usual, 1.5) + 1
    has_amounts = any(each.has_amounts for each in body)
    if has_amounts and _heads_amounts(strip, body) and (is_apart or strip.box.left > _first(above).right):
        return False
    if not is_apart:
        return True
    if strip.lines[0].is_bold and not above.lines[0].is_bold and not strip.has_amounts:
        return False
    boxes = [fragment.box for each in body for fragment in each.fragments]
    aligned = sum(any(map(fragment.box.shares_column_with, boxes)) for fragment in strip.fragments)
    if aligned < len(strip.fragments) / 2 or _straddles(strip, above) or (has_amounts and _straddles(above, strip)):
        return False
    if is_crossed:
        label = stretch[-2].lines[0].text
        return strip.has_amounts and (label.endswith(":") or strip.lines[0].text[0].islower() or is_unit_line(label))
    is_wrapped = strip.lines[0].text[0].islower() and _gap(stretch[-2], strip) < WRAP_GAP
    return not has_label or strip.has_amounts or len(strip.fragments) > 2 or is_wrapped


def _is_prose(strip: Strip) -> bool:
    """Return whether a strip has lines of running text side by side."""
    long = [each.box for each in strip.fragments if each.text.count(" ") > 3 and not each.line.is_bold]
    return len(long) > 2 and min(box.right for box in long) < max(box.left for box in long)


def _heads_amounts(strip: Strip, body: list[Strip]) -> bool:
    """Return whether a strip has words or years where the rows above have amounts, as another table's header has."""
    above = next(each for each in reversed(body) if each.has_amounts)
    amounts = [fragment.box for fragment in above.fragments[1:] if is_amount(fragment.text)]
    words = [fragment.box for fragment in strip.fragments if fragment.text.lower() not in {"n/a", "nil", "none"}]
    return bool(amounts) and not strip.has_amounts and all(any(map(box.shares_column_with, words)) for box in amounts)


def _is_table(body: list[Strip]) -> bool:
    """Return whether there are rows, and not just one wide space in a line, or blocks of prose side by side."""
    if len(body) == 1:
        return len(body[0].lines[0].cells) > 3 and (body[0].has_amounts or not body[0].lines[0].text[0].islower())
    if any(strip.has_amounts for strip in body):
        return True
    is_aligned = (
        len(body) > 3 or all(len(strip.lines) == 1 for strip in body) or all(starmap(_is_aligned, pairwise(body)))
    )
    return is_aligned and any(strip.fragments[0].text.count(" ") < 5 for strip in body)


def _is_aligned(upper: Strip, lower: Strip) -> bool:
    """Return whether two cells or more have a side or their middle in line with the row above, as loose labels lack."""
    edges = [(each.box.left, each.box.centre[0], each.box.right) for each in upper.fragments]
    places = {
        round(box.left)
        for box in (fragment.box for fragment in lower.fragments)
        for left, middle, right in edges
        if min(abs(box.left - left), abs(box.centre[0] - middle), abs(box.right - right)) < lower.size / 2
    }
    return len(places) > 1 or upper.lines[0].is_bold > lower.lines[0].is_bold


def _start(strips: list[Strip], first: int, floor: int, body: list[Strip]) -> int:
    """Return the index of the table's first strip. A heading over several columns may be alone on its line."""
    table, start = union(strip.box for strip in body), first
    edge = min(_first(strip).right for strip in body)
    while start > max(floor, first - MAX_HEADER_LINES):
        strip, below = strips[start - 1], strips[start]
        gap, text = _gap(strip, below), strip.lines[0].text
        if strip.is_split or strip.lines[0].is_row or strip.size > 1.1 * below.size or not -1 < gap < 1.3:
            break
        is_wrapped = gap < WRAP_GAP and below.lines[0].text[0].islower() and not _crosses(strip, body[0])
        is_title = _CAPTION.match(text) or abs(strip.box.centre[0] - table.centre[0]) < strip.size / 2
        is_over_columns = edge < strip.box.left < table.right and strip.box.right < table.right + 3 * strip.size
        is_heading = not strips[first].has_amounts or is_period(text) or is_unit_line(text) or strip.lines[0].is_bold
        if not (is_wrapped or (is_over_columns and is_heading and not is_title)):
            break
        start -= 1
    return start


def _end(strips: list[Strip], last: int, body: list[Strip]) -> int:
    """Return the index after the table's last strip, which may be the rest of a cell, or a lone total."""
    table, edge = union(strip.box for strip in body), min(_first(strip).right for strip in body)
    for index in range(last + 1, len(strips)):
        strip, gap = strips[index], _gap(strips[index - 1], strips[index])
        if strip.is_split or strip.lines[0].is_row or abs(strip.size - body[-1].size) > 0.1 * strip.size:
            return index
        if strip.box.left > table.right or any(_straddles(strip, row) for row in body[-RECENT:]):
            return index
        if strip.box.left > edge:
            is_inside = -1 < gap < (1.5 if strip.has_amounts else WRAP_GAP)
        else:
            is_inside = -1 < gap < WRAP_GAP and (strip.lines[0].text[0].islower() or _is_tight(gap, body))
        if not is_inside:
            return index
    return len(strips)


def _is_tight(gap: float, body: list[Strip]) -> bool:
    return len(body) > 1 and median_high(_gap(*pair) for pair in pairwise(body[-RECENT:])) > gap + 0.15


def _is_label(strip: Strip, above: Strip, body: list[Strip]) -> bool:
    """Return whether a line opens something in the first column, and is not the rest of a cell there."""
    if strip.box.left > min(_first(each).right for each in body) or strip.lines[0].text[0].islower():
        return False
    return _gap(above, strip) > WRAP_GAP or not _is_tight(_gap(above, strip), body)


def _crosses(strip: Strip, row: Strip) -> bool:
    """Return whether a line runs from the first column into the others, as prose does."""
    return strip.box.left < _first(row).right and _straddles(strip, row)


def _straddles(strip: Strip, row: Strip) -> bool:
    """Return whether any text in the strip lies across two of the row's cells."""
    for fragment in strip.fragments:
        inner = fragment.box.grown(-1)  # Cells that only touch it do not count.
        under = [other.box for other in row.fragments if other.box.shares_column_with(inner)]
        if under and min(box.right for box in under) < max(box.left for box in under):
            return True
    return False


def _first(strip: Strip) -> Rectangle:
    return min(fragment.box for fragment in strip.fragments)


def _gap(upper: Strip, lower: Strip) -> float:
    return (upper.box.bottom - lower.box.top) / lower.size
