"""Makes the blocks of one table, in which each row can be read alone with the header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from operator import is_

from knowledge.parsing.tables.headers import header_range, headings
from knowledge.parsing.tables.rows import Cells, Content, Row, content_of, joined
from knowledge.text.blocks import Block, Kind, TableCell
from knowledge.text.cells.units import CURRENCY, stated_in
from ragsite.text import shorten

MAX_PLAIN_COLUMNS = 32
SPARSE = 10  # A table or a column is sparse if fewer than one in so many of its cells are filled.
MAX_REPEATED_LENGTH = 100
_EMPTY = TableCell("")
_SIGN = re.compile(rf"\s*(?:(?:{CURRENCY}) ?\(?|\(|(?P<closes>\)|%\)?|\) ?%))\s*")

Headings = dict[int, list[TableCell]]


def blocks_of(rows: Sequence[Row]) -> Iterator[tuple[Row, Block]]:
    """Yield a table's blocks, each with the row that it comes from."""
    header = header_range(rows)
    titles, body = list(rows[: header.start]), rows[header.stop :]
    if not header:
        yield from ((row, paragraph_of(row.cells)) for row in titles)
        return
    counts = Counter(chain.from_iterable(row.cells for row in body))
    columns = sorted({*counts, *chain.from_iterable(rows[index].cells for index in header)})
    stacks = headings(rows[header.start : header.stop], columns)
    if titles and not stacks[columns[0]] and _states_unit(note := joined(titles[-1].cells.values())):
        stacks[columns[0]] = [note]  # So that it is repeated with the header, wherever the table is cut.
        titles.pop()
    yield from ((row, paragraph_of(row.cells)) for row in titles)
    first = rows[header.start]
    if len(columns) > MAX_PLAIN_COLUMNS and len(columns) * len(body) > SPARSE * counts.total():
        yield from _sparse_blocks(first, stacks, body, columns, counts)
        return
    runs = _runs(stacks, body, columns)
    yield first, Block(Kind.HEADER_ROW, cells=[_heading(max((stacks[c] for c in run), key=len)) for run in runs])
    for row in body:
        if len(runs) == len(columns) == len(row.cells):
            cells = list(row.cells.values())
        elif len(runs) == len(columns):
            cells = _spread([row.cells.get(column, _EMPTY) for column in columns], columns, stacks)
        else:
            cells = [_figure([row.cells[column] for column in run if column in row.cells]) for run in runs]
        yield row, Block(Kind.ROW, cells=cells)


def paragraph_of(cells: Cells) -> Block:
    cell = joined(cells.values())
    return Block(Kind.PARAGRAPH, cell.text, marks=cell.marks)


def _states_unit(note: TableCell) -> bool:
    return len(note.text) <= MAX_REPEATED_LENGTH and stated_in(note.text).scale != 1


def _heading(stack: Sequence[TableCell]) -> TableCell:
    if len(stack) == 1 and stack[0].column_span == 1:
        return stack[0]
    return joined(stack)


def _runs(stacks: Headings, body: Sequence[Row], columns: Sequence[int]) -> list[list[int]]:
    """Group the columns that are one to the eye: statements put "$" and ")" in cells of their own, to align digits."""
    runs = [[columns[0]]]
    for column in columns[1:]:
        own, before = stacks[column], max((stacks[each] for each in runs[-1]), key=len)
        is_shared = bool(own) and len(own) == len(before) and all(map(is_, own, before))
        run = [*runs[-1], column]
        if len(run) <= 4 and (is_shared or not own or not before) and _is_one_column(body, run, is_shared):
            runs[-1] = run
        else:
            runs.append([column])
    return runs


def _is_one_column(body: Sequence[Row], run: Sequence[int], is_shared: bool) -> bool:
    has_sign = has_other_sign = False
    for row in body:
        filled = [(column, _SIGN.fullmatch(row.cells[column].text)) for column in run if column in row.cells]
        values = [column for column, sign in filled if not sign]
        if len(values) > 1:
            return False
        if values and len(filled) > 1:
            if content_of(row.cells[values[0]]) == Content.WORDS:
                return False
            for column, sign in filled:
                if sign and bool(sign["closes"]) != (column > values[0]):
                    return False
                has_sign |= bool(sign) and run[-1] in (column, values[0])
        elif filled and not values:
            has_other_sign = True
    return has_sign or (is_shared and not (has_other_sign and len(run) > 2))


def _figure(cells: Sequence[TableCell]) -> TableCell:
    if len(cells) < 2:
        return cells[0] if cells else _EMPTY
    texts = [replace(cell, text=cell.text.strip()) if not cell.marks else cell for cell in cells]
    return joined(texts, " " * texts[0].text.isalpha())


def _spread(cells: list[TableCell], columns: Sequence[int], stacks: Headings) -> list[TableCell]:
    """Repeat a short cell that spans columns under each of their headings, since it holds for them all."""
    for index, cell in enumerate(cells):
        if cell.column_span > 1 and index and len(cell.text) <= MAX_REPEATED_LENGTH and cells[0] is not _EMPTY:
            following = index + 1
            if following < len(cells) and cells[following] is _EMPTY:
                rest = cell.column_span - (columns[following] - columns[index])
                above, beside = stacks[columns[following]], stacks[columns[index]]
                if rest > 0 and above and beside and above[-1] is not beside[-1]:
                    cells[following] = replace(cell, column_span=rest, reference="")
    return cells


def _sparse_blocks(
    first: Row, stacks: Headings, body: Sequence[Row], columns: Sequence[int], counts: Counter[int]
) -> Iterator[tuple[Row, Block]]:
    """Keep the columns that are well filled, and list a row's other cells in one, as "heading: value"."""
    kept = dict.fromkeys(column for column in columns if counts[column] * SPARSE >= len(body))
    names = {column: _heading(stacks[column]) for column in columns}
    labels = {column: shorten(cell.text, MAX_REPEATED_LENGTH) for column, cell in names.items() if column not in kept}
    # Headings that no row repeats in full would be lost.
    unused = [names[c] for c, label in labels.items() if label and (not counts[c] or label.endswith("…"))]
    if unused:
        listed = joined(unused, "; ")
        yield first, Block(Kind.PARAGRAPH, listed.text, marks=listed.marks)
    if kept:
        yield first, Block(Kind.HEADER_ROW, cells=[*(names[column] for column in kept), _EMPTY])
    for row in body:
        others = [(labels[column] or cell.reference, cell) for column, cell in row.cells.items() if column not in kept]
        listed = joined((joined([TableCell(label), cell], ": ") for label, cell in others), "; ")
        if kept:
            yield row, Block(Kind.ROW, cells=[*(row.cells.get(column, _EMPTY) for column in kept), listed])
        else:
            yield row, Block(Kind.PARAGRAPH, listed.text, marks=listed.marks)
