"""The styles of an ODS file, each with what it inherits."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from knowledge.parsing.elements import attributes, name_of
from knowledge.parsing.sheets.styles import WHITE, Font, Run, Shift, Style

MAX_INHERITANCE = 16
_POINTS = {"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1, "pc": 12, "px": 0.75}
_LENGTH = re.compile(r"(\d*\.?\d+)(in|cm|mm|pt|pc|px)")
_COLOUR = re.compile("#[0-9a-fA-F]{6}")

Properties = dict[str, str]


def points(length: str) -> float | None:
    match = _LENGTH.fullmatch(length[:20])
    return float(match[1]) * _POINTS[match[2]] if match else None


class Styles:
    def __init__(self) -> None:
        self.named: dict[tuple[str, str], Properties] = {}  # By family and name. A family's default has no name.
        self.faces: dict[str, str] = {}
        self.formats: dict[str, tuple[bool, list[str]]] = {}  # Whether each shows something, and those it defers to.
        self.properties = cache(self._properties)
        self.cell = cache(self._cell)

    def add(self, elements: Iterable[Any]) -> None:
        for element in elements:
            own, kind = attributes(element), name_of(element)
            if kind == "font-face":
                self.faces[own.get("name", "")] = own.get("font-family", "").strip("'")
            elif kind in {"style", "default-style"}:
                for part in element:
                    prefix = "text-" * (name_of(part) == "text-properties")
                    own |= {f"{prefix}{name}": value for name, value in attributes(part).items()}
                self.named[own.get("family", ""), own.get("name", "")] = own
            elif kind.endswith("-style"):
                shows = any(
                    name_of(part) not in {"text", "map", "text-properties"} or (part.text or "").strip()
                    for part in element
                )
                others = [attributes(part).get("apply-style-name", "") for part in element.iterfind("{*}map")]
                self.formats[own.get("name", "")] = shows, others

    def run(self, outer: Run, family: str, name: str) -> Run:
        own = self.properties(family, name)
        highlight = colour(own.get("text-background-color", ""))
        return outer._replace(font=self._font(outer.font, own), highlight=highlight or outer.highlight)

    def _properties(self, family: str, name: str) -> Properties:
        found: Properties = {}
        for _ in range(MAX_INHERITANCE):
            own = self.named.get((family, name), {})
            found = own | found
            if not name:
                break
            name = own.get("parent-style-name", "")
        return found

    def _cell(self, name: str, is_protected: bool) -> Style:
        own = self.properties("table-cell", name or "Default")
        shows, others = self.formats.get(own.get("data-style-name", ""), (True, []))
        is_blank = not (shows or any(self.formats.get(other, (True, []))[0] for other in others))
        return Style(
            self._font(Font(colour=None), own),
            None if "apply-style-name" in own else colour(own.get("background-color", "")) or WHITE,
            is_concealed=is_blank or (is_protected and own.get("cell-protect") == "hidden-and-protected"),
        )

    def _font(self, outer: Font, own: Properties) -> Font:
        name = own.get("text-font-name", "")
        lines = [own[key] for key in ("text-text-line-through-style", "text-text-line-through-type") if key in own]
        is_automatic = own.get("text-use-window-font-color") == "true"
        weight, position = own.get("text-font-weight"), own.get("text-text-position")
        return Font(
            self.faces.get(name) or name or own.get("text-font-family", "").strip("'") or outer.name,
            None if is_automatic else colour(own.get("text-color", "")) or outer.colour,
            weight in {"bold", "600", "700", "800", "900"} if weight else outer.is_bold,
            "none" not in lines if lines else outer.is_struck,
            _shift(position) if position else outer.shift,
        )


def colour(value: str) -> str | None:
    return value[1:].upper() if _COLOUR.fullmatch(value) else None


def _shift(position: str) -> Shift:
    if position.startswith(("sub", "-")):
        return Shift.LOWERED
    return Shift.NONE if position.startswith("0") else Shift.RAISED
