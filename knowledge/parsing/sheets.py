"""Turns the cells of XLS and XLSX sheets into blocks."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext
from openpyxl.utils.datetime import to_excel

from knowledge.parsing.number_formats import format_number
from knowledge.parsing.reading import Reading
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind

# These follow the reader's locale, so 03-04-24 would be a guess at which number is the month.
LOCAL_DATE_FORMATS = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}


def as_displayed(value: Any, number_format: str) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if number_format.lower() in {"general", "@", ""}:
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    try:
        return format_number(value if isinstance(value, int | float) else to_excel(value), number_format)
    except (ValueError, ArithmeticError):
        return str(value)


def fill_merged(rows: list[list[str]], merged: Iterable[tuple[int, int, int]]) -> None:
    """Repeat a cell that spans rows, so that each row can be read alone. Ranges are (top, bottom, column)."""
    for top, bottom, column in merged:
        if top < len(rows) and column < len(rows[top]):
            for row in filter(any, rows[top + 1 : bottom + 1]):
                row += [""] * (column + 1 - len(row))
                row[column] = row[column] or rows[top][column]


def add_sheet(reading: Reading, name: str, rows: list[list[str]], is_hidden: bool) -> None:
    if table := table_blocks(rows):
        reading.blocks += [Block(Kind.HEADING, name, level=1), *table]
        if is_hidden:
            message = gettext("The hidden sheet “{name}” was read too; delete it if it should not be found.")
            reading.warnings.append(message.format(name=name))
