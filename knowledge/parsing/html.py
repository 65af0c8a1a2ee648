"""Reads HTML with lxml.

unstructured's reader is not used here because it changes what a page says: it drops `ins`, `details`,
`figure` and `form`, the numbers of ordered lists, and the minus sign that opens a paragraph.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import lxml.html
from lxml.html import HtmlElement

from knowledge.parsing.decoding import decode
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind
from ragsite.text import clean

# Takes an address, and returns the picture if the file that holds the page has it.
FindPicture = Callable[[str], bytes | None]

MAX_SPAN = 100
_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_GENERIC_LINK_TEXT = re.compile(
    r"(?:(?:click|see|go) )?(?:here|hier|ici|aquí)\W?|(?:(?:this|the) )?(?:link|url)|this (?:form|page|site|website)",
    re.I,
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div"),
    *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "main"),
    *("p", "section", "summary", "table", "td", "th", "tr"),
}
_NOT_CONTENT = """
    //head | //title | //script | //style | //template | //noscript | //svg | //iframe | //object | //datalist
    | //option[not(@selected)] | //*[contains(concat(' ', @class, ' '), ' headerlink ')]
    | //nav | //del | //*[@hidden and not(@role='tabpanel') and @hidden!='until-found']
    | //*[@role='navigation' or @role='search' or @role='banner' or @role='contentinfo']
    | //footer[not(ancestor::article or ancestor::main or ancestor::blockquote or ancestor::section)]
    | //header[.//nav][not(.//h1)]
"""


def read(path: Path, context: Context) -> Reading:
    return read_page(path.read_bytes(), context)


def read_page(data: bytes, context: Context, find_picture: FindPicture | None = None) -> Reading:
    declared = _CHARSET.search(data[:2048])
    return read_markup(decode(data, declared[1].decode() if declared else ""), context, find_picture)


def read_markup(markup: str, context: Context, find_picture: FindPicture | None = None) -> Reading:
    # The first end tag would otherwise end the reading; browsers carry on.
    markup = re.sub(r"</(?:body|html)\s*>", "", clean(markup), flags=re.I)
    # In XHTML these are empty; in HTML they would swallow the rest of the page.
    markup = re.sub(r"<(?:title|script|style|iframe|textarea)\b[^<>]*/>", "", markup, flags=re.I)
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = lxml.etree.fromstring(markup.encode(), parser) if markup.strip() else None
    if root is None:
        return Reading([])
    title = root.findtext("head/title") or ""
    for element in root.xpath(_NOT_CONTENT):
        if element is not root:
            element.drop_tree()
    walker = _Walker()
    main = root.xpath("//*[self::main or @role='main'][not(ancestor::main or ancestor::*[@role='main'])]")
    for element in [part for part in main if part.text_content().strip()] or [root]:
        walker.visit(element)
        walker.flush()
    # A page's own headline beats <title>, which tends to carry the site's name as well.
    headlines = [block.text for block in walker.blocks if block.kind == Kind.HEADING and block.level == 1]
    return Reading(walker.blocks, headlines[0] if len(headlines) == 1 and headlines[0] in title else title)


def table_rows(table: HtmlElement) -> list[list[str]]:
    """Return a table's cells by row. A cell that spans rows is repeated, so that each row can be read alone."""
    rows: list[list[str]] = []
    carried: dict[int, tuple[str, int]] = {}  # Column: its text, and the last row that it covers.
    for number, row in enumerate(table.xpath("tr | */tr")):
        cells = {column: text for column, (text, last) in carried.items() if last >= number}
        column = 0
        for cell in row.xpath("td | th"):
            while column in cells:
                column += 1
            for offset in range(_span(cell, "colspan")):
                cells[column + offset] = "" if offset else _flat_text(cell)
                carried[column + offset] = (cells[column + offset], number + _span(cell, "rowspan") - 1)
        rows.append([cells.get(index, "") for index in range(max(cells, default=-1) + 1)])
    return rows


def _span(cell: HtmlElement, attribute: str) -> int:
    return min(max(_number(cell, attribute, 1), 1), MAX_SPAN)


