"""Reads Excel 97–2003 workbooks."""

import io
import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import olefile
import xlrd

from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Reading, Unreadable
from knowledge.parsing.sheets import LOCAL_DATE_FORMATS, as_displayed, displayed_and_stored, link_address
from knowledge.parsing.sheets.blocks import read_sheets
from knowledge.parsing.sheets.sheet import CHARACTER_WIDTH, Sheet
from knowledge.parsing.sheets.styles import BLACK, WHITE, Font, Run, Shift, Style, as_colour
from knowledge.parsing.tables.rows import Area

_AUTOMATIC = 0x7FFF
_SHIFTS = {1: Shift.RAISED, 2: Shift.LOWERED}
# The records that xlrd passes over, from [MS-XLS].
_BOF, _EOF, _BOUND_SHEET, _OBJ, _FILTER_MODE, _COND_FMT = 0x809, 0x0A, 0x85, 0x5D, 0x9B, 0x1B0
_CHART, _WORDLESS_OBJECTS = 5, {0, 1, 7, 16, 17, 20, 25}  # Groups, lines, buttons, drop-down arrows and comments.


def read(path: Path, context: Context) -> Reading:
    with olefile.OleFileIO(str(path)) as compound:
        stream = compound.openstream("Workbook" if compound.exists("Workbook") else "Book").read()
    try:
        book = xlrd.open_workbook(file_contents=stream, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable(PASSWORD_PROTECTED) from error
        raise
    return read_sheets(_sheets(book, stream, context), context)


def _sheets(book: Any, stream: bytes, context: Context) -> Iterator[Sheet]:
    reader = _CellReader(book, context)
    starts = [data for kind, data in _records(stream, 0) if kind == _BOUND_SHEET and data[5:6] == b"\0"]
    for source, start in zip(book.sheets(), starts, strict=True):
        sheet = Sheet(source.name, source.visibility != 0)
        reader.fill(sheet, source)
        _read_layout(sheet, source)
        _read_records(sheet, _records(stream, int.from_bytes(start[:4], "little")))
        yield sheet


class _CellReader:
    def __init__(self, book: Any, context: Context) -> None:
        self.book, self.context = book, context
        self.fonts = dict(enumerate(map(self._font, book.font_list)))
        self.styles = [self._style(each) for each in book.xf_list]
        self.number = lru_cache(maxsize=2**14)(lambda value, code: displayed_and_stored(value, code, book.datemode))

    def fill(self, sheet: Sheet, source: Any) -> None:
        for row in range(source.nrows):
            for column, (kind, value) in enumerate(zip(source.row_types(row), source.row_values(row), strict=True)):
                if kind in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    continue
                style = self.styles[source.cell_xf_index(row, column)]
                if kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    code = style.number_format or ("yyyy-mm-dd" if kind == xlrd.XL_CELL_DATE else "")
                    text, stored = self.number(value, code)
                    sheet.add_value(row, column, value, text, style, stored)
                    continue
                if kind != xlrd.XL_CELL_TEXT:
                    is_error = kind == xlrd.XL_CELL_ERROR
                    value = xlrd.error_text_from_code.get(value, "") if is_error else str(bool(value)).upper()
                self.context.unpack(len(value))  # A shared string may be used without end.
                text = as_displayed(value, style.number_format)
                if text == value and (changes := source.rich_text_runlist_map.get((row, column))):
                    sheet.add_runs(row, column, list(self._runs(value, changes, style.font)), style)
                else:
                    sheet.add_value(row, column, value, text, style, None)

    def _runs(self, text: str, changes: list[tuple[int, int]], first: Font) -> Iterator[Run]:
        units = text.encode("utf-16-le", "surrogatepass")  # In which the offsets count.
        for (start, font), (end, _) in pairwise([(0, -1), *changes, (len(units), -1)]):
            yield Run(units[2 * start : 2 * end].decode("utf-16-le", "replace"), self.fonts.get(font, first))

    def _font(self, font: Any) -> Font:
        colour = BLACK if font.colour_index == _AUTOMATIC else self._colour(font.colour_index)
        shift = _SHIFTS.get(font.escapement, Shift.NONE)
        return Font(font.name, colour, font.weight >= 600, bool(font.struck_out), shift)

    def _style(self, style: Any) -> Style:
        pattern, key = style.background.fill_pattern, style.format_key
        fill = WHITE if not pattern else self._colour(style.background.pattern_colour_index) if pattern == 1 else None
        stated = self.book.format_map[key].format_str if key in self.book.format_map else None
        return Style(self.fonts.get(style.font_index, Font()), fill, LOCAL_DATE_FORMATS.get(key) or stated or "")

    def _colour(self, index: int) -> str | None:
        channels = self.book.colour_map.get(index)
        return as_colour(channels) if channels else None


def _read_layout(sheet: Sheet, source: Any) -> None:
    for row, each in source.rowinfo_map.items():
        sheet.set_height(range(row, row + 1), each.height / 20 if each.height_mismatch else None, each.hidden)
    for column, each in source.colinfo_map.items():
        sheet.set_width(range(column, column + 1), each.width / 256 * CHARACTER_WIDTH, each.hidden)
    sheet.merged = [Area(top, left, below - 1, beside - 1) for top, below, left, beside in source.merged_cells]
    for link in source.hyperlink_list:
        target = link.url_or_path or ""
        target = target.decode("cp1252", "replace") if isinstance(target, bytes) else target
        location = link.textmark or ""
        if address := link_address(target, location):
            sheet.links.append((Area(link.frowx, link.fcolx, link.lrowx, link.lcolx), address))


def _read_records(sheet: Sheet, records: Iterator[tuple[int, bytes]]) -> None:
    for kind, data in records:
        if kind == _FILTER_MODE:
            sheet.filtered_rows = set(sheet.hidden_rows)
        elif kind == _COND_FMT:
            ranges = data[14 : 14 + max(len(data) - 14, 0) // 8 * 8]
            sheet.recoloured += [
                Area(top, left, end, right) for top, end, left, right in struct.iter_unpack("<4H", ranges)
            ]
        elif kind == _OBJ and len(data) > 4:
            sheet.has_charts |= data[4] == _CHART
            sheet.has_unread_objects |= data[4] != _CHART and data[4] not in _WORDLESS_OBJECTS


def _records(stream: bytes, position: int) -> Iterator[tuple[int, bytes]]:
    """Yield the kind and the data of each record of the workbook or sheet that starts at `position`."""
    depth = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        position += 4 + size
        depth += (kind == _BOF) - (kind == _EOF)
        if depth <= 0:
            return
        if depth == 1 and kind in (_BOUND_SHEET, _OBJ, _FILTER_MODE, _COND_FMT):
            yield kind, stream[position - size : position]
