"""Turns a sheet into blocks and warnings."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from heapq import merge
from operator import itemgetter

from django.utils.translation import gettext

from knowledge.parsing.inline import REDACTED
from knowledge.parsing.office.omissions import Omissions
from knowledge.parsing.office.pictures import PictureReader
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.sheets.drawings import black_out_cells, drawing_blocks
from knowledge.parsing.sheets.merged import clear_merged, spread_merged
from knowledge.parsing.sheets.sheet import Sheet, letter_of
from knowledge.parsing.sheets.styles import Font, Run
from knowledge.parsing.sheets.visibility import apply_formatting, cells_within, drop_hidden_lines
from knowledge.parsing.tables.regions import sheet_blocks
from knowledge.parsing.tables.rows import Area, Hints, Row, joined
from knowledge.text.blocks import Block, Kind, Mark, MarkKind, TableCell
from knowledge.text.garbage import collection_paused

MAX_SPACER_WIDTH = 24  # Points.


@collection_paused()
def read_sheets(sheets: Iterable[Sheet], context: Context) -> Reading:
    reading, omissions = Reading([]), Omissions(context)
    pictures = PictureReader(omissions)
    for sheet in sheets:
        if not sheet.is_hidden or _is_let_in(sheet, context):
            reading.blocks += _blocks(sheet, pictures, context)
            reading.warnings += _warnings(sheet)
    reading.warnings += [*omissions.report(), *pictures.warnings()]
    return reading


def _is_let_in(sheet: Sheet, context: Context) -> bool:
    has_content = sheet.rows or sheet.check_boxes or any(drawing.has_content for drawing in sheet.drawings)
    return bool(has_content) and not context.leaves_out(gettext("the sheet “{sheet}”").format(sheet=sheet.name))


def _blocks(sheet: Sheet, pictures: PictureReader, context: Context) -> list[Block]:
    clear_merged(sheet, context)
    _add_check_boxes(sheet)
    black_out_cells(sheet, context)
    drop_hidden_lines(sheet, context)
    apply_formatting(sheet, context)
    _add_links_and_headers(sheet, context)
    spread_merged(sheet, context)
    # A drawing comes at its row, or after the table that it stands beside.
    tables = sheet_blocks(*_shown_rows(sheet), sheet.name)
    whole = ((0 if block.kind == Kind.ROW else row, block) for row, block in tables)
    blocks = [block for _, block in merge(whole, drawing_blocks(sheet, pictures, context), key=itemgetter(0))]
    anchor = Mark(MarkKind.ANCHOR, 0, 0, sheet.name)
    return [Block(Kind.HEADING, sheet.name, level=1, marks=[anchor], position=sheet.name), *blocks] if blocks else []


def _add_check_boxes(sheet: Sheet) -> None:
    """Put each check box into the cell under it, in place of the TRUE or FALSE that it may be linked to."""
    for row, column, text in sheet.check_boxes:
        box, cell = TableCell(text, reference=f"{letter_of(column)}{row + 1}"), sheet.rows[row].get(column)
        if cell is None or cell.text in {"TRUE", "FALSE"}:
            sheet.formatted.pop((row, column), None)
            sheet.rows[row][column] = box
        elif formatted := sheet.formatted.get((row, column)):
            first = Run(f"{text} ", Font(colour=None))
            sheet.formatted[row, column] = formatted._replace(runs=[first, *formatted.runs])
        else:
            sheet.rows[row][column] = replace(joined([box, cell]), reference=box.reference)


def _add_links_and_headers(sheet: Sheet, context: Context) -> None:
    filled = sorted(sheet.rows)
    for area, address in sheet.links:
        for row, column in cells_within(sheet, filled, area, context):
            if REDACTED not in (cell := sheet.rows[row][column]).text:  # The address may say what is covered.
                sheet.rows[row][column] = replace(cell, marks=[Mark(MarkKind.LINK, 0, len(cell.text), address)])
    for area in sheet.header_rows:
        for row, column in cells_within(sheet, filled, area, context):
            sheet.rows[row][column] = replace(sheet.rows[row][column], is_header=True)


def _shown_rows(sheet: Sheet) -> tuple[list[Row], Hints]:
    """Return the rows, closed up where rows and columns are hidden, since no gap is seen there."""
    hidden_rows = sorted(row for row in sheet.hidden_rows if not sheet.rows.get(row))
    hidden_columns = sorted(sheet.hidden_columns)
    rows = []
    for row, cells in sorted(sheet.rows.items()):
        if hidden_columns or list(cells) != sorted(cells):
            cells = {column - bisect_left(hidden_columns, column): cells[column] for column in sorted(cells)}
        if cells:
            rows.append(Row(row - bisect_left(hidden_rows, row), cells, row + 1))
    tables = [
        Area(
            top - bisect_left(hidden_rows, top),
            left - bisect_left(hidden_columns, left),
            bottom - bisect_right(hidden_rows, bottom),
            right - bisect_right(hidden_columns, right),
        )
        for top, left, bottom, right in sheet.tables
    ]
    narrow = {
        column - bisect_left(hidden_columns, column)
        for column, width in sheet.widths.items()
        if width <= MAX_SPACER_WIDTH
    }
    return rows, Hints(tables, sheet.emphasised, narrow)


def _warnings(sheet: Sheet) -> list[str]:
    messages = []
    if sheet.filtered_rows:
        messages.append(gettext("A filter hides rows of the sheet “{sheet}”, so counts and totals may be incomplete."))
    if sheet.has_charts:
        messages.append(gettext("Charts on the sheet “{sheet}” were not read, apart from the cells that they show."))
    if sheet.has_unread_objects:
        messages.append(gettext("Pictures, text boxes or other objects on the sheet “{sheet}” were not read."))
    warnings = [message.format(sheet=sheet.name) for message in messages]
    shown = (
        cell for cell in sheet.uncalculated if cell[0] not in sheet.hidden_rows and cell[1] not in sheet.hidden_columns
    )
    if cell := next(shown, None):
        warnings.append(
            gettext(
                "Formulas on the sheet “{title}”, such as {cell}, have no stored result "
                "and were left blank; open the file in Excel and save it."
            ).format(title=sheet.name, cell=f"{letter_of(cell[1])}{cell[0] + 1}")
        )
    return warnings
