"""Parses HTML into a tree, and walks it without recursion."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from xml.etree.ElementTree import Element, TreeBuilder

from django.utils.translation import gettext
from lxml import etree

from knowledge.parsing.inline import has_words
from knowledge.parsing.reading import Unreadable
from ragsite.text import clean

MAX_DEPTH = 10_000
HEADINGS = {f"h{level}": level for level in range(1, 7)}
LISTS = frozenset({"ul", "ol", "menu", "dir"})
BLOCK_TAGS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "div"),
        *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "li"),
        *("main", "p", "pre", "section", "summary", "table", "td", "th", "tr", *HEADINGS, *LISTS),
    }
)
_WORD_IN_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class _Builder:
    """Builds the tree from lxml's events, since libxml2's own builder drops all that follows a depth of 2,048."""

    def __init__(self) -> None:
        self.builder, self.depth = TreeBuilder(), 0
        self.data = self.builder.data
        self.builder.start("document", {})

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            message = gettext("The page nests its elements more than {limit:,} deep; save it as a PDF and upload that.")
            raise Unreadable(message.format(limit=MAX_DEPTH))
        self.builder.start(tag, dict(attributes))

    def end(self, tag: str) -> None:
        self.depth -= 1
        self.builder.end(tag)

    def close(self) -> Element:
        document = self.builder.close()
        return document[0] if len(document) == 1 else document


def parse(markup: str) -> Element:
    # The first end tag would otherwise end the reading; browsers carry on.
    markup = re.sub(r"</(?:body|html)\s*>", "", clean(markup), flags=re.I)
    # In XHTML these are empty; in HTML they would swallow the rest of the page.
    markup = re.sub(r"<(?:title|script|style|iframe|textarea)\b[^<>]*/>", "", markup, flags=re.I)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_Builder())
    root: Element = etree.fromstring(markup.encode(), parser) if markup.strip() else Element("html")
    return root


def walk(root: Element, visit: Callable[[Element], Iterator[Element]]) -> None:
    """Run `visit` on the root. It is a generator, which resumes once each element that it yields has been visited."""
    stack = [visit(root)]
    while stack:
        element = next(stack[-1], None)
        if element is None:
            stack.pop()
        else:
            stack.append(visit(element))


def text_of(element: Element) -> str:
    return "".join(element.itertext())


def holds_words(element: Element) -> bool:
    return any(map(has_words, element.itertext()))


def classes(element: Element) -> list[str]:
    return element.get("class", "").split()


@lru_cache(maxsize=1024)
def words_in(names: str) -> frozenset[str]:
    """Return the words that class names are made of: "usa-alert--warning" and "alertWarning" both have "warning"."""
    return frozenset(word.lower() for word in _WORD_IN_NAME.findall(names))


def integer(element: Element, attribute: str, default: int) -> int:
    match = re.match(r"\s*(-?[0-9]{1,9})", element.get(attribute, ""))
    return int(match[1]) if match else default


def empty(element: Element, text: str = "") -> None:
    element.text, element[:] = text, []


def replace(element: Element, text: str = "") -> None:
    """Put plain text, or nothing, in an element's place."""
    tail = element.tail
    element.clear()
    element.tag, element.text, element.tail = "span", text, tail
