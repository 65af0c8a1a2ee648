"""Takes each picture out of a Word file once, for the viewer and for its text."""

from dataclasses import replace

from knowledge.parsing.office import pictures
from knowledge.parsing.office.omissions import Omissions
from knowledge.parsing.word.content import Picture
from knowledge.parsing.word.package import Part
from knowledge.text.blocks import Block, Kind


class PackagePictures:
    def __init__(self, omissions: Omissions, is_scan: bool) -> None:
        """`is_scan` says that the file is there for its pictures."""
        self.reader, self._is_scan = pictures.PictureReader(omissions), is_scan
        self._shown: dict[tuple[Part, pictures.Shares], list[Block]] = {}

    def blocks(self, picture: Picture, is_in_margin: bool = False) -> list[Block]:
        """Return the picture, followed by its text where it first appears."""
        key, text = (picture.part, picture.crop), []
        if key not in self._shown:
            held = pictures.Picture(picture.part.data, crop=picture.crop, length=picture.length)
            blocks = self.reader.blocks_in_text(held, self._is_scan and not is_in_margin)
            self._shown[key] = [block for block in blocks if block.kind == Kind.PICTURE]
            text = [block for block in blocks if block.kind != Kind.PICTURE]
        shown = [replace(block, label=picture.description) for block in self._shown[key]]
        return [replace(block, page=picture.page) for block in (*shown, *text)]
