"""Applies a page's styles to its tree: takes out what is hidden or blacked out, and marks what is struck or raised."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from xml.etree.ElementTree import Element

from django.utils.translation import gettext

from knowledge.parsing.html.appearance import Appearance, is_removed, shift_of
from knowledge.parsing.html.cascade import SVG_PROPERTIES, Cascade, FindSheet
from knowledge.parsing.html.controls import controlled_ids, is_hidden_furniture, is_preheader, opens_on_click
from knowledge.parsing.html.lists import DEPTH, TYPES
from knowledge.parsing.html.nodes import Node
from knowledge.parsing.html.tables import COLLAPSED
from knowledge.parsing.html.tree import BLOCK_TAGS, HEADINGS, holds_words, replace, text_of
from knowledge.parsing.inline import REDACTED, from_symbol_font, has_words
from knowledge.parsing.reading import Context
from ragsite.text import shorten

MAX_HEADING_ELEMENTS = 50  # One with more has not been closed, and holds the rest of the page.

_STYLING_ATTRIBUTES = frozenset({"style", "hidden", "color", "bgcolor", "text", "face", *SVG_PROPERTIES})


@dataclass
class _Frame:
    node: Node
    children: Iterator[Node]
    appearance: Appearance = field(default_factory=Appearance)
    is_content: bool = False
    is_furniture: bool = False  # Text that is hidden within it is not worth a manager's notice.
    link: Element | None = None
    heading: Element | None = None

    def remove_traces(self) -> None:
        """Take out the link's address and the heading's anchor, which may repeat words that cannot be seen."""
        for element, attribute in ((self.link, "href"), (self.heading, "id")):
            if element is not None:
                element.attrib.pop(attribute, None)


class Styler:
    def __init__(self, root: Element, context: Context, find_sheet: FindSheet | None) -> None:
        """Gather what is needed from the page's sheets and scripts, which are about to be removed."""
        self.root, self.context, self.cascade = root, context, Cascade.of(root, find_sheet)
        self.has_styles = bool(self.cascade.matcher.order) or any(
            element.tag == "dialog" or not _STYLING_ATTRIBUTES.isdisjoint(element.keys()) for element in root.iter()
        )
        self.controlled = controlled_ids(root) if self.has_styles else set()
        self.heading = ""  # The last that was seen.
        self.removed: list[Element] = []
        self.wrapped: list[tuple[Element, str]] = []

    def apply(self, parts: set[Element]) -> None:
        """Change the tree within `parts`, the page's content."""
        top = Node.from_html_root(self.root)
        stack = [_Frame(top, iter([top]))] if self.has_styles else []
        while stack:
            node = next(stack[-1].children, None)
            if node is None:
                node = stack.pop().node
                if node.etree_element.tag in HEADINGS:
                    self.heading = self._shown_text(node.etree_element) or self.heading
            elif frame := self._enter(node, stack[-1], stack[-1].is_content or node.etree_element in parts):
                stack.append(frame)
                continue
            if stack:
                node.etree_element.tail = self._seen(node.etree_element.tail, stack[-1])
        # Only now does the tree change shape, since selectors count on it.
        for element, tag in self.wrapped:
            wrapper = Element(tag)
            wrapper.text, wrapper[:] = element.text, list(element)
            element.text, element[:] = None, [wrapper]
        for element in self.removed:
            replace(element, " " if element.tag in BLOCK_TAGS else "")

    def _enter(self, node: Node, outer: _Frame, is_content: bool) -> _Frame | None:
        """Read an element's own style and text. Return None if it is left out."""
        element, style = node.etree_element, self.cascade.style(node)
        is_out_of_sight = is_removed(element, style)
        if element.tag in {"col", "colgroup"}:
            if style.get("visibility") == "collapse" and self.context.leaves_out(gettext("a column of a table")):
                element.set(COLLAPSED, "")
        elif is_out_of_sight or style.get("visibility") in {"hidden", "collapse"}:
            is_furniture = is_hidden_furniture(element)
            # A page that is hidden as a whole waits for its script.
            is_whole_page = not is_content or element.tag in {"html", "body", "head"}
            if is_whole_page or (not is_furniture and opens_on_click(node, style, self.controlled)):
                style = style | {"visibility": "inherit"}
            elif is_out_of_sight:
                is_noted = not is_furniture and holds_words(element) and not is_preheader(element, style)
                if not is_noted or self._leaves_out(outer):
                    self.removed.append(element)
                    return None
        appearance = outer.appearance.within(element, style, self.cascade.lacks_sheets)
        if style:
            self._format(element, style)
        is_furniture = appearance.hides_text and (outer.is_furniture or is_hidden_furniture(element))
        link = element if element.tag == "a" else outer.link
        heading = element if element.tag in HEADINGS else outer.heading
        frame = _Frame(node, node.iter_children(), appearance, is_content, is_furniture, link, heading)
        if appearance.is_invisible and element.tag in {"img", "input", "select"} and not self.context.reads_hidden:
            self.removed.append(element)
        element.text = self._seen(element.text, frame)
        return frame

    def _format(self, element: Element, style: dict[str, str]) -> None:
        """Say in tags and attributes what a style means."""
        if "line-through" in style.get("text-decoration", ""):
            self.wrapped.append((element, "s"))
        elif element.tag == "span" and (tag := shift_of(style)):
            self.wrapped.append((element, tag))
        elif (
            element.tag in {"span", "b", "strong", "small"} and style.get("display") == "block" and "float" not in style
        ):
            self.wrapped.append((element, "div"))
        for word in style.get("list-style-type", "").split():
            if word in TYPES and element.tag in {"ol", "li"}:
                element.set("type", TYPES[word])
        if level := re.search(r"level([1-9])", style.get("mso-list", "")):
            element.set(DEPTH, level[1])

    def _seen(self, text: str | None, frame: _Frame) -> str | None:
        if not (text and frame.is_content and text.strip()):
            return text
        if not frame.appearance.hides_text:
            return from_symbol_font(text.replace("\xa0", " "), frame.appearance.font) if frame.appearance.font else text
        if not has_words(text) or frame.is_furniture:
            return " "
        if not frame.appearance.is_blacked_out:
            return " " if self._leaves_out(frame) else text
        self.context.note_covered(self._place())
        frame.remove_traces()
        return text.replace(text.strip(), REDACTED)

    def _leaves_out(self, frame: _Frame) -> bool:
        """Note hidden words within the frame's element, and return whether to leave them out."""
        if is_left_out := self.context.leaves_out(self._place()):
            frame.remove_traces()
        return is_left_out

    def _place(self) -> str:
        if self.heading:
            return gettext("text under the heading “{heading}”").format(heading=self.heading)
        return gettext("text that is under no heading")

    def _shown_text(self, heading: Element) -> str:
        """Return a heading's text, or "" if some of it is still to be taken out."""
        inner = list(islice(heading.iter(), MAX_HEADING_ELEMENTS))
        is_unfinished = len(inner) == MAX_HEADING_ELEMENTS or (self.removed and self.removed[-1] in inner)
        return "" if is_unfinished else shorten(text_of(heading), 60)
