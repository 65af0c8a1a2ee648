"""Decides from colours whether text can be seen."""

import re
from contextlib import suppress
from enum import Enum, auto

from PIL import ImageColor


class Paint(Enum):
    UNKNOWN = auto()  # A gradient, a picture, or something partly transparent. Text on it counts as visible.


Colour = tuple[int, int, int]
Fill = Colour | Paint | None  # None lets what is behind show through.
UNKNOWN = Paint.UNKNOWN
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
MIN_CONTRAST = 1.5  # Against a black page, shape, cell or paragraph.
MIN_CONTRAST_ON_HIGHLIGHT = 4  # Black highlight is seldom there for its looks.


def parse_colour(text: str) -> Colour | None:
    """Return a colour written as "1F3864", "#1f3864" or "black"."""
    with suppress(ValueError):
        red, green, blue = ImageColor.getrgb(f"#{text}" if re.fullmatch(r"[0-9A-Fa-f]{6}", text) else text)[:3]
        return red, green, blue
    return None


def is_black(fill: Fill) -> bool:
    return isinstance(fill, tuple) and max(fill) <= 0x33


def are_alike(first: Fill, second: Fill) -> bool:
    if not (isinstance(first, tuple) and isinstance(second, tuple)):
        return False
    return all(abs(a - b) <= 16 for a, b in zip(first, second, strict=True))


def is_blacked_out(colour: Fill, background: Fill, highlight: Colour | None = None) -> bool:
    """Return whether text is too dark to be read on the black behind it. A colour of None is automatic."""
    if highlight and is_black(highlight) and not is_black(background):
        colour = colour or BLACK
        return colour is not UNKNOWN and _contrast(colour, highlight) < MIN_CONTRAST_ON_HIGHLIGHT
    behind = highlight or background
    if isinstance(colour, tuple) and isinstance(behind, tuple) and is_black(behind):
        return _contrast(colour, behind) < MIN_CONTRAST
    return False


def _contrast(first: Colour, second: Colour) -> float:
    """Return WCAG's contrast ratio, from 1 to 21."""
    darker, lighter = sorted(map(_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    red, green, blue = (((channel / 255 + 0.055) / 1.055) ** 2.4 if channel > 10 else 0 for channel in colour)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
