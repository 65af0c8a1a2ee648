"""Reads the shapes of a slide, a layout or a master."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from lxml import etree

from knowledge.parsing.charts import chart_blocks
from knowledge.parsing.colours import UNKNOWN, Fill
from knowledge.parsing.elements import A, R, name_of
from knowledge.parsing.office.omissions import Unread
from knowledge.parsing.office.pictures import Picture
from knowledge.parsing.office.shapes import Role, Shape, TextFrame
from knowledge.parsing.office.text import Paragraph
from knowledge.parsing.powerpoint.geometry import Group
from knowledge.parsing.powerpoint.markup import (
    ON,
    P,
    address,
    all_of,
    attribute,
    first,
    number,
    points,
    related,
    root_of,
)
from knowledge.parsing.powerpoint.tables import ANCHORS, add_table
from knowledge.parsing.powerpoint.text import TextReader
from knowledge.parsing.powerpoint.theme import WHOLE, Theme, stated_fill

_PLACEHOLDER = f"*/{P}nvPr/{P}ph"
_ON_MASTER = {"title": "title", "ctrTitle": "title", "ftr": "ftr", "hdr": "hdr", "dt": "dt", "sldNum": "sldNum"}
_ROLES = {"title": Role.TITLE, "ftr": Role.FOOTER, "hdr": Role.FOOTER}
_RECTANGLES = {"rect", "roundRect", "flowChartProcess", "flowChartAlternateProcess"}


@dataclass
class ShapeReader:
    part: Any
    pages: Sequence[Any]  # The one to read, then those that it inherits from.
    theme: Theme
    default_styles: list[Any]
    table_styles: Any
    link_of: Callable[[Any], str]

    def __post_init__(self) -> None:
        self._animated = {target.get("spid") for target in self.pages[0].iterfind(f"{P}timing//{P}spTgt")}

    def shapes(self, is_master: bool = False) -> list[Shape]:
        """Return the shapes from back to front. The placeholders of a master or a layout are not shown."""
        return [
            shape
            for tree in self.pages[0].iterfind(f"{P}cSld/{P}spTree")
            for shape in self._members(tree, Group(), is_master)
        ]

    def _members(self, parent: Any, group: Group, is_master: bool) -> Iterator[Shape]:
        for element in parent:
            name, names = name_of(element), element.findall(f"*/{P}cNvPr")
            own = replace(
                group,
                is_hidden=group.is_hidden or attribute(names, "hidden") in ON,
                is_animated=group.is_animated or attribute(names, "id") in self._animated,
            )
            if name == "AlternateContent" and len(element):
                yield from self._members(element[0], group, is_master)
            elif name == "grpSp":
                fill = stated_fill(element.findall(f"{P}grpSpPr"))
                own = own if fill is None or name_of(fill) == "grpFill" else replace(own, fill=self.theme.fill(fill))
                yield from self._members(element, own.within(element.find(f"{P}grpSpPr/{A}xfrm")), is_master)
            elif name == "contentPart":
                yield Shape(unread=Unread.INK, is_hidden=group.is_hidden)
            elif name in ("sp", "pic", "graphicFrame", "cxnSp"):
                placeholder = element.find(_PLACEHOLDER)
                if placeholder is None or not (is_master or placeholder.get("type") in ("dt", "sldNum")):
                    yield self._shape(element, placeholder, own)

    def _shape(self, element: Any, placeholder: Any, group: Group) -> Shape:
        chain = [element] if placeholder is None else [element, *self._inherited(placeholder)]
        kind = "" if placeholder is None else _ON_MASTER.get(placeholder.get("type"), "body")
        properties = all_of(chain, f"{P}spPr")
        transform = element.find(f"{P}xfrm")
        transform = first(properties, f"{A}xfrm") if transform is None else transform
        shape = Shape(group.place(transform), group.areas, _ROLES.get(kind, Role.OTHER))
        shape.is_hidden, shape.is_animated = group.is_hidden, group.is_animated
        shape.is_upright, shape.fill = group.is_upright(transform), self._fill(chain, properties, group)
        outline = attribute(all_of(properties, f"{A}prstGeom"), "prst", "rect")
        shape.is_rectangle = outline in _RECTANGLES and first(properties, f"{A}custGeom") is None
        if (picture := first([element, *element.findall(f"{P}spPr")], "{*}blipFill")) is not None:
            description = attribute(element.findall(f"*/{P}cNvPr"), "descr")
            shape.picture, shape.fill = picture_of(self.part, picture, description), UNKNOWN
        if any(
            name_of(each) in ("videoFile", "audioFile", "wavAudioFile") for each in element.iterfind(f"*/{P}nvPr/*")
        ):
            shape.unread, shape.picture = Unread.MEDIA, None
        if (body := element.find(f"{P}txBody")) is not None:
            self._add_text(shape, body, chain, kind)
            for paragraph in shape.text.paragraphs if shape.role == Role.TITLE else ():
                paragraph.heading = 1 if placeholder.get("type") == "ctrTitle" else 2
        if (graphic := element.find(f"{A}graphic/{A}graphicData")) is not None:
            self._add_graphic(shape, graphic)
        if placeholder is not None and not shape.has_words:  # An empty one shows only while editing.
            shape.is_rectangle = False
        return shape

    def _inherited(self, placeholder: Any) -> Iterator[Any]:
        """Yield the placeholders of the layout and the master that this one inherits from."""
        kind = _ON_MASTER.get(placeholder.get("type"), "body")
        for page in self.pages[1:]:
            offered = page.findall(f"{P}cSld/{P}spTree/*/{_PLACEHOLDER}")
            alike = [each for each in offered if _ON_MASTER.get(each.get("type"), "body") == kind]
            numbered = [each for each in alike if each.get("idx", "0") == placeholder.get("idx", "0")]
            for match in (numbered or alike)[:1]:
                yield match.getparent().getparent().getparent()

    def _fill(self, chain: list[Any], properties: list[Any], group: Group) -> Fill:
        if name_of(chain[0]) == "cxnSp":
            return None
        if chain[0].get("useBgFill") in ON:
            return UNKNOWN
        if (stated := stated_fill(properties)) is not None:
            return group.fill if name_of(stated) == "grpFill" else self.theme.fill(stated)
        reference = first(chain, f"{P}style/{A}fillRef")
        return None if reference is None else self.theme.referenced_fill(reference)

    def _add_text(self, shape: Shape, body: Any, chain: list[Any], kind: str) -> None:
        bodies = all_of(chain, f"{P}txBody")
        layout = all_of(bodies, f"{A}bodyPr")
        master_style = f"{P}txStyles/{P}{kind if kind in ('title', 'body') else 'other'}Style"
        master_styles = self.pages[-1].findall(master_style)
        defaults = master_styles + self.default_styles if kind else self.default_styles + master_styles
        font = first(chain, f"{P}style/{A}fontRef")
        colour = self.theme.colour(font) if font is not None and len(font) else None
        scale = number(attribute(all_of(layout[:1], f"{A}normAutofit"), "fontScale"), WHOLE) / WHOLE
        reader = TextReader(self.theme, self.link_of, all_of(bodies, f"{A}lstStyle"), defaults, colour, scale)
        shape.text = TextFrame(reader.paragraphs(body), shape.area, anchor=ANCHORS.get(attribute(layout, "anchor"), 0))
        shape.text.wraps = attribute(layout, "wrap") != "none"
        shape.text.insets = points(attribute(layout, "lIns"), 7.2), points(attribute(layout, "tIns"), 3.6)
        if attribute(layout, "vert", "horz") != "horz" or number(attribute(layout, "numCol"), 1) > 1:
            shape.is_upright = False

    def _add_graphic(self, shape: Shape, graphic: Any) -> None:
        kind, shape.fill = graphic.get("uri", "").rpartition("/")[2], UNKNOWN
        if (table := graphic.find(f"{A}tbl")) is not None:
            add_table(shape, table, self.theme, self.table_styles, self._cell_text)
        elif kind in ("chart", "chartex"):
            part = related(self.part, attribute(graphic, f"{R}id"))
            with suppress(etree.XMLSyntaxError, ValueError):
                shape.blocks = chart_blocks(part.blob) if part else []
            shape.unread = None if any(block.cells for block in shape.blocks) else Unread.CHART
        elif kind == "diagram" and (part := related(self.part, attribute(graphic, f"{R}dm"))):
            reader = TextReader(self.theme, lambda link: "", colour=UNKNOWN)
            bodies = root_of(part).iterfind("{*}ptLst/{*}pt/{*}t")
            shape.text = TextFrame([replace(each, marker="-") for body in bodies for each in reader.paragraphs(body)])
            shape.text.area, shape.is_upright = shape.area, False
        elif not kind.endswith("zoom"):  # A zoom only leads to other slides.
            shape.unread = Unread.OBJECT
            if (preview := graphic.find(f".//{P}pic/{P}blipFill")) is not None:
                shape.picture = picture_of(self.part, preview)

    def _cell_text(self, body: Any, colour: Fill) -> list[Paragraph]:
        defaults = self.default_styles + self.pages[-1].findall(f"{P}txStyles/{P}otherStyle")
        return TextReader(self.theme, self.link_of, (), defaults, colour).paragraphs(body)


def picture_of(part: Any, fill: Any, description: str = "") -> Picture | None:
    """Return the picture of a `blipFill`."""
    sources = [*fill.findall(f"{A}blip"), *fill.findall(".//{*}svgBlip")]
    identifier = attribute(sources, f"{R}embed") or attribute(sources, f"{R}link")
    if not identifier:
        return None
    stored = related(part, identifier)
    left, top, right, bottom = (number(attribute(fill.findall(f"{A}srcRect"), side)) / WHOLE for side in "ltrb")
    return Picture(stored.blob if stored else b"", address(part, identifier), description, (left, top, right, bottom))
