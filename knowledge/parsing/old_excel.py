"""Reads Excel 97–2003 workbooks."""

import io
from pathlib import Path
from typing import Any

import xlrd

from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Reading, Unreadable
from knowledge.parsing.sheets import LOCAL_DATE_FORMATS, add_sheet, as_displayed, fill_merged

DAYS_FROM_1900_TO_1904 = 1462


def read(path: Path, context: Context) -> Reading:
    try:
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable(PASSWORD_PROTECTED) from error
        raise
    reading = Reading([])
    for sheet in book.sheets():
        rows = [[_displayed(book, cell) for cell in row] for row in sheet.get_rows()]
        fill_merged(rows, [(top, end - 1, left) for top, end, left, _ in sheet.merged_cells])
        add_sheet(reading, sheet.name, rows, sheet.visibility != 0)
    return reading


def _displayed(book: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, ""))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return as_displayed(bool(cell.value), "")
    if isinstance(cell.value, str):
        return cell.value
    key = book.xf_list[cell.xf_index].format_key
    is_date = cell.ctype == xlrd.XL_CELL_DATE
    stated = book.format_map[key].format_str if key in book.format_map else None
    number_format = LOCAL_DATE_FORMATS.get(key) or stated or ("yyyy-mm-dd" if is_date else "")
    is_shifted = is_date and book.datemode and "[h" not in number_format.lower()
    return as_displayed(cell.value + DAYS_FROM_1900_TO_1904 * is_shifted, number_format)
