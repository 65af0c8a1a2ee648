"""Works out from an element's styles whether it, and the text in it, can be seen."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from xml.etree.ElementTree import Element

import tinycss2
from tinycss2.color4 import parse_color

from knowledge.parsing.colours import Colour, are_alike, is_black, is_blacked_out
from knowledge.parsing.html.stylesheets import pixels

Rgba = tuple[float, float, float, float]  # Red, green, blue and opacity, from 0 to 1.
BLACK, WHITE, LINK_BLUE, MARK_YELLOW = (0, 0, 0, 1), (1, 1, 1, 1), (0, 0, 0.93, 1), (1, 1, 0, 1)
MIN_FONT_SIZE = 2  # Pixels.
OFF_SCREEN = 900  # Pixels before the page's edge, or five times that past it.
_INHERITED = {"", "inherit", "unset", "currentcolor"}
_PAINTED_BY_BROWSER = {"button", "select", "textarea", "svg"}
_HIGHLIGHTING_TAGS = {"span", "mark", "font", "b", "strong", "i", "em", "u"}
_STYLED_BY_TAG = {"a", "font", "body", "mark", *_PAINTED_BY_BROWSER}
_NAMED_BY_TAG = {"html", "body", "th", "header"}
_OLD_STYLES = frozenset({"bgcolor", "background"})
_VARIABLE = re.compile(r"var\( *(--[\w-]+) *(?:,([^()]*))?\)")


@dataclass(frozen=True)
class Appearance:
    """What an element passes on to its content. A colour is None where it cannot be known."""

    colour: Rgba | None = BLACK
    background: Rgba | None = WHITE
    font_size: float = 16
    is_invisible: bool = False
    is_outlined: bool = False
    font: str = ""  # Only if it is one of symbols.
    variables: dict[str, str] = field(default_factory=dict)
    is_highlighted: bool = False  # Its background is that of a few words, on a page that is not black.

    def within(self, element: Element, style: dict[str, str], lacks_sheets: bool) -> "Appearance":
        # A sheet that is not here may paint and size anything that it can name.
        is_unknown = lacks_sheets and (
            element.tag in _NAMED_BY_TAG or "class" in element.attrib or "id" in element.attrib
        )
        if not style and element.tag not in _STYLED_BY_TAG and _OLD_STYLES.isdisjoint(element.keys()):
            return self._unknown if is_unknown else self
        declared = {name: value for name, value in style.items() if name.startswith("--")}
        variables = self.variables | declared if declared else self.variables
        style = {name: _substituted(value, variables) for name, value in style.items()}
        colour, background = self.colour, self.background
        if element.tag == "a" and "href" in element.attrib and "color" not in style:
            colour = LINK_BLUE
        if element.tag == "mark":
            colour, background = BLACK, MARK_YELLOW
        if is_unknown or element.tag in _PAINTED_BY_BROWSER or "dark" in style.get("color-scheme", ""):
            colour = background = None
        if style.get("position") in {"absolute", "fixed"} or "z-index" in style:  # It may lie over a picture.
            background = None
        is_resized = is_unknown or (element.tag == "font" and "size" in element.attrib)
        family = (style.get("font-family") or element.get("face", "")).partition(",")[0].strip("\"' ").lower()
        attribute = {"font": "color", "body": "text"}.get(element.tag, "")
        if (value := style.get("color") or _legacy(element.get(attribute, ""))) not in _INHERITED:
            colour = _colour(value)
        painted = _background(element, style, colour, background)
        is_highlight = element.tag in _HIGHLIGHTING_TAGS and not (background and is_black(_opaque(background)))
        return Appearance(
            colour,
            painted,
            _font_size(style.get("font-size", ""), 16 if is_resized else self.font_size),
            {"hidden": True, "collapse": True, "visible": False}.get(style.get("visibility", ""), self.is_invisible),
            style["text-shadow"] != "none" if "text-shadow" in style else self.is_outlined,
            (family if family.startswith(("wingdings", "symbol")) else "") if family else self.font,
            variables,
            self.is_highlighted if painted == background else is_highlight,
        )

    @cached_property
    def _unknown(self) -> "Appearance":
        return replace(self, colour=None, background=None, font_size=16)

    @cached_property
    def _colours(self) -> tuple[Colour, Colour] | None:
        """The text's colour and that behind it, if nothing else decides whether it shows."""
        if self.colour is None or self.background is None or self.is_outlined:
            return None
        return _opaque(_over(self.colour, self.background)), _opaque(self.background)

    @property
    def is_blacked_out(self) -> bool:
        if not self._colours:
            return False
        colour, behind = self._colours
        return is_blacked_out(colour, None, behind) if self.is_highlighted else is_blacked_out(colour, behind)

    @cached_property
    def hides_text(self) -> bool:
        blends_in = self._colours is not None and are_alike(*self._colours)
        return self.is_invisible or self.font_size < MIN_FONT_SIZE or blends_in or self.is_blacked_out


