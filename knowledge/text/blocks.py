"""What a parser makes of a file: blocks of text, with their links, inline code and table cells."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"  # Of a list. Its text starts with its bullet or number, and a space.
    HEADER_ROW = "header"  # Opens a table.
    ROW = "row"
    CODE = "code"
    WARNING = "warning"  # A paragraph that its author set apart as a warning or a caution.
    PICTURE = "picture"  # It has no text. Any words in it follow as other blocks.
    PROPERTIES = "properties"  # The document's own, as `Name: value` lines.


TABLE_KINDS = (Kind.HEADER_ROW, Kind.ROW)


class MarkKind(StrEnum):
    LINK = "link"
    CODE = "code"
    ANCHOR = "anchor"  # A place that links can lead to. It has no length.


class Mark(NamedTuple):
    """Inline markup on a range of text. Stored as a JSON array, so new fields go last."""

    kind: MarkKind
    start: int
    end: int
    target: str = ""  # A link's address as its author wrote it, or an anchor's name.


class Box(NamedTuple):
    """Where a line of text or a cell stands on a PDF page, in the page's own coordinates."""

    start: int
    end: int
    page: int
    left: float
    bottom: float
    right: float
    top: float


@dataclass(frozen=True, slots=True)
class TableCell:
    """A cell as displayed. One that spans columns is followed by an empty cell for each further column."""

    text: str
    marks: Sequence[Mark] = ()
    column_span: int = 1
    is_header: bool = False  # The file marks it as the heading of a column.
    value: float | datetime.date | None = None  # What a spreadsheet stores behind the text.
    reference: str = ""  # In a spreadsheet, such as "B7".


@dataclass
class Block:
    """A row has cells in place of text. Marks and boxes count from the block's start."""

    kind: Kind
    text: str = ""
    # A heading's rank, or an item's depth from 0. For other blocks, the number of list items that they are inside.
    level: int = 0
    page: int | None = None
    cells: Sequence[TableCell] = ()
    boxes: list[Box] = field(default_factory=list)
    marks: Sequence[Mark] = ()
    label: str = ""  # The language of code, or the description of a picture.
    target: str = ""  # A picture's address: `cid:` and its checksum if the file holds it.
    position: str = ""  # Where the block is in a file without pages, such as "12:05, Chair". It holds until the next.

    @property
    def plain_text(self) -> str:
        return self.text or " ".join(cell.text for cell in self.cells)
