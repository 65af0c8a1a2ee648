"""Finds the rows of a table's header, and joins them so that each column has its whole heading."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high

from knowledge.parsing.tables.rows import SAMPLE_ROWS, Cells, Content, Row, as_labels, contrast
from knowledge.text.blocks import TableCell
from knowledge.text.cells.units import is_unit

MAX_TITLE_ROWS = 12
MAX_HEADER_ROWS = 5
OPENING_ROWS = MAX_TITLE_ROWS + MAX_HEADER_ROWS + SAMPLE_ROWS  # Enough to find the header by.
MAX_GROUP_LENGTH = 150  # A longer text is a note, and is not repeated for each column.

Groups = dict[int, list[int]]  # For the column of each heading, the columns that it covers.


def header_range(rows: Sequence[Row]) -> range:
    """Return the indexes of the header's rows. Those before it are titles; a single column has only those."""
    widths = [len(row.cells) for row in rows if len(row.cells) > 1]
    if not widths:
        return range(len(rows), len(rows))
    first = _first_full_row(rows, median_high(widths))
    end = first + 1
    while end - first < MAX_HEADER_ROWS and end + 1 < len(rows) and _continues(rows, end):
        end += 1
    while first and end - first < MAX_HEADER_ROWS and end < len(rows) and _heads_groups(rows, first - 1):
        first -= 1
    return range(first, end)


def headings(header: Sequence[Row], columns: Sequence[int]) -> dict[int, list[TableCell]]:
    """Return the cells that stand over each column, from the top."""
    stacks: defaultdict[int, list[TableCell]] = defaultdict(list)
    lower: Cells = {}
    for row in reversed(header):
        groups = _groups(row.cells, lower, columns)
        for start, covered in groups.items():
            cell = row.cells[start]
            for column in covered if len(cell.text) <= MAX_GROUP_LENGTH else covered[:1]:
                is_repeat = stacks[column] and stacks[column][0].text == cell.text
                if not (is_repeat or (row is not header[0] and _is_dash(cell))):
                    stacks[column].insert(0, cell)
        # For the row above, each heading stands where its group does.
        lower = {
            covered[0]: TableCell(row.cells[start].text, column_span=covered[-1] - covered[0] + 1)
            for start, covered in sorted(groups.items())
            if covered
        }
    return stacks


def is_marked(cells: Cells) -> bool:
    return all(cell.is_header for cell in cells.values())


def _first_full_row(rows: Sequence[Row], usual: int) -> int:
    for index, (_, cells, _) in enumerate(rows[:MAX_TITLE_ROWS]):
        is_beside_labels = usual == 2 and index + 1 < len(rows) and list(cells) == list(rows[index + 1].cells)[1:]
        is_full = _width(cells) * 2 > usual and not _is_form(rows, index)
        if (len(cells) > 1 and (is_full or is_marked(cells))) or is_beside_labels:
            return index
    return next(index for index, row in enumerate(rows) if len(row.cells) > 1)


def _width(cells: Cells) -> int:
    """Count a row's cells. Those after the first count with their spans; the first may be a title."""
    return 1 + sum(cell.column_span for cell in list(cells.values())[1:])


def _is_form(rows: Sequence[Row], index: int) -> bool:
    """Return whether a row is a field above the table, such as "Exported: | today"."""
    cells = rows[index].cells
    for below in range(index + 1, min(len(rows) - 1, MAX_TITLE_ROWS)):
        if len(rows[below].cells) > len(cells):
            is_apart = rows[below].line > rows[below - 1].line + 1 or cells[min(cells)].text.rstrip().endswith(":")
            return is_apart and _contrast(rows, below) > max(contrast(cells, rows[index + 1 : below]), 0)
    return False


def _contrast(rows: Sequence[Row], index: int) -> int:
    return contrast(rows[index].cells, rows[index + 1 : index + 1 + SAMPLE_ROWS])


def _continues(rows: Sequence[Row], index: int) -> bool:
    """Return whether a row belongs to the header that stands above it."""
    upper, lower = rows[index - 1].cells, rows[index].cells
    if len(lower) == 1 and min(lower) <= min(upper):
        return False  # It labels a section.
    # Some files mark every row as a header.
    if is_marked(lower) and is_marked(upper) and not is_marked(rows[min(len(rows) - 1, index + MAX_HEADER_ROWS)].cells):
        return True
    new = {column: cell for column, cell in lower.items() if column not in upper or upper[column].text != cell.text}
    groups = _groups(upper, lower, sorted({*upper, *lower}))
    wide = [covered for covered in groups.values() if sum(column in new for column in covered) > 1]
    fits = bool(wide) and not any(covered[0] in new for covered in groups.values() if len(covered) == 1)
    score = _contrast(rows, index)
    if (fits and len(new) < len(lower)) or (score > 0 and _is_units(new)):  # In the first, a heading spans both rows.
        return True
    labels = as_labels(new)
    if not labels or Content.NOTHING in labels.values():
        return False
    texts = [cell.text.strip() for cell in new.values()]
    has_twins = any(left.text == right.text for left, right in pairwise(upper.values()))
    # Words over figures are a record all the same if they have a row's label, and no groups stand over them.
    if score > 1 and min(new) > min(rows[index + 1].cells):
        return True
    if score > 0 and (fits or ((wide or has_twins) and score > 1)):
        return len(set(texts)) > 1
    # Without figures below, only the shape can tell: a corner that one of the rows leaves empty, or labels that recur.
    has_corner = min(upper) in new and min(upper) <= min(lower)
    is_grouped = len(wide) > 1 or min(upper) not in lower or any(cell.column_span > 1 for cell in upper.values())
    if fits and is_grouped and not has_corner and score >= 0:
        return True
    return (has_twins and _period(texts[1:]) > 1) or (fits and _period(texts) > 1)


