"""Takes from a sheet what its readers do not see, and spells out its formatting."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.utils.translation import gettext

from knowledge.parsing.inline import REDACTED, InlineText, has_words
from knowledge.parsing.reading import Context
from knowledge.parsing.sheets.places import cells_place, columns_place, rows_place
from knowledge.parsing.sheets.sheet import Formatted, Sheet
from knowledge.parsing.sheets.styles import Sight, sight
from knowledge.parsing.tables.rows import Area


def cells_within(sheet: Sheet, filled: Sequence[int], area: Area, context: Context) -> Iterator[tuple[int, int]]:
    """Yield the filled cells of an area. `filled` is the sheet's rows, sorted."""
    rows = filled[bisect_left(filled, area.top) : bisect_right(filled, area.bottom)]
    for row in rows:
        cells = sheet.rows[row]
        columns = range(area.left, area.right + 1) if area.right - area.left < len(cells) else list(cells)
        context.unpack(16 * len(columns))  # Areas may overlap without end.
        yield from ((row, column) for column in columns if column in cells and area.left <= column <= area.right)


def drop_hidden_lines(sheet: Sheet, context: Context) -> None:
    """Remove hidden rows and columns. If a manager lets them in, they are no longer marked as hidden."""
    rows = {row for row in sheet.hidden_rows if sheet.rows.get(row)}
    hidden = sheet.hidden_columns
    columns = {column for cells in sheet.rows.values() for column in cells if column in hidden} if hidden else set()
    places = [columns_place(sheet.name, columns)] if columns else []
    if by_hand := rows - sheet.filtered_rows:
        places.append(rows_place(sheet.name, by_hand))
    if filtered := rows & sheet.filtered_rows:
        places.append(gettext("{rows}, by a filter").format(rows=rows_place(sheet.name, filtered)))
    left_out = [context.leaves_out(place) for place in places]
    sheet.filtered_rows = filtered if any(left_out) else set()
    if context.reads_hidden:
        sheet.hidden_rows, sheet.hidden_columns = sheet.hidden_rows - rows, hidden - columns
        return
    for row in rows:
        del sheet.rows[row]
    for row, cells in sheet.rows.items() if columns else ():
        sheet.rows[row] = {column: cell for column, cell in cells.items() if column not in columns}


def apply_formatting(sheet: Sheet, context: Context) -> None:
    """Give formatted cells their text: without what is struck out, covered or in the colour of the fill."""
    doubtful = any(
        sight(run.font.colour, run.highlight or cell.style.fill) != Sight.SEEN
        for cell in sheet.formatted.values()
        for run in cell.runs
    )
    filled = sorted(sheet.rows) if doubtful else []
    recoloured = {place for area in sheet.recoloured for place in cells_within(sheet, filled, area, context)}
    unseen: dict[Sight, list[tuple[int, int]]] = {Sight.HIDDEN: [], Sight.COVERED: []}
    for (row, column), formatted in sheet.formatted.items():
        if column not in (cells := sheet.rows.get(row, {})):
            continue
        inline, sights = spelled(formatted, (row, column) in recoloured, context)
        for each in sights:
            unseen[each].append((row, column))
        if not (text := inline.text).strip():
            del cells[column]
            if not cells:
                sheet.hidden_rows.add(row)  # It is no empty row, that would set two tables apart.
        elif inline.marks or text != cells[column].text:
            value = cells[column].value if text == cells[column].text else None
            cells[column] = replace(cells[column], text=text, marks=inline.marks or (), value=value)
    if hidden := unseen[Sight.HIDDEN]:
        context.leaves_out(gettext("invisible text in {cells}").format(cells=cells_place(sheet.name, hidden)))
    if covered := unseen[Sight.COVERED]:
        context.note_covered(cells_place(sheet.name, covered))


def spelled(cell: Formatted, is_recoloured: bool, context: Context) -> tuple[InlineText, set[Sight]]:
    inline, sights, previous = InlineText(), set[Sight](), Sight.SEEN
    has_gap = False
    for run in cell.runs:
        seen = Sight.SEEN if is_recoloured else sight(run.font.colour, run.highlight or cell.style.fill)
        seen = Sight.HIDDEN if cell.is_concealed and seen == Sight.SEEN else seen
        seen = Sight.COVERED if cell.is_covered else seen
        if seen != Sight.SEEN and has_words(run.text):
            sights.add(seen)
        if seen == Sight.COVERED:
            inline.add(REDACTED if previous != seen and run.text.strip() else "")
        elif seen == Sight.HIDDEN and not context.reads_hidden:
            has_gap = True
        elif run.font.is_struck:
            context.has_struck_text |= bool(run.text.strip())
            has_gap = True
        elif run.text:
            last = next(filter(None, reversed(inline.pieces)), " ")[-1]
            inline.add(" " if has_gap and last.isalnum() and run.text[0].isalnum() else "")
            inline.add(run.font.spell(run.text), run.link)
            has_gap = False
        previous = seen if run.text.strip() else previous
    return inline, sights
