"""Cuts a sheet between tables that stand side by side."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain, pairwise

from knowledge.parsing.tables.headers import OPENING_ROWS, header_range
from knowledge.parsing.tables.rows import SAMPLE_ROWS, Content, Hints, Row, as_labels, contrast, usual_contents
from knowledge.text.cells.totals import is_total_label


def side_by_side(rows: Sequence[Row], hints: Hints) -> list[Sequence[Row]]:
    """Cut at each empty column that has a table of its own on its right."""
    used = sorted(set(chain.from_iterable(row.cells for row in rows if len(row.cells) > 1)))
    defined = [area for area in hints.tables if rows and area.top <= rows[-1].line and rows[0].line <= area.bottom]
    edges = {area.left for area in defined}
    starts = [column for before, column in pairwise(used) if column > before + 1 or column in edges]
    if not starts:
        return [rows]
    parts, cuts, before = _cut(rows, starts), list[int](), dict(zip(used[1:], used, strict=False))
    left = parts[0]
    for start, part in zip(starts, parts[1:], strict=True):
        if any(area.left < start <= area.right for area in defined):
            continue
        is_narrow = all(column in hints.narrow_columns for column in range(before[start] + 1, start))
        is_defined = start in edges and any(area.right < start for area in defined)
        if is_defined or _stands_alone(left, part, 0 if is_narrow else start - before[start] - 1):
            cuts.append(start)
            left = part
    return list(filter(None, _cut(rows, cuts))) if cuts else [rows]


def _cut(rows: Sequence[Row], starts: Sequence[int]) -> list[Sequence[Row]]:
    parts: list[list[Row]] = [[] for _ in range(len(starts) + 1)]
    for row in rows:
        for column, cell in row.cells.items():
            part = parts[bisect_right(starts, column)]
            if not part or part[-1].line != row.line:
                part.append(Row(row.line, {}, row.number))
            part[-1].cells[column] = cell
    return list(parts)


def _stands_alone(left: Sequence[Row], right: Sequence[Row], gap: int) -> bool:
    """Return whether the right part is a table of its own, and not more columns for the rows on its left."""
    headers = header_range(left[:OPENING_ROWS]), header_range(right[:OPENING_ROWS])
    if not all(headers) or headers[0].stop == len(left) or headers[1].stop == len(right):
        return False
    (left_header, *left_body), (header, *body) = (
        rows[found[-1] : found.stop + SAMPLE_ROWS] for rows, found in zip((left, right), headers, strict=True)
    )
    key, left_key = min(header.cells), min(left_header.cells)
    contents, left_contents = usual_contents(body), usual_contents(left_body)
    if as_labels(header.cells) is None or not all(key in row.cells for row in body[:2]):
        return False
    # Parts that start at different heights are two tables, unless the lower is just a few stray cells.
    if body[0].line > header.line + 2 or header.line > left_body[0].line + 1:
        return body[0].line <= header.line + 2 and contrast(header.cells, body) > 0
    last, left_last = (next(row.line for row in reversed(rows) if len(row.cells) > 1) for rows in (right, left))
    if header.cells[key].text == left_header.cells[left_key].text and len(left_header.cells) > 1:
        return True
    if contents.get(key) == Content.NUMBER:  # Figures need the labels on their left, unless they outrun them.
        return last > left_last + 1 and left_key in left_body[0].cells and contrast(header.cells, body) > 0
    is_unbroken = all(following.line == row.line + 1 for row, following in pairwise([header, *body[:3]]))
    if header.line != left_header.line or (last != left_last and is_unbroken and not _is_total(left, last, left_last)):
        return True
    has_figures = Content.NUMBER in contents.values() and Content.NUMBER in left_contents.values()
    has_keys = len({row.cells[key].text for row in body if key in row.cells}) == len(body)
    if headers[0].start and headers[1].start:  # Each has a title.
        return has_keys and gap > 0
    is_labelled = contents.get(key) == Content.WORDS == left_contents.get(left_key)
    return has_keys and (gap > 1 or (gap == 1 and has_figures and is_labelled))


def _is_total(rows: Sequence[Row], last: int, own_last: int) -> bool:
    """Return whether a part is longer than the one beside it by a row of totals alone."""
    extra = [row for row in rows[-SAMPLE_ROWS:] if last < row.line <= own_last]
    return len(extra) == 1 and is_total_label(next(iter(extra[0].cells.values())).text)
