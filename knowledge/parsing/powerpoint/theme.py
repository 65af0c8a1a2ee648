"""Resolves the colours, fills and fonts that a slide takes from its theme."""

import colorsys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from knowledge.parsing.colours import UNKNOWN, WHITE, Colour, Fill, Paint, are_alike, parse_colour
from knowledge.parsing.elements import FILLS, A, name_of
from knowledge.parsing.powerpoint.markup import P, number

WHOLE = 100_000  # Percentages are written in thousandths.


@dataclass(frozen=True)
class Theme:
    root: Any
    colour_map: Mapping[str, str]  # Such as from "tx1" to "dk1".

    def font(self, typeface: str) -> str:
        if not typeface.startswith("+"):
            return typeface
        kind = "majorFont" if typeface.startswith("+mj") else "minorFont"
        latin = self.root.find(f"{A}themeElements/{A}fontScheme/{A}{kind}/{A}latin")
        return "" if latin is None else str(latin.get("typeface", ""))

    def colour(self, holder: Any, placeholder: Colour | Paint = UNKNOWN) -> Colour | Paint:
        """Return the colour in an element such as `a:solidFill`."""
        if not len(holder):
            return UNKNOWN
        stated, colour = holder[0], None
        value = stated.get("val", "")
        if value == "phClr":
            colour = placeholder
        elif name_of(stated) == "schemeClr":
            defined = self.root.find(f"{A}themeElements/{A}clrScheme")
            name = A + self.colour_map.get(value, value)
            slot = (
                None if defined is None else next((each[0] for each in defined if each.tag == name and len(each)), None)
            )
            colour = None if slot is None else parse_colour(slot.get("lastClr") or slot.get("val", ""))
        else:
            colour = parse_colour(stated.get("lastClr") or value)
        for change in stated:
            colour = _changed(colour, change) if isinstance(colour, tuple) else None
        return colour or UNKNOWN

    def fill(self, element: Any, placeholder: Colour | Paint = UNKNOWN) -> Fill:
        """Return the meaning of an element such as `a:solidFill` or `a:noFill`."""
        match name_of(element):
            case "noFill":
                return None
            case "solidFill":
                alpha = element.find(f"*/{A}alpha")
                is_clear = alpha is not None and number(alpha.get("val"), WHOLE) == 0
                return None if is_clear else self.colour(element, placeholder)
            case "gradFill" if stops := [self.colour(stop, placeholder) for stop in element.iter(f"{A}gs")]:
                return stops[0] if all(are_alike(stops[0], stop) for stop in stops) else UNKNOWN
        return UNKNOWN

    def referenced_fill(self, reference: Any) -> Fill:
        """Return the fill that an `a:fillRef` or a `p:bgRef` picks from the theme."""
        kind, index = divmod(int(number(reference.get("idx"))), 1000)
        styles = self.root.findall(f"{A}themeElements/{A}fmtScheme/{A}{'bgFillStyleLst' if kind else 'fillStyleLst'}/*")
        if not index:
            return None
        return self.fill(styles[index - 1], self.colour(reference)) if index <= len(styles) else UNKNOWN

    def background(self, pages: Sequence[Any]) -> Fill:
        """Return the background of a slide, given it, its layout and its master."""
        for page in pages:
            if (reference := page.find(f"{P}cSld/{P}bg/{P}bgRef")) is not None:
                return self.referenced_fill(reference) or UNKNOWN
            if (stated := stated_fill(page.findall(f"{P}cSld/{P}bg/{P}bgPr"))) is not None:
                return self.fill(stated) or WHITE
        return WHITE if self.colour_map.get("bg1") == "lt1" else UNKNOWN


def stated_fill(properties: Sequence[Any]) -> Any:
    """Return the fill of the first of these elements that has one, or None."""
    return next((child for each in properties for child in each if child.tag in FILLS), None)


def _changed(colour: Colour, change: Any) -> Colour | None:
    """Apply a colour transform. Return None for those whose result differs between programs."""
    share = number(change.get("val")) / WHOLE
    hue, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in colour))
    match name_of(change):
        case "lumMod":
            lightness *= share
        case "lumOff":
            lightness += share
        case "satMod":
            saturation *= share
        case "alpha" | "tint" | "shade" if share >= 1:
            pass
        case "shade" if lightness == 0:
            pass
        case _:
            return None
    channels = colorsys.hls_to_rgb(hue, min(max(lightness, 0), 1), min(max(saturation, 0), 1))
    red, green, blue = (round(channel * 255) for channel in channels)
    return red, green, blue
