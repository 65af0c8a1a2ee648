"""Tells a list of labels and their values from a table that has a header."""

import re
from collections.abc import Sequence

from knowledge.parsing.inline import REDACTED
from knowledge.parsing.pages.figures import is_amount, is_period
from knowledge.parsing.pages.lines import Line

SAMPLE_ROWS = 8
_CODE = re.compile(r"[A-Z]{3,}-[\d-]+")
_REFERENCE = re.compile(r"\S*\d{3}\S*|\S+@\S+|\d[\d.,/:-]* .*")  # Such as "INV-2041", "3 May 2027" or "30 days".


def opens_with_values(rows: Sequence[Line]) -> bool:
    """Return whether the first of a table's rows is a label and its value, like the others."""
    first, body = rows[0], [row for row in rows[1:] if len(row.cells) == len(rows[0].cells)]
    if not body or len(first.cells) % 2 or not first.cells[0].text or (first.is_bold and not body[0].is_bold):
        return False
    labels, values = first.cells[::2], first.cells[1::2]
    if all(cell.text.endswith(":") for cell in (*labels, body[0].cells[0])):
        return not any(cell.text.endswith(":") for cell in values)
    if len(first.cells) > 2:
        return False
    value, below = values[0].text, [row.cells[1].text for row in body if row.cells[1].text]
    if is_amount(value) or value == REDACTED:
        return True
    is_over_amounts = sum(map(is_amount, below)) > len(below) / 2
    if is_over_amounts and ((is_period(value) and not _CODE.fullmatch(value)) or "000" in value):
        return False
    has_bold_labels = all(row.cells[0].is_bold and not row.cells[1].is_bold for row in (first, body[0]))
    return has_bold_labels or bool(_REFERENCE.fullmatch(value[:40]) and not value.isdecimal())
