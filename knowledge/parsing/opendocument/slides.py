"""Gathers the shapes of a presentation's slides, or of a drawing's pages."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from knowledge.parsing.colours import UNKNOWN, WHITE
from knowledge.parsing.elements import attributes, name_of, points
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.shapes import Role, Shape, Slide, TextFrame
from knowledge.parsing.office.text import Format, Paragraph, Run
from knowledge.parsing.opendocument.flow import FlowReader
from knowledge.parsing.opendocument.scope import Scope
from knowledge.parsing.opendocument.shapes import SHAPES, shape_of
from knowledge.parsing.opendocument.styles import Style
from knowledge.parsing.opendocument.tables import grid_of

_ROLES = {"title": Role.TITLE, "footer": Role.FOOTER, "header": Role.FOOTER}
_ANCHORS = {"middle": 0.5, "bottom": 1.0}
_PLAIN = Format(size=18)


class SlideReader:
    def __init__(self, content: FlowReader, masters: FlowReader) -> None:
        self._content, self._masters = content, masters
        self._master_shapes: dict[Any, list[Shape]] = {}
        self._footers = {
            attributes(each).get("name"): each.text or ""
            for each in content.package.content.iterfind("*/*/{*}footer-decl")
        }
        layers = map(attributes, content.package.styles.iterfind("*/{*}layer-set/{*}layer"))
        self._hidden_layers = {layer.get("name") for layer in layers if layer.get("display") == "none"}
        self._animated: set[str | None] = set()
        self._title_rank = 2

    def slide(self, page: Any) -> Slide:
        stated, style = attributes(page), self._content.styles.of(page, "drawing-page")
        effects = (each for child in page if name_of(child) in ("par", "seq", "animations") for each in child.iter())
        self._animated = {each.get("targetElement") or each.get("shape-id") for each in map(attributes, effects)} - {
            None
        }
        self._title_rank = 1 if any(attributes(each).get("class") == "subtitle" for each in page) else 2
        slide = Slide(list(self._shapes(page, self._content)), name=stated.get("name", ""))
        slide.is_hidden, slide.background = style.other.get("visibility") == "hidden", style.fill or WHITE
        if (master := self._masters.styles.masters.get(stated.get("master-page-name", ""))) is not None:
            self._add_master(slide, master, style)
        if style.other.get("display-footer") != "false" and (
            footer := self._footers.get(stated.get("use-footer-name"))
        ):
            slide.shapes.append(Shape(role=Role.FOOTER, text=TextFrame([Paragraph([Run(footer)])])))
        notes = (shape for each in page.iterfind("{*}notes") for shape in self._shapes(each, self._content))
        slide.notes = [paragraph for shape in notes if shape.role == Role.OTHER for paragraph in shape.text.paragraphs]
        return slide

    def _add_master(self, slide: Slide, master: Any, style: Style) -> None:
        styles = self._masters.styles
        layout = styles.layout_of(master).other
        if (width := points(layout.get("page-width"))) and (height := points(layout.get("page-height"))):
            slide.area = Area(0, 0, width, height)
        if not style.fill and style.other.get("background-visible") != "false":
            slide.background = styles.of(master, "drawing-page").fill or WHITE
        if style.other.get("background-objects-visible") != "false":
            if master not in self._master_shapes:
                self._master_shapes[master] = list(self._shapes(master, self._masters))
            slide.master_shapes = self._master_shapes[master]

    def _shapes(self, parent: Any, flow: FlowReader) -> Iterator[Shape]:
        for element in parent:
            name, stated = name_of(element), attributes(element)
            if name in ("g", "a"):
                members = list(self._shapes(element, flow))
                areas = [member.area for member in members if member.area]
                bounds = [Area.around(areas)] if areas else []
                for member in members:
                    member.groups = (*bounds, *member.groups)
            elif name in SHAPES and _is_content(stated, flow is self._masters):
                members = [self._shape(element, stated, flow)]
            else:
                continue
            for member in members:
                member.is_hidden |= stated.get("display") == "none" or stated.get("layer", "") in self._hidden_layers
                member.is_animated |= stated.get("id") in self._animated
            yield from members

    def _shape(self, element: Any, stated: dict[str, str], flow: FlowReader) -> Shape:
        styles, style = flow.styles, flow.styles.of_shape(element)
        shape = shape_of(element, style, flow.package)
        shape.role = _ROLES.get(stated.get("class", ""), Role.OTHER)
        base = styles.format(styles.format(_PLAIN, styles.get("graphic", "")), style)
        if (table := element.find("{*}table")) is not None:
            self._add_table(shape, table, flow)
            return shape
        holder = next(element.iterchildren("{*}text-box", "{*}image"), element)
        paragraphs = list(flow.paragraphs(holder, Scope(base, list_style=style.list_style)))
        written = [paragraph for paragraph in paragraphs if paragraph.has_words]
        if stated.get("class") == "outline" and len(written) == 1 and written[0].marker == "-":
            written[0].marker, written[0].level = "", 0  # A placeholder's one paragraph is no list.
        for paragraph in paragraphs if shape.role == Role.TITLE else ():
            paragraph.heading = self._title_rank
        shape.text = _frame(paragraphs, shape.area, style)
        shape.text.wraps = style.other.get("wrap-option") != "no-wrap"
        return shape

    def _add_table(self, shape: Shape, table: Any, flow: FlowReader) -> None:
        stated, grid = attributes(table), grid_of(table, flow.styles, flow.writer.context, flow.leaves_out)
        area = shape.area or Area(0, 0, 0, 0)
        lefts, tops = list(accumulate(grid.widths, initial=area.left)), list(accumulate(grid.heights, initial=area.top))
        shape.header_rows = grid.header_rows or int(stated.get("use-first-row-styles") == "true")
        frames = {}
        for y, row in enumerate(grid.rows):
            for x, slot in enumerate(row):
                if slot not in frames:
                    paragraphs = list(flow.paragraphs(slot.element, Scope(flow.styles.format(_PLAIN, slot.style))))
                    right, bottom = x + slot.column_span, y + slot.row_span
                    is_placed = shape.area and right < len(lefts) and bottom < len(tops)
                    frame = _frame(
                        paragraphs,
                        Area(lefts[x], tops[y], lefts[right], tops[bottom]) if is_placed else None,
                        slot.style,
                    )
                    frame.fill = slot.fill or (UNKNOWN if "template-name" in stated else None)
                    frames[slot], frame.column_span = frame, slot.column_span
            shape.rows.append([frames[slot] for slot in row])


def _is_content(stated: dict[str, str], is_on_master: bool) -> bool:
    """Return whether a shape is shown, and is no slide number or date. Placeholders show only while editing."""
    kind = stated.get("class")
    return (
        stated.get("placeholder") != "true" and kind not in ("page-number", "date-time") and not (kind and is_on_master)
    )


def _frame(paragraphs: list[Paragraph], area: Area | None, style: Style) -> TextFrame:
    anchor = _ANCHORS.get(style.other.get("textarea-vertical-align", ""), 0)
    side, top = (points(style.other.get(f"padding-{side}")) for side in ("left", "top"))
    return TextFrame(paragraphs, area, anchor=anchor, insets=(side, top))
