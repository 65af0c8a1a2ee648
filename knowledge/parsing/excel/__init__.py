"""Reads XLSX workbooks, and their macro and template variants."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from knowledge.parsing.excel.drawings import add_drawings
from knowledge.parsing.excel.package import Package, is_true, target_of, targets
from knowledge.parsing.excel.styles import Styles, unescaped
from knowledge.parsing.excel.worksheet import WorksheetReader
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.sheets.blocks import read_sheets
from knowledge.parsing.sheets.sheet import Sheet

WORKBOOK = "xl/workbook.xml"


def read(path: Path, context: Context) -> Reading:
    with zipfile.ZipFile(path) as archive:
        return read_sheets(_sheets(Package(archive), context), context)


def _sheets(package: Package, context: Context) -> Iterator[Sheet]:
    workbook, relationships = package.xml(WORKBOOK), package.relationships(WORKBOOK)
    parts = {kind: next(iter(targets(relationships, kind)), "") for kind in ("styles", "theme", "sharedStrings")}
    styles = Styles(package.xml(parts["styles"] or "xl/styles.xml"), package.xml(parts["theme"]))
    shared = parts["sharedStrings"] or "xl/sharedStrings.xml"
    strings = [styles.string(each) for each in package.stream(shared, "si")] if shared in package else []
    is_1904 = any(is_true(each.get("date1904")) for each in workbook.iterfind("{*}workbookPr"))
    reader = WorksheetReader(package, styles, strings, is_1904, context)
    entries = workbook.findall("{*}sheets/{*}sheet")
    for index, entry in enumerate(entries):
        context.report(index / len(entries))
        if part := target_of(entry, relationships):  # Modules of macros have none.
            sheet = Sheet(unescaped(entry.get("name", "")), entry.get("state", "visible") != "visible")
            reader.fill(sheet, part)
            add_drawings(sheet, package, part, context)
            yield sheet
