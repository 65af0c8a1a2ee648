"""Reads the cells of an Excel workbook of questions."""

import datetime
import io
import warnings
import zipfile
from contextlib import closing, suppress
from typing import Any

from django.utils.translation import gettext

from knowledge.parsing.number_formats import format_number
from ragsite.errors import UserError, first_line
from ragsite.text import clean

MAX_UNPACKED_BYTES = 50 << 20  # It is read in the web process.
MAX_COLUMNS = 100  # Formatting can stretch a row to 16,384.


def is_workbook(data: bytes) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return "xl/workbook.xml" in archive.namelist()
    return False


def sheets_of(data: bytes) -> dict[str, dict[int, list[str]]]:
    """Return each visible sheet's rows that are not empty, by number, with the cells as Excel shows them."""
    from openpyxl import load_workbook  # Slow to import.

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            message = gettext("The workbook unpacks to more than {megabytes:,} MB; save the questions as CSV.")
            raise UserError(message.format(megabytes=MAX_UNPACKED_BYTES >> 20))
    try:
        # It warns of each feature that it could not write back.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            return {sheet.title: _rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except Exception as error:  # openpyxl lets out whatever a damaged part provokes.
        raise UserError(gettext("The workbook cannot be read ({reason}).").format(reason=first_line(error))) from error


def _rows(sheet: Any) -> dict[int, list[str]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = enumerate(sheet.iter_rows(max_col=MAX_COLUMNS), 1)
    return {number: list(map(_shown, row)) for number, row in rows if any(cell.value is not None for cell in row)}


def _shown(cell: Any) -> str:
    from openpyxl.utils.datetime import to_excel

    value = cell.value
    is_date = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    if is_date or (isinstance(value, int | float) and not isinstance(value, bool)):
        with suppress(ValueError, ArithmeticError):
            return format_number(to_excel(value) if is_date else value, cell.number_format)
    return "" if value is None else clean(str(value))
