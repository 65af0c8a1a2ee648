import datetime
import warnings
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.styles.numbers import FORMAT_DATE_XLSX14, FORMAT_DATE_XLSX22, FORMAT_GENERAL
from xlfmt import format_value

from knowledge.layout import Block, Kind
from knowledge.parsing.reading import Reading
from knowledge.parsing.tables import table_blocks

# These follow the reader's locale, so 03-04-24 would be a guess at which number is the month.
_UNAMBIGUOUS = {FORMAT_DATE_XLSX14: "yyyy-mm-dd", FORMAT_DATE_XLSX22: "yyyy-mm-dd hh:mm"}


def read(path: Path) -> Reading:
    reading = Reading([])
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # About styles and extensions.
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                reading.warnings.append(f"The hidden sheet “{sheet.title}” was left out.")
                continue
            sheet.reset_dimensions()  # Some programs record a wrong size.
            if table := table_blocks([_as_displayed(cell) for cell in row] for row in sheet.iter_rows()):
                reading.blocks += [Block(Kind.HEADING, sheet.title, level=1), *table]
        reading.title = workbook.properties.title or ""
    return reading


def _as_displayed(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if cell.number_format == FORMAT_GENERAL and not isinstance(value, bool):
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    if isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
    try:
        return str(format_value(value, _UNAMBIGUOUS.get(cell.number_format, cell.number_format))).strip()
    except (ValueError, TypeError, ArithmeticError):
        return str(value)
