"""Resolves OpenDocument's styles through their parents."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from knowledge.parsing.colours import UNKNOWN, Fill, parse_colour
from knowledge.parsing.elements import attributes, name_of, points
from knowledge.parsing.office.paragraphs import is_code_style
from knowledge.parsing.office.text import Format
from knowledge.parsing.opendocument.package import share

MAX_ANCESTORS = 50
MIN_SHIFT = 0.1  # Of the font's size.


@dataclass(eq=False)
class Style:
    name: str = ""  # The one that its author chose, which direct formatting does not change.
    names: list[str] = field(default_factory=list)  # As displayed: its own, then those of its ancestors.
    text: dict[str, str] = field(default_factory=dict)  # Its text properties.
    other: dict[str, str] = field(default_factory=dict)  # Its other properties, and its attributes.
    list_style: Any = None  # One that a shape's style holds.
    has_painted_margin: bool = False  # A page layout gives its header or footer a background.

    @cached_property
    def fill(self) -> Fill:
        """The background of a page, shape, section, cell or paragraph."""
        kind = self.other.get("fill")
        opacity = share(self.other.get("opacity"), 1 - share(self.other.get("background-transparency"), 0))
        if self.other.get("background-image") or self.other.get("fill-use-slide-background") == "true":
            return UNKNOWN
        stated = self.other.get("background-color", "transparent")
        if kind == "none" or not opacity or (kind is None and stated == "transparent"):
            return None
        if kind not in (None, "solid") or opacity < 1 or self.other.get("opacity-name"):
            return UNKNOWN
        return parse_colour(self.other.get("fill-color", stated) if kind else stated) or UNKNOWN


class Styles:
    def __init__(self, shared: Any, part: Any = None) -> None:
        """Take the roots of `styles.xml` and of the part to read, if that is another."""
        holders = [*shared.findall("{*}styles"), *(shared if part is None else part).findall("{*}automatic-styles")]
        self._elements = {
            (stated.get("family", name_of(element)), stated.get("name", "")): element
            for element, stated in ((each, attributes(each)) for holder in holders for each in holder)
        }
        faces = (face for root in (shared, part) if root is not None for face in root.iterfind("*/{*}font-face"))
        self._fonts = {each.get("name"): each.get("font-family", "") for each in map(attributes, faces)}
        self._resolved: dict[tuple[str, str], Style] = {}
        self._formats: dict[tuple[Format, Style], Format] = {}
        self.outline = shared.find("{*}styles/{*}outline-style")
        self.masters = {attributes(each).get("name", ""): each for each in shared.iterfind("*/{*}master-page")}

    def get(self, family: str, name: str) -> Style:
        """Return a style. The one with no name is the family's default."""
        if (family, name) not in self._resolved:
            chain: list[Any] = []
            element = self._elements.get((family, name))
            while element is not None and element not in chain and len(chain) < MAX_ANCESTORS:
                chain.append(element)
                element = self._elements.get((family, attributes(element).get("parent-style-name") or "\0"))
            self._resolved[family, name] = style = Style()
            for element in reversed(chain):
                _inherit(style, element)
        return self._resolved[family, name]

    def of(self, element: Any, family: str) -> Style:
        return self.get(family, attributes(element).get("style-name") or "\0")

    def of_shape(self, shape: Any) -> Style:
        style = self.of(shape, "graphic")
        return style if style.names else self.of(shape, "presentation")

    def list_style(self, name: str) -> Any:
        return self._elements.get(("list-style", name))

    def masters_for(self, styles: "Styles", body: Any) -> list[Any]:
        """Return the master pages that a text uses, given its own styles."""
        stated = (
            styles.of(each, "table" if name_of(each) == "table" else "paragraph").other.get("master-page-name", "")
            for each in body.iter("{*}p", "{*}h", "{*}table")
        )
        opening = next(stated, "") or ("Standard" if "Standard" in self.masters else next(iter(self.masters), ""))
        used: dict[str, Any] = {}
        for name in [opening, *stated] if len(self.masters) > 1 else [opening]:
            while name in self.masters and name not in used:
                used[name] = self.masters[name]
                name = attributes(used[name]).get("next-style-name", "")
        return list(used.values())

    def layout_of(self, master: Any) -> Style:
        return self.get("page-layout", attributes(master).get("page-layout-name", ""))

    def format(self, outer: Format, style: Style) -> Format:
        """Return the formatting of text in this style, within text that has the other."""
        if (outer, style) not in self._formats:
            changed = outer._replace(**dict(_changes(style.text, outer, self._fonts)))
            is_code = changed.has_code_style or any(map(is_code_style, style.names))
            self._formats[outer, style] = changed._replace(has_code_style=is_code)
        return self._formats[outer, style]


def _inherit(style: Style, element: Any) -> None:
    stated = attributes(element)
    style.names.insert(0, stated.get("display-name") or stated.get("name", "").replace("_20_", " "))
    style.name = style.names[0] if name_of(element.getparent()) == "styles" else style.name
    style.other |= stated
    for child in element:
        properties = attributes(child)
        if name_of(child) == "text-properties":
            if properties.get("use-window-font-color") == "true":
                properties |= {"color": "", "opacity": "100%"}
            if properties.keys() & {"font-name", "font-family"}:
                properties.setdefault("font-name", "")
            if (scale := share(properties.get("font-size"), 0)) and (size := points(style.text.get("font-size"))):
                properties["font-size"] = f"{scale * size:.2f}pt"
            style.text |= properties
        elif name_of(child) in ("header-style", "footer-style"):
            style.has_painted_margin |= any(Style(other=attributes(each)).fill for each in child)
        elif name_of(child).endswith("-properties"):
            if (
                "background-color" in properties
                and "fill" not in properties
                and element.find("{*}graphic-properties") in (None, child)
            ):
                style.other.pop("fill", None)
            style.other |= properties
            for picture in child.iterfind("{*}background-image"):
                style.other["background-image"] = attributes(picture).get("href", "")
            style.list_style = next(child.iterfind("{*}list-style"), style.list_style)


def _changes(text: Mapping[str, str], outer: Format, fonts: Mapping[Any, str]) -> list[tuple[str, Any]]:
    changes: list[tuple[str, Any]] = []
    if "font-name" in text:
        family = fonts.get(text["font-name"]) or text["font-name"] or text.get("font-family", "")
        changes.append(("font", family.partition(",")[0].strip("'\" ")))
    if size := text.get("font-size"):
        changes.append(("size", points(size) or outer.size * share(size)))
    if "color" in text:
        changes.append(("colour", parse_colour(text["color"])))
    if text.get("text-outline") == "true" or any(
        text.get(each, "none") != "none" for each in ("text-shadow", "font-relief")
    ):
        changes.append(("colour", None))  # Such letters show in any colour.
    if "background-color" in text:
        changes.append(("highlight", parse_colour(text["background-color"])))
    if position := text.get("text-position"):
        rise = {"super": 1, "sub": -1}.get(re.split(r"\s", position)[0]) or share(position, 0)
        changes.append(("shift", (rise >= MIN_SHIFT) - (rise <= -MIN_SHIFT)))
    if line := text.get("text-line-through-style") or text.get("text-line-through-type"):
        changes.append(("is_struck", line != "none"))
    if "display" in text or (text.get("color") and text.get("opacity") == "0%"):
        changes.append(("is_hidden", text.get("display", "none") == "none"))
    return changes
