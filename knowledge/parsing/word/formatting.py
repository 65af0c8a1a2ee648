"""What the formatting of a run means: whether its text is seen, struck out, raised or code."""

from dataclasses import dataclass
from enum import Enum, auto

from knowledge.parsing.colours import Colour, are_alike, is_black, is_blacked_out, parse_colour
from knowledge.parsing.elements import points
from knowledge.parsing.inline import is_monospaced
from knowledge.parsing.office.omissions import Hidden
from knowledge.parsing.office.paragraphs import is_code_style
from knowledge.parsing.office.text import MIN_SIZE
from knowledge.parsing.word.styles import Properties, Style, is_on, setting
from knowledge.parsing.word.theme import Theme

MIN_SHIFT = 2  # Points. Converters from PDF move ordinary text by less.
USUAL_SIZE = 11  # Points.


class Shift(Enum):
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()
    RAISED = auto()  # By its position, which also serves to line text up with a picture.
    LOWERED = auto()


@dataclass(frozen=True)
class Formatting:
    hidden: Hidden | None = None
    is_vanished: bool = False  # Word leaves no room for it, nor for its pictures and notes.
    is_covered: bool = False
    is_struck: bool = False
    shift: Shift | None = None
    font: str = ""
    size: float = USUAL_SIZE
    is_monospaced: bool = False
    has_code_style: bool = False


def formatting_of(run: Properties, character: Style, background: Colour | None, theme: Theme) -> Formatting:
    """Interpret a run's resolved properties. `background` is what lies behind its paragraph."""
    behind = parse_colour(setting(run, "highlight")) or theme.shaded(background, run.get("shd"))
    colour = theme.text_colour(run.get("color", {}))
    marked = behind if behind != background else None
    has_effect = "textFill" in run or any(is_on(run, effect) for effect in ("outline", "shadow", "emboss", "imprint"))
    if has_effect and not is_black(marked):  # Such letters show in any colour.
        colour = None
    is_covered = behind is not None and is_blacked_out(colour, background, marked)
    font = setting(run, "rFonts", "ascii") or setting(run, "rFonts", "hAnsi")
    size = points(setting(run, "sz"), 2) or USUAL_SIZE
    is_vanished = is_on(run, "vanish")
    blends_in = not is_covered and are_alike(colour, behind)
    return Formatting(
        hidden=Hidden.TEXT if is_vanished or size < MIN_SIZE else Hidden.COLOUR if blends_in else None,
        is_vanished=is_vanished,
        is_covered=is_covered,
        is_struck=is_on(run, "strike") or is_on(run, "dstrike"),
        shift=_shift(run),
        font=font,
        size=size,
        is_monospaced=is_monospaced(font),
        has_code_style=any(map(is_code_style, character.names)),
    )


def _shift(run: Properties) -> Shift | None:
    position = points(setting(run, "position"), 2)
    by_position = Shift.RAISED if position >= MIN_SHIFT else Shift.LOWERED if position <= -MIN_SHIFT else None
    return {"superscript": Shift.SUPERSCRIPT, "subscript": Shift.SUBSCRIPT}.get(setting(run, "vertAlign"), by_position)
