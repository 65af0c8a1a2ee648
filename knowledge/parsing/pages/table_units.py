"""Keeps a unit line, such as "in thousands of dollars", with the table that it is about."""

import re

from knowledge.parsing.pages.figures import is_amount, part_of
from knowledge.parsing.pages.lines import Cell, Line
from knowledge.parsing.pages.table_rows import Row
from knowledge.text.cells.units import CURRENCY, stated_in

MAX_LINES_AWAY = 4
MAX_LENGTH = 140
_OPENING = re.compile(
    rf"[(\[]|(?:(?i:all )?(?i:amounts|figures|values|dollars|expressed|stated|angaben|montants|in|en)\b|{CURRENCY})"
)
_IN_CURRENCY = re.compile(rf"\b(?i:in|en) (?:{CURRENCY}|(?i:euros?|(?:U\.?S\.? )?dollars|pounds sterling))(?!\w| ?\d)")


def is_unit_line(text: str) -> bool:
    """Return whether a text only says what the figures are counted in, as a sentence about millions does not."""
    if (
        len(text) > MAX_LENGTH
        or not _OPENING.match(text)
        or re.search(r"[1-9] ?(?:[kmb]n?|[mb]illion|thousand)\b", text)
    ):
        return False
    return stated_in(text).scale > 1 or bool(_IN_CURRENCY.search(text))


def with_units(lines: list[Line]) -> list[Line]:
    """Put each table's unit line in its header's first cell, or just above the table if that cell has a heading."""
    result: list[Line] = []
    for index, line in enumerate(lines):
        if isinstance(line, Row) and line.opens_table and not any(map(is_unit_line, line.texts)):
            rows = [row for row in lines[index + 1 : index + 6] if isinstance(row, Row)]
            if any(is_amount(text) for row in rows for text in row.texts):
                _take_unit(line, result)
        result.append(line)
    return result


def _take_unit(header: Row, above: list[Line]) -> None:
    for index in reversed(range(max(len(above) - MAX_LINES_AWAY, 0), len(above))):
        line = above[index]
        if line.is_row or line.page != header.page:
            return
        whole = Cell(line.text, line.box, line.cells[0].marks)
        is_within_paragraph = line.text[0].islower() and index and len(above[index - 1].text) > MAX_LENGTH / 2
        runs_on = index + 1 < len(above) and above[index + 1].text[0].islower()
        if is_unit_line(line.text) and not is_within_paragraph:
            if not header.cells[0].text:
                header.cells[0] = whole
            if not runs_on:
                del above[index]
                above += [] if header.cells[0] is whole else [line]
            return
        for bracketed in re.finditer(r"\([^()]*\)", line.text):  # In the table's title, which stays where it is.
            if is_unit_line(bracketed[0]) and not header.cells[0].text:
                header.cells[0] = part_of(whole, *bracketed.span())
                return
