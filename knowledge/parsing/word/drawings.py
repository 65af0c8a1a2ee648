"""Finds what a drawing shows: pictures, text boxes, WordArt, charts, SmartArt and embedded objects."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from lxml import etree

from knowledge.parsing.charts import chart_blocks
from knowledge.parsing.colours import Colour
from knowledge.parsing.elements import A, R, name_of
from knowledge.parsing.office.omissions import Hidden, Unread
from knowledge.parsing.word import shapes
from knowledge.parsing.word.content import Picture
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.package import VML, W
from knowledge.text.blocks import Block, Kind

_SHOWN = (f"{A}blip", f"{VML}imagedata", f"{VML}textpath", "{*}chart", "{*}relIds", f"{A}t", f"{W}t")
_SHARE = re.compile(r"(-?\d{0,9}\.?\d{1,9})([%f]?)")


class TextBox(NamedTuple):
    element: Any
    background: Colour | None
    is_watermark: bool


@dataclass
class DrawingReader:
    document: Document
    surroundings: Surroundings
    description: str = ""
    length: float = 0
    is_watermark: bool = False

    def read(self, parent: Any, background: Colour | None) -> Iterator[Picture | Block | TextBox]:
        for element in parent:
            match name_of(element):
                case "txbxContent":
                    yield TextBox(element, background, self.is_watermark)
                case "blip":
                    crop = {} if (stated := parent.find(f"{A}srcRect")) is None else stated.attrib
                    link = element.get(f"{R}embed") or element.get(f"{R}link", "")
                    yield from self._picture(link, [_share(crop.get(side, ""), 100_000) for side in "ltrb"])
                case "imagedata":
                    sides = (element.get(f"crop{side}", "") for side in ("left", "top", "right", "bottom"))
                    yield from self._picture(element.get(f"{R}id", ""), [_share(side, 1) for side in sides])
                case "textpath" if self.is_watermark:
                    self.document.watermarks[element.get("string", "")] = None
                case "textpath":
                    yield Block(Kind.PARAGRAPH, element.get("string", ""), page=self.document.page)
                case "chart":
                    yield from self._read_part(element.get(f"{R}id", ""), is_chart=True)
                case "relIds":
                    yield from self._read_part(element.get(f"{R}dm", ""), is_chart=False)
                case "OLEObject" | "objectEmbed" | "objectLink" | "control":
                    self.document.omissions.note_unread(Unread.OBJECT)
                case "t" if element.tag == f"{A}t":
                    yield Block(Kind.PARAGRAPH, element.text or "", page=self.document.page)
                case "shapetype":
                    pass
                case _ if len(element) or element.tag in shapes.VML_SHAPES:
                    yield from self._read_shape(element, background)

    def _read_shape(self, shape: Any, background: Colour | None) -> Iterator[Picture | Block | TextBox]:
        if shapes.is_hidden(shape) and self.document.omissions.leaves_out(Hidden.SHAPE, has_content(shape)):
            return
        is_vml = shape.tag in shapes.VML_SHAPES
        if name_of(shape) in ("inline", "anchor") or (is_vml and name_of(shape.getparent()) != "group"):
            names = {} if (stated := shape.find("{*}docPr")) is None else stated.attrib
            self.description = names.get("descr") or names.get("title") or shape.get("alt", "")
            self.length = max(shapes.size_of(shape))
            is_named_so = "watermark" in f"{names.get('name')} {shape.get('id')}".lower()
            self.is_watermark = is_named_so or (self.surroundings.is_margin and shapes.is_word_art(shape))
        if name_of(shape) in ("wgp", "wpc", "group"):
            background = None  # Its members may lie on one another.
        elif is_vml or name_of(shape) == "wsp":
            background = shapes.fill_of(shape, background, self.document.theme)
        yield from self.read(shape, background)

    def _picture(self, link: str, crop: list[float]) -> Iterator[Picture | Block]:
        part, page = self.surroundings.part, self.document.page
        if stored := part.related(link):
            left, top, right, bottom = crop
            yield Picture(stored, (left, top, right, bottom), self.description, self.length, page)
        elif link in part.relationships and part.relationships[link].is_external:
            yield Block(Kind.PICTURE, label=self.description, target=part.address(link), page=page)
        elif link:
            self.document.omissions.note_unread(Unread.PICTURE)

    def _read_part(self, link: str, is_chart: bool) -> list[Block]:
        part = self.surroundings.part.related(link)
        if part in self.document.seen:
            return []
        blocks = []
        if part:
            self.document.seen.add(part)
            with suppress(etree.XMLSyntaxError, TypeError, ValueError):
                blocks = chart_blocks(part.xml) if is_chart else _diagram_blocks(part.root)
        if not (any(block.cells for block in blocks) if is_chart else blocks):
            self.document.omissions.note_unread(Unread.CHART)
        for block in blocks:
            block.page = self.document.page
        return blocks


def has_content(drawing: Any) -> bool:
    return any(name_of(each) != "t" or (each.text or "").strip() for each in drawing.iter(*_SHOWN))


def _diagram_blocks(data: Any) -> list[Block]:
    texts = ("".join(text.text or "" for text in paragraph.iter(f"{A}t")) for paragraph in data.iter(f"{A}p"))
    return [Block(Kind.ITEM, f"- {text}") for text in texts if text.strip()]


def _share(text: str, whole: int) -> float:
    """Return a share written as "25%", as VML's "16384f", or as a bare number out of `whole`."""
    match = _SHARE.fullmatch(text)
    return float(match[1]) / {"%": 100, "f": 65536, "": whole}[match[2]] if match else 0
