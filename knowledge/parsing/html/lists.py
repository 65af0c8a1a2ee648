"""The markers of a list's items, as a browser numbers them."""

import re
from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import integer
from knowledge.text.blocks import Block, Kind

DEPTH = "Depth"  # An attribute of ours, on the paragraphs that Word and Outlook write in place of list items.
TYPES = {"decimal": "1", "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
TYPES |= {"lower-roman": "i", "upper-roman": "I"}
_NUMERALS = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_NUMERALS |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class Numbering:
    def __init__(self, element: Element) -> None:
        self.type = element.get("type", "1") if element.tag == "ol" else ""
        self.step = -1 if "reversed" in element.attrib else 1
        self.number = integer(element, "start", 1 if self.step > 0 else len(element.findall("li")))

    def next_marker(self, item: Element) -> str:
        if not self.type:
            return "-"
        number = integer(item, "value", self.number)
        self.number = number + self.step
        style = item.get("type", self.type)
        if style in {"a", "A", "i", "I"} and 0 < number < 4000:
            text = _letters(number) if style in "aA" else _roman(number)
            return f"{text.upper() if style.isupper() else text}."
        return f"{number}."


def make_item(paragraph: Block, depth: int) -> None:
    """Make a list item of a paragraph whose text opens with its marker."""
    if paragraph.kind == Kind.PARAGRAPH and re.match(r"\s*(?:[\Wo]|\(?[\w.]{1,9}[.)])\s", paragraph.text):
        paragraph.kind, paragraph.level = Kind.ITEM, depth - 1
        paragraph.text = re.sub(r"^(\s*)[o·•§](?=\s)", r"\1-", paragraph.text)


def _letters(number: int) -> str:
    text = ""
    while number:
        number, rest = divmod(number - 1, 26)
        text = chr(ord("a") + rest) + text
    return text


def _roman(number: int) -> str:
    text = ""
    for numeral, value in _NUMERALS.items():
        count, number = divmod(number, value)
        text += numeral * count
    return text
