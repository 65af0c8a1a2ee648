"""Reads ODS spreadsheets and their templates."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from openpyxl.utils import column_index_from_string

from knowledge.parsing.elements import attributes, name_of
from knowledge.parsing.open_spreadsheet.content import DrawingReader
from knowledge.parsing.open_spreadsheet.styles import Styles
from knowledge.parsing.open_spreadsheet.table import TableReader
from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Reading, Unreadable
from knowledge.parsing.sheets.blocks import read_sheets
from knowledge.parsing.sheets.sheet import Sheet
from knowledge.parsing.tables.rows import Area

_OPTIONS = {"resolve_entities": False, "remove_comments": True, "remove_pis": True, "huge_tree": True}
_STYLE_LISTS = ("font-face-decls", "styles", "automatic-styles")
_PARTS = (
    *_STYLE_LISTS,
    "table",
    "table-column",
    "table-row",
    "forms",
    "shapes",
    "conditional-format",
    "database-range",
)
_CELL = r"\$?('(?:[^']|'')*'|[^.' :]*)\.\$?([A-Z]{1,3})\$?(\d{1,7})"
_RANGE = re.compile(rf"(?<!\S){_CELL}(?::{_CELL})?")


def read(path: Path, context: Context) -> Reading:
    with zipfile.ZipFile(path) as archive:
        names, manifest, styles = archive.namelist(), "META-INF/manifest.xml", Styles()
        if manifest in names and b"encryption-data" in archive.read(manifest):
            raise Unreadable(PASSWORD_PROTECTED)
        if "styles.xml" in names:
            root = etree.fromstring(archive.read("styles.xml"), etree.XMLParser(**_OPTIONS))
            styles.add(style for part in root if name_of(part) in _STYLE_LISTS for style in part)
        return read_sheets(_sheets(archive, styles, context), context)


def _sheets(archive: zipfile.ZipFile, styles: Styles, context: Context) -> list[Sheet]:
    drawings, sheets, by_name = DrawingReader(archive, styles, context), list[Sheet](), dict[str, Sheet]()
    reader, depth = None, 0  # A cell or a shape may hold a table too.
    with archive.open("content.xml") as file:
        for event, element in etree.iterparse(
            file, ("start", "end"), tag=[f"{{*}}{tag}" for tag in _PARTS], **_OPTIONS
        ):
            name = name_of(element)
            if name == "table":
                depth += 1 if event == "start" else -1
                if event == "start" and depth == 1:
                    # The tables of links to other files only cache their values.
                    is_own = name_of(element.getparent()) == "spreadsheet"
                    reader = TableReader(element, styles, drawings, context)
                    sheets += [reader.sheet] * is_own
                    by_name[reader.sheet.name] = reader.sheet
            if event == "start" or depth > 1 or name == "table":
                continue
            if name in _STYLE_LISTS:
                styles.add(element)
            elif name == "database-range":
                _add_range(by_name, attributes(element))
            elif name == "forms":
                drawings.add_forms(element)
            elif reader and name == "conditional-format":
                reader.sheet.recoloured += [area for _, area in _areas(attributes(element))]
            elif reader:
                reader.add(element)
            element.clear()
    drawings.place_all()
    return sheets


def _add_range(sheets: dict[str, Sheet], own: dict[str, str]) -> None:
    """Add a named range of data as a table. An unnamed one is only a filter's, and may cover titles too."""
    for name, area in _areas(own):
        if name in sheets and not own.get("name", "__").startswith("__"):
            sheets[name].tables.append(area)
            sheets[name].header_rows += [area._replace(bottom=area.top)] * (own.get("contains-header") != "false")


def _areas(own: dict[str, str]) -> Iterator[tuple[str, Area]]:
    for sheet, left, top, _, right, bottom in _RANGE.findall(own.get("target-range-address", "")[:2000]):
        first, last = (column_index_from_string(column) - 1 for column in (left, right or left))
        name = sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet
        yield name, Area(int(top) - 1, first, int(bottom or top) - 1, last)
