"""Makes blocks of a page's pictures. Nothing is fetched."""

import base64
import binascii
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote_to_bytes
from xml.etree.ElementTree import Element, tostring

from knowledge.parsing.embedded_pictures import MIN_SIDE, picture_blocks
from knowledge.parsing.html.inline import resolved
from knowledge.parsing.html.tree import integer
from knowledge.parsing.reading import Context
from knowledge.text.blocks import Block, Kind

# Takes an address, and returns the picture if the file that holds the page has it.
FindPicture = Callable[[str], bytes | None]

MIN_DRAWING_SIDE = 65  # Smaller ones are icons.
MAX_ICON_LETTERS = 3
MAX_DRAWING_DEPTH = 100
_XML_NAME = re.compile(r"[a-z][a-z0-9-]*")
# The HTML parser lowers their case, which SVG does not forgive.
_SVG_NAMES = {
    name.lower(): name
    for name in re.findall(
        r"\w+",
        """viewBox preserveAspectRatio linearGradient radialGradient gradientUnits gradientTransform clipPath
        clipPathUnits foreignObject textPath textLength markerWidth markerHeight markerUnits refX refY patternUnits""",
    )
}


@dataclass
class Pictures:
    context: Context
    base: str
    find_picture: FindPicture | None
    _by_address: dict[str, list[Block]] = field(default_factory=dict)  # A picture may be shown many times.

    def of_image(self, image: Element) -> list[Block]:
        address, description = _address(image), image.get("alt") or image.get("title", "")
        sides = [integer(image, side, MIN_SIDE) for side in ("width", "height") if "%" not in image.get(side, "")]
        if not address or min(sides, default=MIN_SIDE) < MIN_SIDE:
            return []
        if address not in self._by_address:
            self._by_address[address] = self._at(address)
        return [replace(block, label=description) for block in self._by_address[address]]

    def of_drawing(self, svg: Element) -> list[Block]:
        """Return the picture and the labels of an inline SVG drawing, or nothing for an icon."""
        if len(svg) == 1 and svg[0].tag == "image":  # How books wrap their covers.
            return self.of_image(svg[0])
        labels = list(_labels(svg))
        box = re.findall(r"[0-9]{1,9}(?=[.\s,]|$)", svg.get("viewbox", "").rpartition(" ")[2])
        width = integer(svg, "width", int(box[0]) if box and "class" not in svg.attrib else 0)
        is_ornament = svg.get("aria-hidden") == "true" and sum(map(len, labels)) <= MAX_ICON_LETTERS
        if is_ornament or not (labels or width >= MIN_DRAWING_SIDE):
            return []
        blocks = picture_blocks(_as_file(svg), self.context, svg.get("aria-label", ""))
        return [*blocks, Block(Kind.PARAGRAPH, "\n".join(labels))] if labels else blocks

    def _at(self, address: str) -> list[Block]:
        if address[:5].lower() == "data:":
            return picture_blocks(_decoded(address), self.context)
        if self.find_picture and (data := self.find_picture(address)) is not None:
            return picture_blocks(data, self.context)
        if address[:4].lower() == "cid:":  # A part of a message that is not here.
            return []
        return [Block(Kind.PICTURE, target=resolved(address, self.base))]


def _labels(svg: Element) -> Iterator[str]:
    stack = [svg]
    while stack:
        element = stack.pop()
        if element.tag not in {"text", "foreignobject"}:
            stack += reversed(element)
        elif label := " ".join(piece for piece in element.itertext() if piece.strip()):
            yield label


def _as_file(svg: Element) -> bytes:
    """Return a drawing as a file of its own, or nothing if it is too deep to write."""
    level = [svg]
    for _ in range(MAX_DRAWING_DEPTH):
        for element in level:
            element.tag = _SVG_NAMES.get(element.tag, element.tag) if _XML_NAME.fullmatch(element.tag) else "g"
            names = ((name.removeprefix("xlink:"), value) for name, value in element.attrib.items())
            element.attrib = {_SVG_NAMES.get(name, name): value for name, value in names if _XML_NAME.fullmatch(name)}
        level = [child for element in level for child in element]
    file = Element("svg", svg.attrib | {"xmlns": "http://www.w3.org/2000/svg"})
    file.extend(svg)
    return b"" if level else tostring(file, encoding="unicode").encode()


def _address(image: Element) -> str:
    """Return the picture's address. Where a script loads it late, `src` is only a placeholder."""
    names = ("data-src", "src", "xlink:href", "href")
    address = next(filter(None, (image.get(name, "").strip() for name in names)), "")
    return address or image.get("srcset", "").strip().partition(" ")[0].rstrip(",")


def _decoded(address: str) -> bytes:
    header, _, content = address.partition(",")
    data = unquote_to_bytes(content)
    try:
        return base64.b64decode(data + b"==") if header.lower().endswith("base64") else data
    except binascii.Error:
        return b""
