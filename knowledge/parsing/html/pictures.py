"""Makes blocks of a page's pictures. Nothing is fetched."""

import base64
import binascii
from collections.abc import Callable
from urllib.parse import unquote_to_bytes
from xml.etree.ElementTree import Element

from knowledge.parsing.embedded_pictures import MIN_SIDE, picture_blocks
from knowledge.parsing.html.inline import resolved
from knowledge.parsing.html.tree import integer
from knowledge.parsing.reading import Context
from knowledge.text.blocks import Block, Kind

# Takes an address, and returns the picture if the file that holds the page has it.
FindPicture = Callable[[str], bytes | None]


def image_blocks(image: Element, context: Context, base: str, find_picture: FindPicture | None) -> list[Block]:
    address, description = _address(image), image.get("alt") or image.get("title", "")
    sides = [integer(image, side, MIN_SIDE) for side in ("width", "height") if "%" not in image.get(side, "")]
    if not address or min(sides, default=MIN_SIDE) < MIN_SIDE:
        return []
    if address[:5].lower() == "data:":
        return picture_blocks(_decoded(address), context, description)
    if find_picture and (data := find_picture(address)) is not None:
        return picture_blocks(data, context, description)
    if address[:4].lower() == "cid:":  # A part of a message that is not here.
        return []
    return [Block(Kind.PICTURE, label=description, target=resolved(address, base))]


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
