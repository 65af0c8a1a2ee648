"""Turns a sheet's pictures and text boxes into blocks, and blacks out what its black shapes cover."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext

from knowledge.parsing.colours import is_black, parse_colour
from knowledge.parsing.office.pictures import PictureReader
from knowledge.parsing.office.word_areas import MIN_BAR_HEIGHT
from knowledge.parsing.reading import Context
from knowledge.parsing.sheets.sheet import Drawing, Formatted, Sheet
from knowledge.parsing.sheets.styles import Font, Run, Sight, Style
from knowledge.parsing.sheets.visibility import cells_within, spelled
from knowledge.parsing.tables.rows import Area
from knowledge.text.blocks import Block, Kind


def black_out_cells(sheet: Sheet, context: Context) -> None:
    bars = [each.place for each in sheet.drawings if _is_bar(each) and each.place]
    filled = sorted(sheet.rows) if bars else []
    for bar in bars:
        columns, rows = sheet.axes
        top, bottom = rows.covered(bar.top, bar.bottom)
        left, right = columns.covered(bar.left, bar.right)
        if right < left:  # It is narrower than its cell, whose text may stand on either side.
            left = right = left if columns.start(left) <= (bar.left + bar.right) / 2 else right
        for row, column in cells_within(sheet, filled, Area(top, left, bottom, right), context):
            sheet.formatted[row, column] = Formatted(
                [Run(sheet.rows[row][column].text, Font())], Style(), is_covered=True
            )


def drawing_blocks(sheet: Sheet, pictures: PictureReader, context: Context) -> Iterator[tuple[int, Block]]:
    """Yield the blocks of the drawings from the top, each with the number of its row."""
    place = gettext("a shape or a picture on the sheet “{sheet}”").format(sheet=sheet.name)
    bars = [(each.layer, each.place) for each in sheet.drawings if _is_bar(each) and each.place]
    for drawing in sorted(sheet.drawings, key=lambda drawing: drawing.row):
        if not drawing.has_content or (drawing.is_hidden and context.leaves_out(place)):
            continue
        context.unpack(16 * len(bars))
        over = [
            part
            for layer, bar in bars
            if layer > drawing.layer and drawing.place and (part := bar.shares_of(drawing.place))
        ]
        blocks = pictures.blocks(drawing.picture, bars=over) if drawing.picture else []
        is_covered = any((right - left) * (bottom - top) > 0.5 for left, top, right, bottom in over)
        for runs in drawing.paragraphs:
            inline, sights = spelled(Formatted(runs, Style(fill=None), is_covered=is_covered), False, context)
            blocks.append(Block(Kind.PARAGRAPH, inline.text, marks=inline.marks))
            if Sight.HIDDEN in sights:
                context.leaves_out(place)
            if Sight.COVERED in sights:
                context.note_covered(place)
        number = drawing.row + 1
        yield from ((number, replace(block, position=f"{sheet.name}, row {number}")) for block in blocks)


def _is_bar(drawing: Drawing) -> bool:
    if drawing.is_hidden or not drawing.place or not is_black(parse_colour(drawing.fill or "")):
        return False
    left, top, right, bottom = drawing.place
    return min(right - left, bottom - top) >= MIN_BAR_HEIGHT
