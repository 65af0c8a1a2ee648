"""Keeps a document's pictures for the viewer, and reads the text in them."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext
from PIL import Image, ImageDraw

from knowledge.parsing.dispatch import text_in_picture
from knowledge.parsing.embedded_pictures import RASTER_FORMATS, cropped, picture_blocks
from knowledge.parsing.office.omissions import Omissions, Unread
from knowledge.text.blocks import Block, Kind

MAX_RECOGNISED = 100  # Of the pictures that stand beside other text.
CAPTION_LENGTH = 200  # Characters. A document with less text than this is there for its pictures.
MIN_LENGTH, MIN_BREADTH = 100, 16  # Pixels. A smaller picture has no room for a few words.
MIN_LENGTH_ON_PAGE = 60  # Points. A smaller one is an icon, however many pixels it has.
MIN_LENGTH_IN_MARGIN = 200  # Points. In a header or footer, a smaller one is a logo.

_FAULTS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)

Shares = tuple[float, float, float, float]  # Of a picture's width and height: left, top, right, bottom.


@dataclass(frozen=True)
class Picture:
    data: bytes = b""
    address: str = ""  # Of one that is linked to, and not held.
    description: str = ""
    crop: Shares = (0, 0, 0, 0)  # What is cut off each side.
    length: float = 0  # Its longer side on the page, in points, if known.


class PictureReader:
    def __init__(self, omissions: Omissions) -> None:
        self._omissions, self._context = omissions, omissions.context
        self._shown: dict[tuple[bytes, Shares, tuple[Shares, ...]], list[Block]] = {}
        self._texts: dict[bytes, list[Block]] = {}
        self._recognised = 0

    def blocks(self, picture: Picture, is_alone: bool = False, bars: Sequence[Shares] = ()) -> list[Block]:
        """Return the picture, and its text where it first appears or is all that a page shows.

        `bars` are the parts that black shapes cover.
        """
        if picture.address:
            return [Block(Kind.PICTURE, label=picture.description, target=picture.address)]
        if not picture.data:
            self._omissions.note_unread(Unread.PICTURE)
            return []
        key, text = (hashlib.sha256(picture.data).digest(), picture.crop, tuple(bars)), []
        if key not in self._shown or is_alone:
            self._context.report(self._context.share)
            self._context.unpack(len(picture.data) * (any(picture.crop) or bool(bars)))  # Each is another copy.
            whole = cropped(picture.data, *picture.crop)
            data = _blacked_out(whole, bars) if bars else whole
            if key not in self._shown:
                self._shown[key] = picture_blocks(data, self._context)
            if (is_alone or not 0 < picture.length < MIN_LENGTH_ON_PAGE) and may_hold_text(data):
                text = self._recognise(data, is_alone)
                if bars and _letters(self._recognise(whole, is_alone)) > _letters(text):
                    self._omissions.note_covered()
        description = "" if bars else picture.description  # It may say what they cover.
        return [replace(block, label=description) for block in self._shown[key]] + text

    def blocks_in_text(self, picture: Picture, is_scan: bool) -> list[Block]:
        """Return the blocks of a text document's picture. `is_scan` says that the file is there for its pictures."""
        is_alone = is_scan and not 0 < picture.length < MIN_LENGTH_ON_PAGE
        blocks = self.blocks(picture, is_alone)
        if is_alone and picture.data and not any(block.plain_text for block in blocks):
            message = gettext("No text was found in picture {number}.")
            self._omissions.warnings.append(message.format(number=len(self._shown)))
        return blocks

    def warnings(self) -> list[str]:
        message = gettext("Text was looked for in only the first {limit:,} of {count:,} pictures.")
        is_over = self._recognised > MAX_RECOGNISED
        return [message.format(limit=MAX_RECOGNISED, count=self._recognised)] if is_over else []

    def _recognise(self, data: bytes, is_alone: bool) -> list[Block]:
        checksum = hashlib.sha256(data).digest()
        if checksum not in self._texts:
            self._recognised += not is_alone
            if self._recognised > MAX_RECOGNISED and not is_alone:
                return []
            self._texts[checksum] = text_in_picture(data, self._context)
        return [
            # Large letters in a screenshot open no section of the document.
            replace(block, kind=Kind.PARAGRAPH, level=0)
            if block.kind == Kind.HEADING and not is_alone
            else replace(block)
            for block in self._texts[checksum]
        ]


def may_hold_text(data: bytes, min_length: int = MIN_LENGTH) -> bool:
    try:
        with Image.open(io.BytesIO(data), formats=RASTER_FORMATS) as image:
            return max(image.size) >= min_length and min(image.size) >= MIN_BREADTH
    except _FAULTS:
        return False


def _blacked_out(data: bytes, bars: Sequence[Shares]) -> bytes:
    """Return the picture with the bars painted on it, or nothing if that cannot be done."""
    output = io.BytesIO()
    try:
        with Image.open(io.BytesIO(data), formats=RASTER_FORMATS) as source:
            image = source.convert("RGBA")
        width, height = image.size
        for left, top, right, bottom in bars:
            ImageDraw.Draw(image).rectangle((left * width, top * height, right * width, bottom * height), "black")
        image.save(output, "PNG", compress_level=1)
    except _FAULTS:
        return b""
    return output.getvalue()


def _letters(blocks: Sequence[Block]) -> int:
    return sum(character.isalnum() for block in blocks for character in block.plain_text)
