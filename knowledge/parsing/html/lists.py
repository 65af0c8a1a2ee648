"""The markers of a list's items, as a browser numbers them."""

import re
from xml.etree.ElementTree import Element

from knowledge.parsing.html.tree import integer
from knowledge.parsing.markers import numeral
from knowledge.text.blocks import Block, Kind

DEPTH = "Depth"  # An attribute of ours, on the paragraphs that Word and Outlook write in place of list items.
TYPES = {"decimal": "1", "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
TYPES |= {"lower-roman": "i", "upper-roman": "I"}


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
        return f"{numeral(number, item.get('type', self.type), repeats_letters=False)}."


def make_item(paragraph: Block, depth: int) -> None:
    """Make a list item of a paragraph whose text opens with its marker."""
    if paragraph.kind == Kind.PARAGRAPH and re.match(r"\s*(?:[\Wo]|\(?[\w.]{1,9}[.)])\s", paragraph.text):
        paragraph.kind, paragraph.level = Kind.ITEM, depth - 1
        paragraph.text = re.sub(r"^(\s*)[o·•§](?=\s)", r"\1-", paragraph.text)
