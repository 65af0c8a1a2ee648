"""Reads the pictures of an RTF file, and the properties of its shapes."""

from contextlib import suppress

from knowledge.parsing.colours import UNKNOWN, WHITE, Fill
from knowledge.parsing.elements import TWIPS_PER_POINT
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.pictures import Picture
from knowledge.parsing.office.shapes import MIN_BACKDROP_WIDTH
from knowledge.parsing.rtf.groups import Group

OPAQUE = 65536
_RECTANGLES, _LINES = (1, 2, 202), (20, 32)
_NO_WRAP = 3
_MARGIN, _COLUMN, _CHARACTER, _PARAGRAPH = 0, 2, 3, 2  # What a position is measured from.


class Drawing:
    """A shape, or a group of them."""

    def __init__(self, shape: Group) -> None:
        self.instructions = next((each for each in shape.groups if each.name == "shpinst"), shape)
        self._words = shape.words | self.instructions.words
        self.properties = _properties(self.instructions)
        self._is_group = shape.name == "shpgrp"

    def text(self, name: str) -> str:
        return self.properties[name].text.strip() if name in self.properties else ""

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name)
        return int(text) if text.isdecimal() and len(text) < 12 else default

    @property
    def area(self) -> Area:
        return Area(
            *(self._words.get(f"shp{side}", 0) / TWIPS_PER_POINT for side in ("left", "top", "right", "bottom"))
        )

    @property
    def fill(self) -> Fill:
        if self._is_group or "pib" in self.properties:
            return UNKNOWN
        if not self.number("fFilled", 1) or self.number("shapeType") in _LINES or self.text("gtextUNICODE"):
            return None
        colour = self.number("fillColor", 0xFFFFFF)
        if self.number("fillType") or self.number("fillOpacity", OPAQUE) < OPAQUE or colour > 0xFFFFFF:
            return UNKNOWN
        return colour & 0xFF, colour >> 8 & 0xFF, colour >> 16

    @property
    def is_rectangle(self) -> bool:
        return self.number("shapeType", 1) in _RECTANGLES and not self.text("rotation").strip("0")

    @property
    def is_behind_text(self) -> bool:
        return bool(self.number("fBehindDocument") or self._words.get("shpfblwtxt") or self._words.get("shpfhdr"))

    @property
    def is_over_text(self) -> bool:
        return self._words.get("shpwr", _NO_WRAP) == _NO_WRAP and not self.is_behind_text

    def is_placed_from_paragraph(self, opens_it: bool) -> bool:
        across = (_MARGIN, _COLUMN, _CHARACTER) if opens_it else (_MARGIN, _COLUMN)
        if self._words.keys() & {"shpbxpage", "shpbypage", "shpbymargin"}:
            return False
        return self.number("posrelh", _COLUMN) in across and self.number("posrelv", _PARAGRAPH) == _PARAGRAPH


def backgrounds(document: Group) -> tuple[Fill, Fill]:
    """Return what lies behind the body and behind text boxes. Where a shape may lie there, it is not known."""
    page: Fill = WHITE
    floating = []
    for group in document.find_all("background", "shp", "shpgrp"):
        if group.name == "background":
            page = Drawing(group.find("shp")).fill or WHITE
        elif (drawing := Drawing(group)).fill:
            floating.append(drawing)
    has_backdrop = any(each.is_behind_text and each.area.width >= MIN_BACKDROP_WIDTH for each in floating)
    return UNKNOWN if has_backdrop else page, UNKNOWN if floating else page


def picture_of(group: Group, description: str = "") -> Picture:
    words, properties = group.words, _properties(group.find("picprop"))
    data = b"".join(item for item in group.items if isinstance(item, bytes))
    with suppress(ValueError):
        data = data or bytes.fromhex("".join(group.own_text.split()))
    if "wzDescription" in properties:
        description = properties["wzDescription"].text
    width, height = words.get("picwgoal", 0), words.get("pichgoal", 0)
    left, top, right, bottom = (
        words.get(f"piccrop{side}", 0) / whole if whole > 0 else 0
        for side, whole in zip("ltrb", (width, height) * 2, strict=True)
    )
    length = max(width * words.get("picscalex", 100), height * words.get("picscaley", 100)) / 100 / TWIPS_PER_POINT
    return Picture(data, description=description, crop=(left, top, right, bottom), length=length)


def _properties(holder: Group) -> dict[str, Group]:
    return {each.find("sn").text.strip(): each.find("sv") for each in holder.groups if each.name == "sp"}
