"""Finds which of a page's style rules hold for an element."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2

from knowledge.parsing.html.nodes import TOO_COMPLEX, Node
from knowledge.parsing.html.stylesheets import (
    Declarations,
    compile_selector,
    is_for_screen,
    needed_names,
    parse_declarations,
    screen_rules,
)
from knowledge.parsing.html.tree import classes
from knowledge.parsing.reading import Unreadable

# Takes an address, and returns the style sheet if the file that holds the page has it.
FindSheet = Callable[[str], str | None]

OPENS = "opens"  # A property of our own: a rule shows the element in some state, such as `:checked`.
SVG_PROPERTIES = ("display", "visibility", "opacity")  # A drawing may state these as attributes.

_IMPORT = re.compile(r"""@import\s*(?:url\()?["']?([^"')\s;]+)""")
_STATE = re.compile(
    r"""(?<=[\w\])])(?::checked|:target|\[open\]|\[aria-(?:expanded|selected)=["']?true["']?\]
    |\.(?:is-)?(?:active|open|opened|show|shown|expanded|selected|visible|current|in)(?![\w-]))""",
    re.VERBOSE,
)
# What the common frameworks say, for a page whose own sheets are elsewhere.
_FRAMEWORKS = """
    .d-none:not([class*="-block"], [class*="-flex"], [class*="-inline"], [class*="-table"], [class*="-grid"]),
    .hidden:not([class*=":"]), .is-hidden, .sr-only, .visually-hidden, .screen-reader-text { display: none }"""


@dataclass
class Cascade:
    matcher: Any = field(default_factory=cssselect2.Matcher)
    lacks_sheets: bool = False  # The page links to some that are not here.

    @classmethod
    def of(cls, root: Element, find_sheet: FindSheet | None) -> "Cascade":
        cascade, sheets = cls(), []

        def linked(address: str) -> str:
            text = find_sheet(address) if find_sheet else None
            cascade.lacks_sheets |= text is None and "font" not in address
            return text or ""

        for element in _sheet_elements(root):
            sheet = element.text or "" if element.tag == "style" else linked(element.get("href", ""))
            sheets += [*map(linked, _IMPORT.findall(sheet)[:20]), sheet]
        if sheets or cascade.lacks_sheets:
            names = {f".{name}" for element in root.iter() for name in classes(element)}
            names |= {f"#{name}" for element in root.iter() if (name := element.get("id"))}
            for sheet in [_FRAMEWORKS] * cascade.lacks_sheets + sheets:
                cascade._add(sheet, names)
        return cascade

    def style(self, node: Node) -> dict[str, str]:
        """Return the values that are declared for an element itself."""
        try:
            matched = [rule for _, _, _, rule in self.matcher.match(node)] if self.matcher.order else []
        except RecursionError:  # The library finds `:lang` and `:disabled` by recursion.
            raise Unreadable(TOO_COMPLEX) from None
        element = node.etree_element
        if element.tag in {"g", "text", "tspan"}:
            matched.insert(0, tuple((name, value, False) for name, value in element.items() if name in SVG_PROPERTIES))
        if inline := element.get("style"):
            matched.append(parse_declarations(inline))
        if not matched:
            return {}
        ranked = sorted((declaration for rule in matched for declaration in rule), key=lambda entry: entry[2])
        return {name: value for name, value, _ in ranked}

    def _add(self, sheet: str, names: set[str]) -> None:
        for selector, needed, content in screen_rules(sheet):
            opener = _STATE.sub("", selector)
            # Compiling is slow, and most of a framework's rules are for classes that the page does not use.
            if needed <= names and (declarations := parse_declarations(content)):
                self._add_rule(selector, declarations)
            if opener != selector and needed_names(opener) <= names and _shows(parse_declarations(content)):
                self._add_rule(opener, ((OPENS, "yes", False),))

    def _add_rule(self, selector: str, declarations: Declarations) -> None:
        for compiled in compile_selector(selector):
            if compiled.pseudo_element is None:
                self.matcher.add_selector(compiled, declarations)


def _sheet_elements(root: Element) -> Iterator[Element]:
    unused = {inner for tag in ("noscript", "template") for outer in root.iter(tag) for inner in outer}
    for element in root.iter():
        is_sheet = element.tag == "style" or (element.tag == "link" and element.get("rel", "").lower() == "stylesheet")
        if is_sheet and element not in unused and is_for_screen(element.get("media", "")):
            yield element


def _shows(declarations: Declarations) -> bool:
    hiding = {"display": "none", "visibility": "hidden", "opacity": "0", "max-height": "0", "height": "0"}
    return any(name in hiding and value != hiding[name] for name, value, _ in declarations)
