"""Reads XLSX workbooks."""

import warnings
from pathlib import Path
from typing import IO, Any

from django.utils.translation import gettext
from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.sheets import LOCAL_DATE_FORMATS, add_sheet, as_displayed, fill_merged

_CORRECTED = {BUILTIN_FORMATS[number]: spelled for number, spelled in LOCAL_DATE_FORMATS.items()}
_CORRECTED[BUILTIN_FORMATS[44]] = BUILTIN_FORMATS[44].replace(")_(", ");_(")  # openpyxl leaves out its semicolons.


def read(path: Path, context: Context) -> Reading:
    reading = Reading([])
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # About styles and extensions.
        reader = ExcelReader(file, read_only=True, data_only=True)
        reader.read()
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        for index, sheet in enumerate(reader.wb.worksheets):
            context.report(index / len(reader.wb.worksheets))
            sheet.reset_dimensions()  # Some programs record a wrong size.
            rows = [_displayed_row(row) for row in sheet.iter_rows()]
            merged, uncalculated = _merged_and_uncalculated(reader.archive.open(parts[sheet.title]))
            fill_merged(rows, merged)
            if uncalculated:
                reading.warnings.append(
                    gettext(
                        "Formulas on the sheet “{title}”, such as {cell}, have no stored result "
                        "and were left blank; open the file in Excel and save it."
                    ).format(title=sheet.title, cell=uncalculated)
                )
            add_sheet(reading, sheet.title, rows, sheet.sheet_state != "visible")
        reading.title = reader.wb.properties.title or ""
    return reading


def _displayed_row(row: tuple[Any, ...]) -> list[str]:
    last = next((index for index in reversed(range(len(row))) if row[index].value is not None), -1)
    return [
        unescape(as_displayed(cell.value, _CORRECTED.get(cell.number_format, cell.number_format or "")))
        for cell in row[: last + 1]
    ]


def _merged_and_uncalculated(part: IO[bytes]) -> tuple[list[tuple[int, int, int]], str]:
    """Return a sheet's merged ranges and its first formula without a result, which openpyxl does not stream."""
    merged, uncalculated = [], ""
    for _, element in etree.iterparse(part, tag=("{*}row", "{*}mergeCell"), resolve_entities=False, huge_tree=True):
        if ":" in element.get("ref", ""):
            left, top, _, bottom = range_boundaries(element.get("ref"))
            merged += [(top - 1, bottom - 1, left - 1)] if top and left else []
        for cell in (formula.getparent() for formula in element.iter("{*}f")):
            if not cell.findtext("{*}v") and cell.get("t") not in {"str", "inlineStr"}:
                uncalculated = uncalculated or cell.get("r", "")
        element.clear()
    return merged, uncalculated
