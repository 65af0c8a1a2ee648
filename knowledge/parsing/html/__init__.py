"""Reads HTML: parses it, takes out what a browser does not show as content, and makes blocks of the rest.

unstructured's reader is not used here because it changes what a page says: it drops `ins`, `details`,
`figure` and `form`, the numbers of ordered lists, and the minus sign that opens a paragraph.
"""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from django.utils.translation import gettext

from knowledge.parsing.decoding import decode
from knowledge.parsing.html.blocks import BlockReader
from knowledge.parsing.html.cascade import FindSheet
from knowledge.parsing.html.equations import spell_out_equations
from knowledge.parsing.html.footnotes import move_footnotes
from knowledge.parsing.html.furniture import main_parts, remove_furniture
from knowledge.parsing.html.pictures import FindPicture, Pictures
from knowledge.parsing.html.styling import Styler
from knowledge.parsing.html.tabs import label_panels
from knowledge.parsing.html.tree import parse
from knowledge.parsing.inline import REDACTED
from knowledge.parsing.reading import Context, Reading
from knowledge.text.blocks import Kind
from ragsite.text import clean_line, first_lines

__all__ = ["FindPicture", "read", "read_markup", "read_page"]

_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)


def read(path: Path, context: Context) -> Reading:
    return read_page(path.read_bytes(), context)


def read_page(
    data: bytes, context: Context, find_picture: FindPicture | None = None, find_sheet: FindSheet | None = None
) -> Reading:
    declared = _CHARSET.search(data[:2048])
    return read_markup(decode(data, declared[1].decode() if declared else ""), context, find_picture, find_sheet)


def read_markup(
    markup: str, context: Context, find_picture: FindPicture | None = None, find_sheet: FindSheet | None = None
) -> Reading:
    root = parse(markup)
    title, properties = root.findtext("head/title") or "", _properties(root)
    base = next((element.attrib["href"] for element in root.iter("base") if element.get("href")), "")
    styler = Styler(root, context, find_sheet)
    spell_out_equations(root)
    remove_furniture(root)
    parts = main_parts(root)
    styler.apply(set(parts))
    label_panels(root)
    move_footnotes(root, parts)
    reader = BlockReader(context, base, Pictures(context, base, find_picture))
    blocks = reader.read(parts)
    # A page's own headline beats <title>, which tends to carry the site's name as well.
    headlines = [clean_line(block.text) for block in blocks if block.kind == Kind.HEADING and block.level == 1]
    if len(headlines) == 1 and (headlines[0] in title or REDACTED in headlines[0]):
        title = headlines[0]
    return Reading(blocks, title, _warnings(reader.embedded), properties)


def _warnings(embedded: dict[str, None]) -> list[str]:
    message = gettext("What the page shows from elsewhere, in a frame or a player, was not read: {addresses}.")
    return [message.format(addresses=", ".join(first_lines(list(embedded), 5)))] if embedded else []


def _properties(root: Element) -> dict[str, str]:
    properties: dict[str, str] = {}
    for meta in root.iter("meta"):
        name = clean_line(meta.get("name") or meta.get("property") or meta.get("itemprop") or "")
        if name and (value := clean_line(meta.get("content", ""))):
            properties.setdefault(name, value)
    return properties
