"""A row's filled cells, and the signs by which a header differs from the rows below it."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from knowledge.parsing.inline import InlineText
from knowledge.text.blocks import TableCell
from knowledge.text.cells.columns import NO_VALUE
from knowledge.text.cells.dates import has_date_shape
from knowledge.text.cells.numbers import MAX_LENGTH, number_shape, shapes_of
from knowledge.text.cells.units import is_unit

SAMPLE_ROWS = 8
_YEAR = re.compile(r"(?:19|20)\d\d")
_CODE = re.compile(r"[\d@]")

Cells = dict[int, TableCell]  # By column, from the left.


class Row(NamedTuple):
    line: int  # Empty rows count, and hidden ones do not.
    cells: Cells
    number: int = 0  # As the spreadsheet shows it.


class Area(NamedTuple):
    """Both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Hints:
    """What a workbook shows besides the cells' text."""

    tables: Sequence[Area] = ()  # Those that it defines, in lines.
    emphasised: Container[str] = ()  # The references of bold or filled cells.
    narrow_columns: Container[int] = ()

    def emphasises(self, cells: Cells) -> bool:
        return all(cell.reference in self.emphasised for cell in cells.values())

    def is_within_table(self, row: Row) -> bool:
        """Return whether a row lies in a defined table, below its first."""
        beside = (area for area in self.tables if area.top < row.line <= area.bottom)
        return any(area.left <= max(row.cells) and min(row.cells) <= area.right for area in beside)


class Content(Enum):
    NOTHING = auto()  # Such as "n/a".
    WORDS = auto()
    CODE = auto()  # Words with digits, or a mail address.
    DATE = auto()
    NUMBER = auto()
    YEAR = auto()  # Only as a label.


def column_letter(column: int) -> str:
    """Return "A" for column 0 and "AA" for column 26."""
    return (column_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def content_of(cell: TableCell) -> Content:
    if cell.value is not None:
        return Content.NUMBER if isinstance(cell.value, int | float) else Content.DATE
    text = " ".join(cell.text.split())
    if len(text) > MAX_LENGTH:
        return Content.WORDS
    if not _CODE.search(text):
        return Content.NOTHING if NO_VALUE.fullmatch(text) else Content.WORDS
    shape = shapes_of([text])[0]
    return Content.NUMBER if number_shape(shape) else Content.DATE if has_date_shape(shape) else Content.CODE


def as_labels(cells: Cells) -> dict[int, Content] | None:
    """Return what each cell holds, or None if one is a figure. Years that follow each other are labels."""
    contents, years = {}, set()
    for column, cell in cells.items():
        contents[column] = content_of(cell)
        if contents[column] == Content.NUMBER:
            if _is_year(cell):
                years.add(int(cell.text))
                contents[column] = Content.YEAR
            elif is_unit(cell.text.strip()):  # Such as "£000".
                contents[column] = Content.WORDS
            else:
                return None
    return contents if all(later - year in (1, 5, 10) for year, later in pairwise(sorted(years))) else None


def usual_contents(rows: Iterable[Row]) -> dict[int, Content]:
    counts: defaultdict[int, Counter[Content]] = defaultdict(Counter)
    for row in rows:
        for column, cell in row.cells.items():
            if (content := content_of(cell)) != Content.NOTHING:
                counts[column][content] += 1
    return {column: counted.most_common(1)[0][0] for column, counted in counts.items()}


def contrast(cells: Cells, body: Sequence[Row]) -> int:
    """Return how many cells are labels over figures, less those that are like their column. Data gives 0 or less."""
    labels = as_labels(cells)
    if labels is None:
        return 0
    usual, score = usual_contents(body), 0
    is_series = sum(content == Content.YEAR for content in labels.values()) > 1
    for column, content in labels.items():
        below = usual.get(column, Content.WORDS)
        if below == Content.WORDS or content == Content.NOTHING:
            continue
        if content == Content.YEAR:
            score += -1 if all(_is_year(row.cells[column]) for row in body if column in row.cells) else is_series
        else:
            score += 1 if content == Content.WORDS or below == Content.NUMBER else -(content == below)
    return score


def _is_year(cell: TableCell) -> bool:
    return bool(_YEAR.fullmatch(cell.text.strip()))


def joined(cells: Iterable[TableCell], separator: str = " ") -> TableCell:
    inline = InlineText()
    for cell in cells:
        if inline.length:
            inline.add(separator)
        inline.add_marked(cell.text, cell.marks)
    return TableCell(inline.text, inline.marks or ())