def _number(element: HtmlElement, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 9 else default


def _flat_text(element: HtmlElement) -> str:
    walker = _Walker()
    walker.visit_children(element)
    walker.flush()
    return " ".join(" ".join(block.plain_text for block in walker.blocks).split())


def _field_value(element: HtmlElement) -> str:
    kind = element.get("type", "text").lower()
    if kind in {"checkbox", "radio"}:
        return " ☒ " if "checked" in element.attrib else " "
    return " " if kind in {"hidden", "password", "submit", "reset", "button"} else f" {element.get('value', '')} "


def _needed_address(element: HtmlElement) -> str:
    """Return a link's address if its words are of no use without it, else ""."""
    target = element.get("href", "").strip()
    if target.startswith(("mailto:", "tel:")):
        address = target.partition(":")[2].partition("?")[0]
        return "" if re.sub(r"\W", "", address) in re.sub(r"\W", "", element.text_content()) else address
    is_web = target.startswith(("http://", "https://"))
    return target if is_web and _GENERIC_LINK_TEXT.fullmatch(element.text_content().strip()) else ""


@dataclass
class _Walker:
    blocks: list[Block] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    counters: list[int | None] = field(default_factory=list)  # One per open list; None for bullets.
    marker: str = ""  # Of a list item whose text has not begun.

    def flush(self) -> None:
        text, self.pieces = "".join(self.pieces).strip(), []
        if text and self.marker:
            self.blocks.append(Block(Kind.ITEM, f"{self.marker} {text}", max(len(self.counters) - 1, 0)))
            self.marker = ""
        elif text:
            self.blocks.append(Block(Kind.PARAGRAPH, text))

    def visit_children(self, element: HtmlElement) -> None:
        self.pieces.append((element.text or "").replace("\n", " "))
        for child in element:
            self.visit(child)
            self.pieces.append((child.tail or "").replace("\n", " "))

    def visit(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag == "br":
            self.pieces.append("\n")
        elif tag in _HEADINGS:
            self._add(Block(Kind.HEADING, _flat_text(element), _HEADINGS[tag]))
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self._add(Block(Kind.CODE, str(element.text_content())))
        elif tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | self::*[@role='presentation']"):
            captions = [Block(Kind.PARAGRAPH, _flat_text(caption)) for caption in element.findall("caption")]
            self._add(*captions, *table_blocks(table_rows(element)))
        elif tag in {"ul", "ol", "menu"}:
            self._visit_list(element)
        elif tag == "li":
            self._visit_item(element)
        elif tag in _BLOCK_TAGS:
            self.flush()
            self.visit_children(element)
            self.flush()
        else:
            self._visit_inline(element)

    def _add(self, *blocks: Block) -> None:
        self.flush()
        self.blocks += blocks

    def _visit_inline(self, element: HtmlElement) -> None:
        text = (element.text or "").strip()
        if element.tag in {"s", "strike"}:  # Struck out: without the line, it would read as true.
            self.pieces.append(f"~~{_flat_text(element)}~~")
        elif element.tag == "sup" and text.isdecimal():  # 10² is not 102.
            self.pieces.append(f"^{text}")
        elif element.tag == "input":
            self.pieces.append(_field_value(element))
        elif element.tag in {"select", "textarea", "button"}:
            self.pieces.append(f" {_flat_text(element)} ")
        else:
            self.visit_children(element)
        if address := _needed_address(element):
            self.pieces.append(f" ({address})")

    def _visit_list(self, element: HtmlElement) -> None:
        self.flush()
        self.counters.append(_number(element, "start", 1) if element.tag == "ol" else None)
        self.visit_children(element)
        self.flush()
        self.counters.pop()

    def _visit_item(self, element: HtmlElement) -> None:
        self.flush()
        self.marker = "-"
        if self.counters and (counter := self.counters[-1]) is not None:
            number = _number(element, "value", counter)
            self.marker, self.counters[-1] = f"{number}.", number + 1
        self.visit_children(element)
        self.flush()
        self.marker = ""