def _is_units(cells: Cells) -> bool:
    """Return whether a row gives the units of its columns, with at most a label of its own."""
    texts = [cell.text.strip() for cell in cells.values() if not _is_dash(cell)]
    return bool(texts) and is_unit(texts[-1]) and all(map(is_unit, texts[1:]))


def _is_dash(cell: TableCell) -> bool:
    return not cell.text.strip("-–— ")


def _heads_groups(rows: Sequence[Row], index: int) -> bool:
    """Return whether a sparse row above the header names groups of its columns, and is no title."""
    upper, lower = rows[index].cells, rows[index + 1].cells
    left = min(min(row.cells) for row in rows[index + 1 : index + 1 + SAMPLE_ROWS])
    if rows[index + 1].line > rows[index].line + 1 or any(cell.text.rstrip().endswith(":") for cell in upper.values()):
        return False
    groups = _groups(upper, lower, sorted({left, *lower}))
    wide = [
        start for start, covered in groups.items() if len(covered) > 1 and len(upper[start].text) <= MAX_GROUP_LENGTH
    ]
    if not all(groups.values()) and min(upper) >= left and len(wide) < 2:
        return False
    if any(upper[start].column_span > 1 for start in wide):
        return len(upper) > 1 or min(upper) > left
    if len(wide) == 1 == len(upper):
        return wide[0] > left and _contrast(rows, index + 1) >= len(groups[wide[0]]) and wide[0] == groups[wide[0]][0]
    is_brief = all(len(cell.text.split()) < 3 for cell in upper.values()) and _contrast(rows, index + 1) > 1
    return len(wide) > 1 and (min(upper) > left or is_brief or _period_of(lower) > 1)


def _groups(upper: Cells, lower: Cells, columns: Sequence[int]) -> Groups:
    """Return the columns under each heading: those that it spans or, if no cells are merged, those it stands over."""
    ends = [*list(upper)[1:], max(upper) + upper[max(upper)].column_span]
    spanned = {
        start: list(columns[bisect_left(columns, start) : bisect_left(columns, min(start + cell.column_span, end))])
        for (start, cell), end in zip(upper.items(), ends, strict=True)
    }
    if not lower or any(cell.column_span > 1 for cell in upper.values()):
        return spanned
    return spanned | (_repeating_groups(upper, lower) or _adjacent_groups(upper, lower))


def _repeating_groups(upper: Cells, lower: Cells) -> Groups:
    """Return the groups where the same labels recur under each heading, wherever over them the heading stands."""
    columns, texts = list(lower), [cell.text.strip() for cell in lower.values()]
    seen: dict[str, int] = {}
    first = size = 0
    for index, text in enumerate(texts):
        if text in seen:
            first, size = seen[text], index - seen[text]
            break
        seen[text] = index
    groups, starts = {}, list(upper)
    for index in range(first, len(texts), size) if size > 1 else ():
        if texts[index : index + size] != texts[first : first + size]:
            break
        last = columns[index + size - 1]
        covered = list(range(columns[index], last + lower[last].column_span))
        over = starts[bisect_left(starts, covered[0]) : bisect_left(starts, covered[-1] + 1)]
        if len(over) != 1:
            return {}
        groups[over[0]] = covered
    if len(groups) < 2:
        return {}
    taken = {column for covered in groups.values() for column in covered}
    return _adjacent_groups(upper, {column: cell for column, cell in lower.items() if column not in taken}) | groups


def _adjacent_groups(upper: Cells, lower: Cells) -> Groups:
    """Return for each heading the labels from it to the next heading or empty column."""
    groups = {}
    for start, cell in upper.items():
        if start in lower and lower[start].text != cell.text:
            end = start + lower[start].column_span
            while end in lower and end not in upper:
                end += lower[end].column_span
            groups[start] = list(range(start, end))
    return groups


def _period_of(cells: Cells) -> int:
    texts = [cell.text.strip() for cell in cells.values()]
    return _period(texts) or _period(texts[1:])


def _period(texts: Sequence[str]) -> int:
    """Return the length of the sequence that these texts repeat, or 0."""
    size = len(set(texts))
    return size if 0 < size < len(texts) and list(texts) == list(texts[:size]) * (len(texts) // size) else 0
