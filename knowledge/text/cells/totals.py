"""Finds the rows that sum up others, which a calculation must not count again."""

import math
import re
from collections.abc import Sequence

from knowledge.text.tables import CellType, Column, Table

_WORDS = (
    r"(?:grand |sub-? ?|sous-)?total(?:s|e|es)?|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|totaal|totalt|summa|sum|razem|"
    r"celkem|итого|всего|合計|合计|总计|小計|小计|합계"
)
_ALONE = re.compile(rf"\W*(?:{_WORDS}|average|mean|overall)\W*(?:\(.*\))?", re.I)
_WITHIN = re.compile(rf"^(?:{_WORDS})\b|\b(?:{_WORDS})\W*$", re.I)
_MAX_LABEL_LENGTH = 120


def is_total_label(label: str) -> bool:
    return len(label) <= _MAX_LABEL_LENGTH and bool(_WITHIN.search(label))


def total_rows(table: Table, labels: Sequence[str]) -> list[int]:
    """Return the rows that are labelled as totals, or have no label and add up.

    "Total Energies" may be a supplier, so in a list of records a longer label counts only if the figures bear it out.
    """
    amounts = [column for column in table.columns if column.values and column.measure.type != CellType.DATE]
    words = [column for column in table.columns if not column.values or column.measure.type == CellType.DATE]
    if not amounts:
        return []
    totals, first, sections = [], 0, set(table.sections)
    sums = [_RunningSum(column) for column in amounts]
    for row, label in enumerate(labels):
        if row in sections:
            first = row + 1
            continue
        is_short = len(label) <= _MAX_LABEL_LENGTH
        if is_total_label(label):
            is_record = len(words) > 1 and all(column.lengths[row] for column in words)
            is_total = bool(_ALONE.fullmatch(label)) or not is_record or _adds_up(sums, first, row)
        elif words and not words[0].lengths[row] and not any(column.lengths[row] for column in words):
            is_total = row - first > 1 and _adds_up(sums, first, row)
        else:
            is_total = row + 3 >= len(labels) and is_short and bool(_ALONE.fullmatch(label))
        if is_total and any(column.values[row] is not None for column in amounts):
            totals.append(row)
            first = row + 1
    return totals


class _RunningSum:
    def __init__(self, column: Column) -> None:
        self.values = column.values
        self.sums = [0.0]

    def equals_rows_from(self, first: int, row: int) -> bool:
        while len(self.sums) <= row:
            value = self.values[len(self.sums) - 1]
            self.sums.append(self.sums[-1] + (value if isinstance(value, int | float) else 0))
        total = self.values[row]
        return isinstance(total, int | float) and math.isclose(total, self.sums[row] - self.sums[first], rel_tol=1e-4)


def _adds_up(sums: Sequence[_RunningSum], first: int, row: int) -> bool:
    filled = [each for each in sums if each.values[row]]
    return sum(each.equals_rows_from(first, row) for each in filled) * 2 > len(filled)
