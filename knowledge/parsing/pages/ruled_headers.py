"""Joins the header rows of a table with a grid, by its merged cells."""

from knowledge.parsing.pages.figures import is_amount
from knowledge.parsing.pages.lines import Cell, Line
from knowledge.parsing.pages.table_rows import MAX_HEADER_ROWS, Row, row_of, stacked


def with_header_joined(rows: list[Row]) -> list[Line]:
    """Return a table with one header row. Rows across the whole table above it are its title, and become lines."""
    start = next((index for index, row in enumerate(rows) if not _is_across(row)), 0)
    if start + 1 == len(rows) or _has_amounts(rows[start]) or not _may_be_header(rows[start], rows[start + 1 :]):
        start = 0
    end = start + 1
    while end < min(start + MAX_HEADER_ROWS, len(rows) - 1) and _is_subheader(rows[end - 1], rows[end], rows[end + 1]):
        end += 1
    header = rows[start]
    if end > start + 1:
        cells: dict[int, list[Cell]] = {}
        for row in reversed(rows[start:end]):
            for first, cell in enumerate(row.cells):
                for column in range(first, first + row.spans.get(first, 1)) if cell.text else ():
                    seen = cells.setdefault(column, [])
                    seen += [] if cell in seen else [cell]
        joined = {column: stacked(reversed(members)) for column, members in cells.items()}
        header = row_of(header, joined, header.columns)
    header.opens_table = True
    return [*map(Row.as_line, rows[:start]), header, *rows[end:]]


def _is_subheader(upper: Row, lower: Row, following: Row) -> bool:
    """Return whether a row has the headings of the columns that a merged cell above it covers."""
    divided = [first for first, count in upper.spans.items() if sum(map(bool, lower.texts[first : first + count])) > 1]
    has_gaps = upper.cells[0] is lower.cells[0] and any(
        below and not above for above, below in zip(upper.texts, lower.texts, strict=True)
    )
    if not (divided or has_gaps) or _has_amounts(upper):
        return False
    shares_a_cell = any(above is below for above, below in zip(upper.cells, lower.cells, strict=True))
    is_bold = lower.is_bold and not following.is_bold
    if _has_amounts(lower):  # Such as sizes or grades.
        return upper.cells[0] is lower.cells[0] or (shares_a_cell and is_bold)
    return shares_a_cell or is_bold or not (upper.texts[0] and lower.texts[0]) or _has_amounts(following)


def _may_be_header(row: Row, body: list[Row]) -> bool:
    """Return whether a row is a header, and not the first of a section in a table that goes on from another page."""
    return row.page == 1 or row.is_bold or not any(map(_is_across, body)) or any(map(_has_amounts, body))


def _is_across(row: Row) -> bool:
    return row.spans.get(0) == len(row.cells)


def _has_amounts(row: Row) -> bool:
    return any(map(is_amount, row.texts))
