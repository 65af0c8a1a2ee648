import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl
from django.utils.translation import gettext
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.sheets import LOCAL_DATE_FORMATS, add_sheet, as_displayed, fill_merged

_UNAMBIGUOUS = {BUILTIN_FORMATS[number]: spelled for number, spelled in LOCAL_DATE_FORMATS.items()}
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NEVER_CALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')


def read(path: Path, context: Context) -> Reading:
    reading = Reading([])
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # About styles and extensions.
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for index, sheet in enumerate(workbook.worksheets):
            context.report(index / len(workbook.worksheets))
            sheet.reset_dimensions()  # Some programs record a wrong size.
            rows = [_displayed_row(row) for row in sheet.iter_rows()]
            # In its streaming mode, openpyxl tells neither of these.
            with sheet._get_source() as source:
                markup = source.read()
            fill_merged(rows, _merged_cells(markup))
            if formula := _NEVER_CALCULATED.search(markup):
                reading.warnings.append(
                    gettext(
                        "Formulas on the sheet “{title}”, such as {cell}, have no stored result "
                        "and were left blank; open the file in Excel and save it."
                    ).format(title=sheet.title, cell=formula[1].decode())
                )
            add_sheet(reading, sheet.title, rows, sheet.sheet_state != "visible")
        reading.title = workbook.properties.title or ""
    return reading


def _displayed_row(row: tuple[Any, ...]) -> list[str]:
    last = next((index for index in reversed(range(len(row))) if row[index].value is not None), -1)
    return [
        unescape(as_displayed(cell.value, _UNAMBIGUOUS.get(cell.number_format, cell.number_format or "")))
        for cell in row[: last + 1]
    ]


def _merged_cells(markup: bytes) -> Iterator[tuple[int, int, int]]:
    for cells in _MERGED.findall(markup):
        left, top, _, bottom = range_boundaries(cells.decode())
        yield top - 1, bottom - 1, left - 1
