"""Names the places on a sheet where something is hidden."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from django.utils.translation import ngettext

from knowledge.parsing.tables.rows import column_letter

MAX_LISTED = 8


def rows_place(sheet: str, rows: Collection[int]) -> str:
    message = ngettext("row {rows} of the sheet “{sheet}”", "rows {rows} of the sheet “{sheet}”", len(rows))
    return message.format(rows=_ranges(rows, lambda row: str(row + 1)), sheet=sheet)


def columns_place(sheet: str, columns: Collection[int]) -> str:
    message = ngettext(
        "column {columns} of the sheet “{sheet}”", "columns {columns} of the sheet “{sheet}”", len(columns)
    )
    return message.format(columns=_ranges(columns, column_letter), sheet=sheet)


def cells_place(sheet: str, cells: Collection[tuple[int, int]]) -> str:
    message = ngettext("cell {cells} of the sheet “{sheet}”", "cells {cells} of the sheet “{sheet}”", len(cells))
    references = [f"{column_letter(column)}{row + 1}" for row, column in sorted(cells)[: MAX_LISTED + 1]]
    return message.format(cells=_listed(references), sheet=sheet)


def _ranges(numbers: Collection[int], name: Callable[[int], str]) -> str:
    groups = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in run] for _, run in groups]
    return _listed([f"{name(run[0])}–{name(run[-1])}" if len(run) > 1 else name(run[0]) for run in runs])


def _listed(items: Sequence[str]) -> str:
    return ", ".join([*items[:MAX_LISTED], *["…"] * (len(items) > MAX_LISTED)])
