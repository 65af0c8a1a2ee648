"""Keeps the pictures of a Word file for the viewer, and reads the text in them."""

import hashlib
import io
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext
from PIL import Image

from knowledge.parsing.dispatch import text_in_picture
from knowledge.parsing.embedded_pictures import cropped, picture_blocks
from knowledge.parsing.reading import MAX_PAGES, Context
from knowledge.parsing.word.content import Picture
from knowledge.parsing.word.package import Part
from knowledge.text.blocks import Block, Kind

MAX_RECOGNISED = 100  # In a file that also has text.
MIN_LENGTH, MIN_BREADTH = 100, 16  # Pixels. A smaller picture has no room for a few words.
MIN_LENGTH_ON_PAGE = 60  # Points. A smaller one is an icon, however many pixels it has.


@dataclass
class PictureReader:
    context: Context
    is_scan: bool  # The file is there for its pictures.
    _shown: dict[tuple[Part, tuple[float, ...], bool], list[Block]] = field(default_factory=dict)
    _recognised: set[bytes] = field(default_factory=set)
    _blank: list[int] = field(default_factory=list)

    def blocks(self, picture: Picture) -> list[Block]:
        """Return the picture, followed by its text where it first appears."""
        is_icon = 0 < max(picture.size) < MIN_LENGTH_ON_PAGE
        key, text = (picture.part, picture.crop, is_icon), []
        if key not in self._shown:
            self.context.report(0)
            whole = picture.part.data
            self.context.unpack(len(whole) * any(picture.crop))  # Each crop is another copy.
            data = cropped(whole, *picture.crop)
            self._shown[key] = picture_blocks(data, self.context)
            text = [] if is_icon or not _has_room_for_text(data) else self._recognise(data)
        shown = [replace(block, label=picture.description) for block in self._shown[key]]
        return [replace(block, page=picture.page) for block in (*shown, *text)]

    def warnings(self) -> list[str]:
        warnings = [gettext("No text was found in picture {number}.").format(number=number) for number in self._blank]
        if len(self._recognised) > self._limit:
            message = gettext("Text was looked for in only the first {limit:,} of {count:,} pictures.")
            warnings.append(message.format(limit=self._limit, count=len(self._recognised)))
        return warnings

    @property
    def _limit(self) -> int:
        return MAX_PAGES if self.is_scan else MAX_RECOGNISED

    def _recognise(self, data: bytes) -> list[Block]:
        checksum = hashlib.sha256(data).digest()
        if checksum in self._recognised:
            return []
        self._recognised.add(checksum)
        if len(self._recognised) > self._limit:
            return []
        blocks = text_in_picture(data, self.context)
        if not self.is_scan:  # Large letters in a screenshot open no section of the document.
            return [
                replace(each, kind=Kind.PARAGRAPH, level=0) if each.kind == Kind.HEADING else each for each in blocks
            ]
        if not blocks:
            self._blank.append(len(self._shown))
        return blocks


def _has_room_for_text(data: bytes) -> bool:
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")) as image:
            return max(image.size) >= MIN_LENGTH and min(image.size) >= MIN_BREADTH
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
