"""Formatted text, as the readers find it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from knowledge.parsing.colours import Colour, Fill, are_alike, is_blacked_out
from knowledge.parsing.inline import has_words, is_monospaced
from knowledge.parsing.office.areas import Area
from knowledge.text.blocks import Block

MIN_SIZE = 2  # Points.


class Format(NamedTuple):
    font: str = ""
    size: float = 12  # Points.
    colour: Fill = None  # None is automatic: black or white, whichever shows.
    highlight: Colour | None = None
    shading: Fill = None  # Of the run or its paragraph.
    shift: int = 0  # 1 for superscript, -1 for subscript.
    link: str = ""
    has_code_style: bool = False
    is_struck: bool = False
    is_hidden: bool = False
    is_under_black: bool = False  # A black shape lies over it.

    @property
    def is_code(self) -> bool:
        return self.has_code_style or is_monospaced(self.font)

    @property
    def is_invisible(self) -> bool:
        return self.is_hidden or 0 < self.size < MIN_SIZE

    def is_covered(self, background: Fill) -> bool:
        """Return whether the text is blacked out, given what lies behind its paragraph."""
        return self.is_under_black or is_blacked_out(self.colour, self.shading or background, self.highlight)

    def blends_into(self, background: Fill) -> bool:
        return are_alike(self.colour, self.highlight or self.shading or background)


class Run(NamedTuple):
    text: str
    format: Format = Format()
    anchor: str = ""  # The name of a bookmark that starts here.


@dataclass
class Paragraph:
    runs: list[Run] = field(default_factory=list)
    marker: str = ""  # Its bullet or number.
    level: int = 0  # As a block's.
    heading: int | None = None
    style_name: str = ""
    attached: list[Block] = field(default_factory=list)  # Its pictures, text boxes and notes.
    bars: list[Area] = field(default_factory=list)  # Black shapes that are anchored to it, from its top left corner.
    alignment: float = 0  # The share of a line's spare room that is to its left.
    indent: float = 0  # Points, as is the next.
    space_before: float = 0
    line_spacing: float = 1

    @property
    def has_words(self) -> bool:
        return any(has_words(run.text) for run in self.runs)
