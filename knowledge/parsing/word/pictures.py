"""Takes each picture out of a Word file once, for the viewer and for its text."""

from dataclasses import replace

from django.utils.translation import gettext

from knowledge.parsing.office import pictures
from knowledge.parsing.office.omissions import Omissions
from knowledge.parsing.word.content import Picture
from knowledge.parsing.word.package import Part
from knowledge.text.blocks import Block, Kind


class PackagePictures:
    def __init__(self, omissions: Omissions, is_scan: bool) -> None:
        """`is_scan` says that the file is there for its pictures."""
        self.reader, self._omissions, self._is_scan = pictures.PictureReader(omissions), omissions, is_scan
        self._shown: dict[tuple[Part, pictures.Shares], list[Block]] = {}

    def blocks(self, picture: Picture) -> list[Block]:
        """Return the picture, followed by its text where it first appears."""
        key, text = (picture.part, picture.crop), []
        if key not in self._shown:
            data = picture.part.data
            self._omissions.context.unpack(len(data) * any(picture.crop))  # Each crop is another copy.
            is_alone = self._is_scan and not 0 < picture.length < pictures.MIN_LENGTH_ON_PAGE
            blocks = self.reader.blocks(pictures.Picture(data, crop=picture.crop, length=picture.length), is_alone)
            self._shown[key] = [block for block in blocks if block.kind == Kind.PICTURE]
            text = [block for block in blocks if block.kind != Kind.PICTURE]
            if is_alone and not text:
                message = gettext("No text was found in picture {number}.")
                self._omissions.warnings.append(message.format(number=len(self._shown)))
        shown = [replace(block, label=picture.description) for block in self._shown[key]]
        return [replace(block, page=picture.page) for block in (*shown, *text)]
