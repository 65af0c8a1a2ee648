"""Merged cells. One that spans rows is repeated, so that each row can be read alone."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from django.utils.translation import gettext

from knowledge.parsing.reading import Context
from knowledge.parsing.sheets.places import cells_place
from knowledge.parsing.sheets.sheet import Sheet
from knowledge.parsing.sheets.visibility import cells_within


def clear_merged(sheet: Sheet, context: Context) -> None:
    """Leave each merged area its first cell alone, and move that out of a hidden row or column if the rest shows."""
    filled, beneath = sorted(sheet.rows), []
    for index, area in enumerate(sheet.merged):
        first = sheet.rows.get(area.top, {}).get(area.left)
        for row, column in list(cells_within(sheet, filled, area, context)):
            is_copy = first is not None and sheet.rows[row][column].text == first.text
            if (row, column) != area[:2] and (is_copy or not context.reads_hidden):
                del sheet.rows[row][column]
            beneath += [] if is_copy else [(row, column)]
        top = next((row for row in range(area.top, area.bottom + 1) if row not in sheet.hidden_rows), area.top)
        left = next((each for each in range(area.left, area.right + 1) if each not in sheet.hidden_columns), area.left)
        context.unpack(16 * (top - area.top + left - area.left))
        if first and (top, left) != area[:2] and not context.reads_hidden:
            cells = sheet.rows[top] | {left: sheet.rows[area.top].pop(area.left, first)}
            sheet.rows[top] = cells
            sheet.merged[index] = area._replace(top=top, left=left)
            if formatted := sheet.formatted.pop(area[:2], None):
                sheet.formatted[top, left] = formatted
    if beneath:
        context.leaves_out(gettext("{cells}, under a merged cell").format(cells=cells_place(sheet.name, beneath)))


def spread_merged(sheet: Sheet, context: Context) -> None:
    filled, hidden = sorted(row for row, cells in sheet.rows.items() if cells), sorted(sheet.hidden_columns)
    for top, left, bottom, right in sheet.merged:
        if cell := sheet.rows.get(top, {}).get(left):
            span = right - left + 1 - (bisect_right(hidden, right) - bisect_left(hidden, left))
            cell = sheet.rows[top][left] = replace(cell, column_span=max(span, 1))
            below = filled[bisect_right(filled, top) : bisect_right(filled, bottom)]
            context.unpack(len(below) * (16 + len(cell.text)))
            for row in below:
                sheet.rows[row].setdefault(left, cell)
