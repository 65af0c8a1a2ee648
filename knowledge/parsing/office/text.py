"""Formatted text, as the readers find it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from knowledge.parsing.colours import BLACK, UNKNOWN, Colour, Fill, are_alike, contrast, is_black
from knowledge.parsing.office.areas import Area
from knowledge.text.blocks import Block

MIN_SIZE = 2  # Points.
MIN_CONTRAST = 1.5  # Against a black slide, shape, cell or paragraph.
MIN_CONTRAST_ON_HIGHLIGHT = 4  # Black highlight is seldom there for its looks.
_MONOSPACED = re.compile(
    r"mono(?!type|ton)|courier|consol|menlo|monaco|\bcode\b|cascadia|lucida sans typewriter|fixedsys|iosevka|^hack$",
    re.I,
)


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
        behind = self.shading or background
        if self.is_under_black:
            return True
        if self.highlight and is_black(self.highlight) and not is_black(behind):
            colour = self.colour or BLACK
            return colour is not UNKNOWN and contrast(colour, self.highlight) < MIN_CONTRAST_ON_HIGHLIGHT
        behind = self.highlight or behind
        if isinstance(self.colour, tuple) and isinstance(behind, tuple) and is_black(behind):
            return contrast(self.colour, behind) < MIN_CONTRAST
        return False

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


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


@lru_cache(maxsize=256)
def is_monospaced(font: str) -> bool:
    return bool(_MONOSPACED.search(font))
