"""Reads one worksheet of an XLSX file in a single pass."""

import datetime
import re
from collections.abc import Sequence
from functools import lru_cache
from string import digits
from typing import Any

from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_ISO8601, to_excel

from knowledge.parsing.elements import name_of
from knowledge.parsing.excel.package import Package, areas_in, is_true, target_of, targets
from knowledge.parsing.excel.styles import RichText, Styles, unescaped
from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.reading import Context
from knowledge.parsing.sheets import as_displayed, displayed_and_stored, link_address
from knowledge.parsing.sheets.sheet import CHARACTER_WIDTH, MAX_COLUMNS, MAX_ROWS, Sheet
from knowledge.parsing.sheets.styles import Run, Style
from knowledge.parsing.tables.rows import Area

_PARTS = ("row", "col", "sheetFormatPr", "mergeCell", "hyperlink", "autoFilter", "conditionalFormatting", "picture")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"((?:[^"]|"")*)"\s*[,)]', re.I)
_LIGHT_TABLE_STYLE = re.compile(r"TableStyle(?:Light|Medium)\d+")
_EVERYWHERE = Area(0, 0, MAX_ROWS, MAX_COLUMNS)


class WorksheetReader:
    def __init__(
        self, package: Package, styles: Styles, strings: Sequence[str | RichText], is_1904: bool, context: Context
    ) -> None:
        self.package, self.styles, self.strings, self.context = package, styles, strings, context
        # Columns repeat their dates and amounts, and formatting is the slowest step.
        self.number = lru_cache(maxsize=2**14)(lambda text, code: displayed_and_stored(float(text), code, is_1904))

    def fill(self, sheet: Sheet, part: str) -> None:
        relationships, row = self.package.relationships(part), -1
        filters: list[Area] = []
        for element in self.package.stream(part, *_PARTS):
            name = name_of(element)
            if name == "row":
                row = int(float(element.get("r", row + 2))) - 1
                self._read_row(sheet, row, element)
            elif name == "col":
                _read_columns(sheet, element)
            elif name == "sheetFormatPr":
                sheet.default_height = float(element.get("defaultRowHeight") or 0) or sheet.default_height
                sheet.default_width = (
                    float(element.get("defaultColWidth") or 0) * CHARACTER_WIDTH or sheet.default_width
                )
            elif name == "mergeCell":
                sheet.merged += areas_in(element.get("ref", ""))
            elif name == "hyperlink":
                address = link_address(target_of(element, relationships), element.get("location", ""))
                sheet.links += [(area, address) for area in areas_in(element.get("ref", "")) if address]
            elif name == "autoFilter":
                filters += _filtered(element)
            elif name == "picture":  # A background.
                sheet.recoloured.append(_EVERYWHERE)
            elif any(map(self._recolours, element.iterfind("{*}cfRule"))):
                sheet.recoloured += areas_in(element.get("sqref") or element.findtext("{*}sqref") or "")
        for table in map(self.package.xml, targets(relationships, "table")):
            _read_table(sheet, table)
            filters += [area for element in table.iterfind("{*}autoFilter") for area in _filtered(element)]
        sheet.filtered_rows = {
            row for row in sheet.hidden_rows if any(each.top < row <= each.bottom for each in filters)
        }

    def _recolours(self, rule: Any) -> bool:
        is_own = rule.get("type") in {"colorScale", "dataBar"} or rule.find("{*}dxf") is not None
        return is_own or rule.get("dxfId") in self.styles.recolouring

    def _read_row(self, sheet: Sheet, row: int, element: Any) -> None:
        height = element.get("ht")
        sheet.set_height(range(row, row + 1), float(height) if height else None, is_true(element.get("hidden")))
        if not row % 4096:
            self.context.report(self.context.share)
        column, styles, default = -1, self.styles.cells, self.styles.default
        for cell in element:
            reference = cell.get("r")
            column = column_index_from_string(reference.rstrip(digits)) - 1 if reference else column + 1
            if len(cell):
                self._read_cell(sheet, row, column, cell, styles.get(cell.get("s"), default))

    def _read_cell(self, sheet: Sheet, row: int, column: int, cell: Any, style: Style) -> None:
        kind, value, formula = cell.get("t", "n"), "", None
        for part in cell:
            if (letter := part.tag[-1]) == "v":
                value = part.text or value
            elif letter == "f":
                formula = part.text or ""
            elif letter == "s":
                self._add_string(sheet, row, column, self.styles.string(part), style)
                kind = "inlineStr"
        if formula and (link := _LINK_FORMULA.match(formula)):
            address, _, location = link[1].replace('""', '"').partition("#")
            sheet.links.append((Area(row, column, row, column), link_address(address, location)))
        if not value:
            if formula is not None and kind not in {"str", "inlineStr"}:
                sheet.uncalculated.append((row, column))
        elif kind == "s":
            self._add_string(sheet, row, column, self.strings[int(value)], style)
        elif kind in {"n", "d"}:
            self._add_number(sheet, row, column, value, style, is_iso=kind == "d")
        elif kind == "b":
            shown = (UNTICKED, TICKED) if style.is_check_box else ("FALSE", "TRUE")
            self._add_string(sheet, row, column, shown[is_true(value)], style)
        elif kind == "e" and cell.get("vm"):  # A picture or a linked record within the cell.
            sheet.has_unread_objects = True
        else:
            self._add_string(sheet, row, column, unescaped(value), style)

    def _add_number(self, sheet: Sheet, row: int, column: int, value: str, style: Style, is_iso: bool) -> None:
        try:
            if is_iso:
                moment: datetime.date = from_ISO8601(value)
                code = style.number_format if style.number_format.lower() not in {"general", ""} else "yyyy-mm-dd"
                text, stored = displayed_and_stored(number := to_excel(moment), code, counts_from_1904=False)
            else:
                number, (text, stored) = float(value), self.number(value, style.number_format)
        except ValueError:
            sheet.add(row, column, value, style)
        else:
            sheet.add_value(row, column, number, text, style, stored)

    def _add_string(self, sheet: Sheet, row: int, column: int, string: str | RichText, style: Style) -> None:
        if isinstance(string, str):
            self.context.unpack(len(string))  # A shared string may be used without end.
            if style.number_format in {"General", "@", ""}:
                sheet.add(row, column, string, style)
            else:
                sheet.add_value(row, column, string, as_displayed(string, style.number_format), style, None)
            return
        text = "".join(piece for piece, _ in string)
        self.context.unpack(len(text) + 64 * len(string))
        is_concealed = text.strip() not in as_displayed(text, style.number_format)
        runs = [Run(piece, font or style.font) for piece, font in string]
        sheet.add_runs(row, column, runs, Style(style.font, style.fill, is_concealed=True) if is_concealed else style)


def _read_columns(sheet: Sheet, element: Any) -> None:
    columns = range(max(int(element.get("min", 1)) - 1, 0), min(int(element.get("max", 0)), MAX_COLUMNS))
    width = element.get("width")
    sheet.set_width(columns, float(width) * CHARACTER_WIDTH if width else None, is_true(element.get("hidden")))


def _read_table(sheet: Sheet, table: Any) -> None:
    style = table.find("{*}tableStyleInfo")
    for area in areas_in(table.get("ref", "")):
        sheet.tables.append(area)
        header, last = area._replace(bottom=area.top), area._replace(top=area.bottom)
        if table.get("headerRowCount") != "0":
            sheet.header_rows.append(header)
        if style is not None and style.get("name"):
            edges = [area._replace(right=area.left)] * is_true(style.get("showFirstColumn"))
            edges += [area._replace(left=area.right)] * is_true(style.get("showLastColumn"))
            edges += [last] * is_true(table.get("totalsRowCount"))
            sheet.recoloured += [header, *edges] if _LIGHT_TABLE_STYLE.fullmatch(style.get("name")) else [area]


def _filtered(element: Any) -> list[Area]:
    return areas_in(element.get("ref", "")) if element.find("{*}filterColumn/*") is not None else []
