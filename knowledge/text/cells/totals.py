"""Finds the rows that sum up others, which a calculation must not count again."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from knowledge.text.cells.measures import MAX_STATEMENT_ROWS
from knowledge.text.tables import CellType, Column, Table

MAX_LABEL_LENGTH = 120
MIN_UNLABELLED = 100  # Smaller numbers add up by chance.
_WORDS = (
    r"(?:grand |sub-? ?|sous-)?total(?:s|e|es)?|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|totaal|totalt|summa|sum|razem|"
    r"celkem|итого|всего|合計|合计|总计|小計|小计|합계"
)
_ALONE = re.compile(rf"\W*(?:{_WORDS}|average|mean|overall)\W*(?:\(.*\))?", re.I)
_OPENS = re.compile(rf"(?:{_WORDS})\b", re.I)
_WORD = re.compile(_WORDS, re.I)


def is_total_label(label: str) -> bool:
    if len(label) > MAX_LABEL_LENGTH:
        return False
    return bool(_OPENS.match(label) or _WORD.fullmatch(label.rstrip(":*) ").rpartition(" ")[2]))


def total_rows(table: Table, labels: Sequence[str]) -> list[int]:
    """Return the rows that are labelled as totals, and those whose figures show that they are.

    "Total Energies" may be a supplier, so in a list of records a longer label counts only if the figures bear it out.
    """
    amounts = [_Amounts(each) for each in table.columns if each.values and each.measure.type != CellType.DATE]
    words = [each for each in table.columns if not each.values or each.measure.type == CellType.DATE]
    if not amounts:
        return []
    totals, first, sections = list[int](), 0, set(table.sections)
    is_statement = len(words) == 1 and len(labels) <= MAX_STATEMENT_ROWS
    for row, label in enumerate(labels):
        if row in sections:
            first = row + 1
            continue
        if is_total_label(label):
            is_record = len(words) > 1 and all(column.lengths[row] for column in words)
            is_total = not is_record or bool(_ALONE.fullmatch(label)) or _share_adding_up(amounts, first, row) > 0.5
        elif words and not words[0].lengths[row] and not any(column.lengths[row] for column in words):
            is_total = row - first > 1 and _share_adding_up(amounts, first, row) > 0.5
        elif row + 3 >= len(labels) and _ALONE.fullmatch(label[: MAX_LABEL_LENGTH + 1]):
            is_total = True
        else:  # Such as "Gross profit", which may carry on from the total before it.
            starts = {first, *totals[-1:]} if is_statement and _is_telling(amounts, row) else ()
            is_total = any(row - start > 1 and _share_adding_up(amounts, start, row) == 1 for start in starts)
        if is_total and any(each.values[row] is not None for each in amounts):
            totals.append(row)
            first = row + 1
    return totals


class _Amounts:
    def __init__(self, column: Column) -> None:
        self.values = column.values

    @cached_property
    def sums(self) -> list[float]:
        return list(accumulate(map(self.at, range(len(self.values))), initial=0.0))

    def at(self, row: int) -> float:
        value = self.values[row]
        return value if isinstance(value, int | float) else 0

    def adds_up(self, first: int, row: int) -> bool:
        return math.isclose(self.at(row), self.sums[row] - self.sums[first], rel_tol=1e-6)


def _is_telling(amounts: Sequence[_Amounts], row: int) -> bool:
    return len({each.at(row) for each in amounts if abs(each.at(row)) >= MIN_UNLABELLED}) > 1


def _share_adding_up(amounts: Sequence[_Amounts], first: int, row: int) -> float:
    filled = [each for each in amounts if each.at(row)]
    return sum(each.adds_up(first, row) for each in filled) / max(len(filled), 1)
