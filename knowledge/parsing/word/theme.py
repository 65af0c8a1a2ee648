"""Resolves the colours of text and shading through the theme. None stands for a colour that is not known."""

import re
from collections.abc import Mapping
from typing import Any

from knowledge.parsing.colours import BLACK, WHITE, Colour, parse_colour
from knowledge.parsing.elements import A
from knowledge.parsing.word.package import VAL, W

_THEME_NAMES = {
    **dict.fromkeys(("text1", "dark1", "tx1"), "dk1"),
    **dict.fromkeys(("text2", "dark2", "tx2"), "dk2"),
    **dict.fromkeys(("background1", "light1", "bg1"), "lt1"),
    **dict.fromkeys(("background2", "light2", "bg2"), "lt2"),
}


class Theme:
    def __init__(self, root: Any) -> None:
        self._colours: dict[str, Colour | None] = {"dk1": BLACK, "lt1": WHITE}
        for colour in root.iterfind(f"{A}themeElements/{A}clrScheme/*/*"):
            name = colour.getparent().tag.removeprefix(A)
            self._colours[name] = parse_colour(colour.get("lastClr") or colour.get("val", ""))

    def colour(self, name: str) -> Colour | None:
        return self._colours.get(_THEME_NAMES.get(name, name))

    def text_colour(self, colour: Mapping[str, str]) -> Colour | None:
        """Return the colour of a `w:color`, or None if it is automatic."""
        return self._chosen(colour, "val", "themeColor", "theme")

    def shaded(self, behind: Colour | None, shading: Mapping[str, str] | None) -> Colour | None:
        """Return the colour of a background once a `w:shd` is laid over it."""
        pattern = "nil" if shading is None else shading.get(VAL, "clear")
        if shading is None or pattern == "nil":
            return behind
        fill = self._chosen(shading, "fill", "themeFill", "themeFill") or behind
        if pattern == "clear":
            return fill
        ink = self._chosen(shading, "color", "themeColor", "theme") or BLACK
        if pattern == "solid":
            return ink
        if fill is None or not re.fullmatch(r"pct[0-9]{1,2}", pattern):
            return None
        red, green, blue = (old + (new - old) * int(pattern[3:]) // 100 for old, new in zip(fill, ink, strict=True))
        return red, green, blue

    def _chosen(self, attributes: Mapping[str, str], stated: str, themed: str, prefix: str) -> Colour | None:
        """The theme wins, but a tint or shade of it is taken from the value that Word stores beside it."""
        is_adjusted = f"{W}{prefix}Tint" in attributes or f"{W}{prefix}Shade" in attributes
        from_theme = None if is_adjusted else self.colour(attributes.get(W + themed, ""))
        return from_theme or parse_colour(attributes.get(W + stated, ""))