def is_removed(element: Element, style: dict[str, str]) -> bool:
    """Return whether an element is out of sight with all that it holds."""
    is_closed = "hidden" in element.attrib or (element.tag == "dialog" and "open" not in element.attrib)
    if style.get("display", "none" if is_closed else "") == "none" or style.get("content-visibility") == "hidden":
        return True
    if not style:
        return False
    size = {name: length for name, value in style.items() if (length := pixels(value)) is not None}
    # Layouts use negative margins too: a percentage, or with as much padding.
    margins = [name for name in ("margin-left", "margin-top") if "%" not in style.get(name, "")]
    offsets = [size.get("text-indent", 0), *(size.get(name, 0) + size.get(f"padding{name[6:]}", 0) for name in margins)]
    if style.get("position") in {"absolute", "fixed", "relative"}:
        offsets += [size.get("left", 0), size.get("top", 0), -size.get("left", 0) / 5, -abs(size.get("right", 0)) / 5]
    is_padded = size.get("padding-top") or size.get("padding-bottom") or "%" in style.get("padding", "")
    is_cut = style.get("overflow") in {"hidden", "clip"} and not is_padded and element.tag not in {"td", "th", "table"}
    is_animated = any(style.get(name, "none") != "none" for name in ("animation", "transition"))
    return (
        min(offsets) <= -OFF_SCREEN
        or (
            is_cut
            and not is_animated
            and any(size.get(name, 2) <= 1 for name in ("height", "max-height", "width", "max-width"))
        )
        or (size.get("opacity", 1) < 0.05 and not is_animated)
        or bool(re.fullmatch(r"rect\((?:[01](?:px)?[, ]*){4}\)", style.get("clip", "")))
        or style.get("clip-path") in {"inset(50%)", "inset(100%)", "circle(0)"}
        or (style.get("transform") == "scale(0)" and not is_animated)
    )


def shift_of(style: dict[str, str]) -> str:
    """Return "sup" or "sub" if the style raises or lowers text, by name or by moving smaller letters, else ""."""
    alignment = style.get("vertical-align", "")
    if alignment in {"super", "sub"}:
        return alignment[:3]
    rise = pixels(alignment) or 0
    if style.get("position") == "relative":
        rise -= pixels(style.get("top", "")) or 0
    is_smaller = _font_size(style.get("font-size", ""), 16) < 13
    return "" if not is_smaller or abs(rise) < 3 else "sup" if rise > 0 else "sub"


def _substituted(value: str, variables: dict[str, str]) -> str:
    for _ in range(3):
        if "var(" not in value or len(value) > 1000:
            break
        value = _VARIABLE.sub(lambda use: variables.get(use[1]) or (use[2] or "unknown()").strip(), value)
    return value


def _legacy(value: str) -> str:
    value = value.strip().lower()
    return f"#{value}" if re.fullmatch(r"[0-9a-f]{6}", value) else value


@lru_cache(maxsize=1024)
def _colour(value: str) -> Rgba | None:
    """Return the first colour in a value."""
    for token in tinycss2.parse_component_value_list({"windowtext": "black", "window": "white"}.get(value, value)):
        colour = parse_color(token)
        if colour is not None and not isinstance(colour, str) and colour.space in {"srgb", "hsl", "hwb"}:
            red, green, blue = (channel or 0 for channel in colour.to("srgb").coordinates)
            return red, green, blue, colour.alpha
    return None


def _background(element: Element, style: dict[str, str], colour: Rgba | None, behind: Rgba | None) -> Rgba | None:
    if element.get("background") or re.search(r"url\(|gradient\(|image-set\(", style.get("background-image", "")):
        return None
    value = style.get("background-color") or _legacy(element.get("bgcolor", ""))
    if value in {"", "none", "inherit", "initial", "unset", "0 0"}:
        return behind
    own = colour if value == "currentcolor" else _colour(value)
    if own is None or own[3] == 1:
        return own
    return behind and _over(own, behind)


def _opaque(colour: Rgba) -> Colour:
    red, green, blue = (round(channel * 255) for channel in colour[:3])
    return red, green, blue


def _over(top: Rgba, under: Rgba) -> Rgba:
    red, green, blue = (a * top[3] + b * (1 - top[3]) for a, b in zip(top[:3], under[:3], strict=True))
    return red, green, blue, 1


def _font_size(value: str, inherited: float) -> float:
    """Return the size that `font-size` or the `font` shorthand sets. Only whether it is tiny matters."""
    if value in _INHERITED or value in {"smaller", "larger"}:
        return inherited
    match = re.search(r"(?:^| )(0|[0-9]{0,9}\.?[0-9]{1,9}(px|pt|em|rem|%))(?![\w.])", value)
    if match and match[2] in {"em", "%"}:
        return inherited * float(match[1].removesuffix(match[2])) / (100 if match[2] == "%" else 1)
    size = pixels(match[1]) if match and "(" not in value else None
    return 16 if size is None or (size and "rem" in value) else size
