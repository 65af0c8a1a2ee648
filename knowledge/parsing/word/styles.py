"""Resolves formatting through defaults, table, paragraph and character styles, and direct properties."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from knowledge.parsing.elements import name_of
from knowledge.parsing.word.package import OFF, VAL, W, value_of

# The attributes of each property, by its name: {"color": {VAL: "FF0000"}}.
Properties = dict[str, dict[str, str]]
MAX_ANCESTORS = 20  # Word allows a style nine.
_TOGGLES = ("vanish", "strike")  # Two styles that both set one cancel each other.
_MERGED = ("rFonts", "ind")  # Their attributes are inherited one by one.


@dataclass(eq=False)
class Style:
    """A style with all that it inherits."""

    identifier: str = ""
    names: list[str] = field(default_factory=list)  # Its own, then its ancestors'.
    run: Properties = field(default_factory=dict)
    paragraph: Properties = field(default_factory=dict)
    cell: Properties = field(default_factory=dict)
    is_default: bool = False

    @property
    def name(self) -> str:
        """In lower case. A built-in style has its English name in every language of Word."""
        return self.names[0].lower() if self.names else ""

    def add(self, element: Any) -> None:
        for target, tag in ((self.run, "rPr"), (self.paragraph, "pPr"), (self.cell, "tblPr"), (self.cell, "tcPr")):
            target.update(overlaid(target, properties_of(element.find(W + tag))))


class Styles:
    def __init__(self, root: Any) -> None:
        self.root = root
        self._elements = {style.get(f"{W}styleId", ""): style for style in root.iterfind(f"{W}style")}
        self._defaults = {
            style.get(f"{W}type"): identifier
            for identifier, style in self._elements.items()
            if style.get(f"{W}default", "0") not in OFF
        }
        self._run_defaults = properties_of(root.find(f"{W}docDefaults/{W}rPrDefault/{W}rPr"))
        self._resolved: dict[tuple[str, str, tuple[str, ...]], Style] = {}

    def get(self, kind: str, identifier: str, regions: tuple[str, ...] = ()) -> Style:
        """Return a style, or the default of its kind. `regions` are those of a table, such as "firstRow"."""
        if identifier not in self._elements:
            identifier = self._defaults.get(kind, "")
        key = (kind, identifier, regions)
        if key not in self._resolved:
            lineage = self._lineage(identifier)
            style = Style(identifier, [value_of(each, "name") for each in lineage])
            style.is_default = identifier == self._defaults.get(kind)
            for element in reversed(lineage):
                style.add(element)
            for region in regions:
                for element in reversed(lineage):
                    for override in element.iterfind(f"{W}tblStylePr[@{W}type='{region}']"):
                        style.add(override)
            self._resolved[key] = style
        return self._resolved[key]

    def of_run(self, direct: Properties, paragraph: Style, table: Style) -> Properties:
        character = self.get("character", direct.get("rStyle", {}).get(VAL, ""))
        layers = [paragraph, table, character] if paragraph.is_default else [table, paragraph, character]
        inherited = overlaid(self._run_defaults, *(layer.run for layer in layers))
        for name in _TOGGLES:
            if count := sum(is_on(layer.run, name) for layer in layers):
                inherited[name] = {VAL: str(count % 2)}
        return overlaid(inherited, direct)

    def _lineage(self, identifier: str) -> list[Any]:
        lineage: dict[str, Any] = {}
        while identifier in self._elements and identifier not in lineage and len(lineage) < MAX_ANCESTORS:
            lineage[identifier] = self._elements[identifier]
            identifier = value_of(lineage[identifier], "basedOn")
        return list(lineage.values())


def properties_of(element: Any) -> Properties:
    """Return the children of a `w:rPr`, `w:pPr` or the like. Those of `w:numPr` count among them."""
    children: Iterable[Any] = () if element is None else (*element, *element.iterfind(f"{W}numPr/*"))
    found = {name_of(child): dict(child.items()) for child in children if len(child) or name_of(child) != "textFill"}
    if themed := setting(found, "rFonts", "asciiTheme"):  # It overrides a named font, also an inherited one.
        found["rFonts"][f"{W}ascii"] = themed
    return found


def overlaid(*layers: Properties) -> Properties:
    result: Properties = {}
    for layer in layers:
        result |= layer | {name: result[name] | layer[name] for name in _MERGED if name in layer and name in result}
    return result


def is_on(properties: Properties, name: str) -> bool:
    return name in properties and properties[name].get(VAL) not in OFF


def setting(properties: Properties, name: str, attribute: str = "val") -> str:
    return properties[name].get(W + attribute, "") if name in properties else ""
