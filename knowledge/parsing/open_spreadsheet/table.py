"""Reads the columns and rows of one ODS sheet."""

import datetime
from bisect import bisect_right
from contextlib import suppress
from typing import Any

from knowledge.parsing.elements import attributes, name_of
from knowledge.parsing.open_spreadsheet.content import DrawingReader, runs_of
from knowledge.parsing.open_spreadsheet.styles import Properties, Styles, points
from knowledge.parsing.reading import Context
from knowledge.parsing.sheets import Stored, as_displayed
from knowledge.parsing.sheets.sheet import MAX_COLUMNS, MAX_ROWS, Sheet
from knowledge.parsing.sheets.styles import Run, Style
from knowledge.parsing.tables.rows import Area

MAX_EMPTY_ROWS = 1000  # A sheet is padded out with a million of them.
CELL_BYTES = 200  # What a repeated cell counts towards the limit of unpacked size, besides its text.
_NO_SHAPES = {"p", "h", "list", "annotation", "detective", "cell-range-source", "table"}


class TableReader:
    def __init__(self, table: Any, styles: Styles, drawings: DrawingReader, context: Context) -> None:
        own = attributes(table)
        is_hidden = styles.properties("table", own.get("style-name", "")).get("display") == "false"
        self.sheet = Sheet(own.get("name", ""), is_hidden, default_width=64, default_height=12.8)
        self.is_protected = own.get("protected") == "true"
        self.styles, self.drawings, self.context = styles, drawings, context
        self.row = self.width = 0
        self.column_starts, self.column_styles = [0], [""]

    def add(self, element: Any) -> None:
        if (name := name_of(element)) == "table-row":
            self._add_row(element, attributes(element))
        elif name == "table-column":
            self._add_column(attributes(element))
        else:
            self.drawings.add(self.sheet, element, None)

    def _add_column(self, own: Properties) -> None:
        columns = range(self.width, min(self.width + _count(own, "number-columns-repeated"), MAX_COLUMNS))
        self.width = columns.stop
        self.column_starts.append(columns.start)
        self.column_styles.append(own.get("default-cell-style-name", ""))
        width = points(self.styles.properties("table-column", own.get("style-name", "")).get("column-width", ""))
        self.sheet.set_width(columns, width, own.get("visibility", "visible") != "visible")

    def _add_row(self, element: Any, own: Properties) -> None:
        rows = range(self.row, min(self.row + _count(own, "number-rows-repeated"), MAX_ROWS))
        self.row, column = rows.stop, 0
        if not rows.start % 4096:
            self.context.report(self.context.share)
        for cell in element:
            properties = attributes(cell)
            columns = range(column, min(column + _count(properties, "number-columns-repeated"), MAX_COLUMNS))
            column = columns.stop
            if rows and columns and (len(cell) or "value-type" in properties or "formula" in properties):
                self._add_cell(cell, properties, rows, columns, own.get("default-cell-style-name"))
        layout = self.styles.properties("table-row", own.get("style-name", ""))
        height, visibility = points(layout.get("row-height", "")), own.get("visibility", "visible")
        if layout.get("use-optimal-row-height") == "true":
            height = height or None
        if rows.start not in self.sheet.rows:
            rows = rows[:MAX_EMPTY_ROWS]
            self.context.unpack(16 * len(rows))
        self.sheet.set_height(rows, height, visibility != "visible")
        self.sheet.filtered_rows.update(rows if visibility == "filter" else ())

    def _add_cell(self, cell: Any, own: Properties, rows: range, columns: range, row_style: str | None) -> None:
        name = (
            own.get("style-name") or row_style or self.column_styles[bisect_right(self.column_starts, columns[0]) - 1]
        )
        style, sheet, runs = self.styles.cell(name, self.is_protected), self.sheet, list[Run]()
        if len(cell) == 1 and not len(cell[0]) and cell[0].tag.endswith("}p"):
            text = cell[0].text or ""
        else:
            runs = self._runs(cell, style, (rows[0], columns[0]))
            text = "".join(run.text for run in runs)
        value = _stored(own)
        if not text.strip():  # An empty paragraph is a number format's work; some programs write no paragraph at all.
            is_concealed = style.is_concealed or cell.find("{*}p") is not None
            text, runs = "" if is_concealed and value == 0 else _raw_text(own, value), []
            style = Style(style.font, style.fill, is_concealed=is_concealed)
            if "formula" in own and "value-type" not in own and not is_concealed:
                sheet.uncalculated.append((rows[0], columns[0]))
            if not text:
                return
        if (copies := len(rows) * len(columns)) > 1:
            self.context.unpack(copies * (CELL_BYTES + len(text)))
        for row in rows:
            for column in columns:
                if runs:
                    sheet.add_runs(row, column, runs, style, value)
                else:
                    sheet.add(row, column, text, style, value)
        height, width = _count(own, "number-rows-spanned"), _count(own, "number-columns-spanned")
        if height > 1 or width > 1:
            sheet.merged.append(Area(rows[0], columns[0], rows[0] + height - 1, columns[0] + width - 1))

    def _runs(self, cell: Any, style: Style, place: tuple[int, int]) -> list[Run]:
        runs: list[Run] = []
        for part in cell:
            if (name := name_of(part)) not in _NO_SHAPES:
                self.drawings.add(self.sheet, part, place)
            elif name != "annotation":
                for paragraph in [part] if name in {"p", "h"} else part.iter("{*}p"):
                    runs += [Run("\n", style.font)] * bool(runs)
                    runs += runs_of(paragraph, self.styles, Run("", style.font))
        return runs


def _count(own: Properties, name: str) -> int:
    return min(max(int(own[name]), 1), MAX_ROWS) if name in own else 1


def _stored(own: Properties) -> Stored:
    kind = own.get("value-type")
    if kind in {"float", "percentage", "currency", "date"}:
        with suppress(ValueError, KeyError):
            return datetime.datetime.fromisoformat(own["date-value"]) if kind == "date" else float(own["value"])
    return None


def _raw_text(own: Properties, value: Stored) -> str:
    if isinstance(value, float):
        return as_displayed(value, "0.00%" if own["value-type"] == "percentage" else "")
    return own.get("string-value") or own.get("date-value") or own.get("boolean-value", "").upper()
