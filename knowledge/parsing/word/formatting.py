"""What the formatting of a run means: whether its text is seen, struck out, raised or code."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from knowledge.parsing.word.colours import BLACK, WHITE, Colour, Theme, are_alike, contrast, is_black, parse_colour
from knowledge.parsing.word.package import points
from knowledge.parsing.word.styles import Properties, Style, is_on, setting

MIN_SHIFT = 2  # Points. Converters from PDF move ordinary text by less.
MIN_SIZE = 2  # Points.
MIN_CONTRAST = 2  # Against a black cell, paragraph or shape.
MIN_CONTRAST_ON_MARKER = 4  # Against black highlight, which is seldom there for its looks.
_MONOSPACED = re.compile(
    r"mono(?!type|ton)|courier|consol|menlo|monaco|\bcode\b|cascadia|lucida sans typewriter|fixedsys|iosevka|^hack$",
    re.I,
)
_CODE_STYLE = re.compile(
    r"(?:html|source|inline|program|sample|[\W_])*"
    r"(?:code(?! of\b| heading| title| caption)|preformatted|verbatim|listing$|macro(?: text)?$|typewriter|keyboard$)",
    re.I,
)


class Hidden(Enum):
    TEXT = auto()
    COLOUR = auto()
    SIZE = auto()
    SHAPE = auto()


class Shift(Enum):
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()
    RAISED = auto()  # By its position, which also serves to line text up with a picture.
    LOWERED = auto()


@dataclass(frozen=True)
class Formatting:
    hidden: Hidden | None = None
    is_covered: bool = False
    is_struck: bool = False
    shift: Shift | None = None
    font: str = ""
    is_monospaced: bool = False
    has_code_style: bool = False


def formatting_of(run: Properties, character: Style, background: Colour | None, theme: Theme) -> Formatting:
    """Interpret a run's resolved properties. `background` is what lies behind its paragraph."""
    highlight = parse_colour(setting(run, "highlight"))
    behind = highlight or theme.shaded(background, run.get("shd"))
    colour = theme.text_colour(run.get("color", {}))
    is_marked_black = is_black(behind) and behind != background
    if colour is None and is_marked_black:
        colour = WHITE if background and contrast(background, BLACK) < MIN_CONTRAST else BLACK
    if "textFill" in run or any(is_on(run, effect) for effect in ("outline", "shadow", "emboss", "imprint")):
        colour = colour if is_marked_black else None
    needed = MIN_CONTRAST_ON_MARKER if is_marked_black else MIN_CONTRAST
    is_covered = bool(colour and behind and is_black(behind) and contrast(colour, behind) < needed)
    font = setting(run, "rFonts", "ascii") or setting(run, "rFonts", "hAnsi")
    return Formatting(
        hidden=_hidden(run, not is_covered and are_alike(colour, behind)),
        is_covered=is_covered,
        is_struck=is_on(run, "strike") or is_on(run, "dstrike"),
        shift=_shift(run),
        font=font,
        is_monospaced=bool(_MONOSPACED.search(font)),
        has_code_style=is_code_style(character),
    )


def is_code_style(style: Style) -> bool:
    return any(_CODE_STYLE.match(name) for name in style.names)


def _hidden(run: Properties, matches_background: bool) -> Hidden | None:
    if is_on(run, "vanish"):
        return Hidden.TEXT
    if matches_background:
        return Hidden.COLOUR
    return Hidden.SIZE if 0 < points(setting(run, "sz"), 2) < MIN_SIZE else None


def _shift(run: Properties) -> Shift | None:
    position = points(setting(run, "position"), 2)
    by_position = Shift.RAISED if position >= MIN_SHIFT else Shift.LOWERED if position <= -MIN_SHIFT else None
    return {"superscript": Shift.SUPERSCRIPT, "subscript": Shift.SUBSCRIPT}.get(setting(run, "vertAlign"), by_position)
