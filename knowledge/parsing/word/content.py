"""What a Word file shows, in reading order, before it is made into blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from knowledge.parsing.office.pictures import Shares
from knowledge.parsing.word.package import Part
from knowledge.parsing.word.styles import Properties, Style
from knowledge.text.blocks import Block, Mark


@dataclass(eq=False)
class Paragraph:
    text: str
    marks: Sequence[Mark]
    style: Style
    properties: Properties  # Its own, over those of its style.
    page: int | None
    is_monospaced: bool = False  # All of it.
    attached: list["Content"] = field(default_factory=list)  # Its pictures, text boxes and notes.
    is_note: bool = False


@dataclass
class Cell:
    content: list["Content"]
    column_span: int = 1
    continues_above: bool = False


@dataclass
class Row:
    cells: list[Cell]
    is_header: bool
    page: int | None


@dataclass
class Table:
    rows: list[Row]


@dataclass(frozen=True)
class Picture:
    part: Part
    crop: Shares  # What is cut off each side.
    description: str
    length: float  # Its longer side on the page, in points; zero if not stated.
    page: int | None


Content = Paragraph | Table | Picture | Block


def paragraphs_in(content: Sequence[Content]) -> Iterator[Paragraph]:
    for each in content:
        if isinstance(each, Paragraph):
            yield each
            yield from paragraphs_in(each.attached)
        elif isinstance(each, Table):
            yield from paragraphs_in([inner for row in each.rows for cell in row.cells for inner in cell.content])
