"""The formatting that changes what a cell says, or whether it can be seen."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from knowledge.parsing.colours import are_alike, is_blacked_out, parse_colour
from knowledge.parsing.inline import from_symbol_font, subscript, superscript

BLACK, WHITE = "000000", "FFFFFF"

_FOOTNOTE_MARK = re.compile(r"\s*\([a-z]\)\s*")  # Its brackets keep it apart from what it follows.


class Shift(Enum):
    NONE = auto()
    RAISED = auto()
    LOWERED = auto()


class Sight(Enum):
    SEEN = auto()
    HIDDEN = auto()
    COVERED = auto()


class Font(NamedTuple):
    name: str = ""
    colour: str | None = BLACK  # As RRGGBB. None if it is unknown, or adapts to the fill.
    is_bold: bool = False
    is_struck: bool = False
    shift: Shift = Shift.NONE

    def spell(self, text: str) -> str:
        text = from_symbol_font(text, self.name)
        if self.shift == Shift.NONE or _FOOTNOTE_MARK.fullmatch(text):
            return text
        return superscript(text) if self.shift == Shift.RAISED else subscript(text)


class Run(NamedTuple):
    text: str
    font: Font
    link: str = ""
    highlight: str | None = None


@dataclass
class Style:
    font: Font = field(default_factory=Font)
    fill: str | None = WHITE  # None for a pattern or a gradient.
    number_format: str = ""
    is_concealed: bool = False  # It shows nothing, by other means than its number format or its colour.
    is_check_box: bool = False

    def __post_init__(self) -> None:
        self.is_emphasised = self.font.is_bold or self.fill not in (WHITE, None)
        self.is_plain = (
            sight(self.font.colour, self.fill) == Sight.SEEN
            and not (self.font.is_struck or self.is_concealed)
            and self.font.spell("a2") == "a2"
        )


@lru_cache(maxsize=1024)
def sight(colour: str | None, fill: str | None) -> Sight:
    if colour is None or fill is None:
        return Sight.SEEN
    ink, paper = parse_colour(colour), parse_colour(fill)
    return Sight.COVERED if is_blacked_out(ink, paper) else Sight.HIDDEN if are_alike(ink, paper) else Sight.SEEN


def as_colour(channels: Iterable[float]) -> str:
    return bytes(map(round, channels)).hex().upper()
