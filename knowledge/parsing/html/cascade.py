"""Finds which of a page's style rules hold for an element."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
from django.utils.translation import gettext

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

NEAR = 32  # Beyond this many ancestors, a run of identical ones counts as one.
MAX_STEPS = 5_000_000  # To ancestors and siblings that are not near, in matching one page's selectors.
OPENS = "opens"  # A property of our own: a rule shows the element in some state, such as `:checked`.
_STATE = re.compile(
    r"""(?<=[\w\])])(?::checked|:target|\[open\]|\[aria-(?:expanded|selected)=["']?true["']?\]
    |\.(?:is-)?(?:active|open|opened|show|shown|expanded|selected|visible|current|in)(?![\w-]))""",
    re.VERBOSE,
)
# What the common frameworks say, for a page whose own sheets are elsewhere.
_FRAMEWORKS = """
    .d-none:not([class*="-block"], [class*="-flex"], [class*="-inline"], [class*="-table"], [class*="-grid"]),
    .hidden:not([class*=":"]), .is-hidden, .sr-only, .visually-hidden, .screen-reader-text { display: none }"""


class Node(cssselect2.ElementWrapper):
    """An element to match. The library's own recurses, and keeps a copy of its ancestors and siblings for each."""

    def __init__(self, element: Element, parent: "Node | None", *arguments: Any, **options: Any) -> None:
        super().__init__(element, parent, *arguments, **options)
        self.steps: list[int] = parent.steps if parent is not None else [0]  # One count for the whole page.
        # The nearest ancestor that is not just like this element.
        self.unlike: Node | None = parent
        if parent is not None and (parent.etree_element.tag, parent.etree_element.attrib) == (
            element.tag,
            element.attrib,
        ):
            self.unlike = parent.unlike

    @property
    def ancestors(self) -> Iterator["Node"]:
        return self._chain("parent", "unlike")

    @property
    def previous_siblings(self) -> Iterator["Node"]:
        return self._chain("previous", "previous")

    def _chain(self, near: str, far: str) -> Iterator["Node"]:
        node, distance = self, 0
        while (node := getattr(node, near if distance < NEAR else far)) is not None:
            distance += 1
            self.steps[0] += distance > NEAR
            if self.steps[0] > MAX_STEPS:
                message = gettext("The page's styles are too complex to tell what it shows; upload it as a PDF.")
                raise Unreadable(message)
            yield node


@dataclass
class Cascade:
    matcher: Any = field(default_factory=cssselect2.Matcher)
    lacks_sheets: bool = False  # The page links to some that are not here.

    @classmethod
    def of(cls, root: Element, find_sheet: FindSheet | None) -> "Cascade":
        cascade, sheets = cls(), []
        for element in _sheet_elements(root):
            address = element.get("href", "")
            sheet = element.text or "" if element.tag == "style" else find_sheet(address) if find_sheet else None
            imports = re.findall(r"""@import\s*(?:url\()?["']?([^"')\s;]+)""", sheet or "")
            found = [(name, find_sheet(name) if find_sheet else None) for name in imports[:20]] + [(address, sheet)]
            cascade.lacks_sheets |= any(text is None and "font" not in name for name, text in found)
            sheets += [text for _, text in found if text]
        if sheets or cascade.lacks_sheets:
            names = {f".{name}" for element in root.iter() for name in classes(element)}
            names |= {f"#{name}" for element in root.iter() if (name := element.get("id"))}
            for sheet in [_FRAMEWORKS] * cascade.lacks_sheets + sheets:
                cascade._add(sheet, names)
        return cascade

    def style(self, node: Node) -> dict[str, str]:
        """Return the values that are declared for an element itself."""
        matched = [rule for _, _, _, rule in self.matcher.match(node)] if self.matcher.order else []
        if inline := node.etree_element.get("style"):
            matched.append(parse_declarations(inline))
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
