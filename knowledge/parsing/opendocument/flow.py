"""Reads a flow of paragraphs, lists, sections and tables: the body, a cell, a note or the text of a shape."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from knowledge.parsing.elements import attributes, name_of, points
from knowledge.parsing.inline import has_words
from knowledge.parsing.office.omissions import Hidden
from knowledge.parsing.office.paragraphs import heading_rank
from knowledge.parsing.office.tables import Cell, table
from knowledge.parsing.office.text import Paragraph
from knowledge.parsing.office.writer import Writer
from knowledge.parsing.opendocument.lists import Numbering
from knowledge.parsing.opendocument.package import Package, integer, share
from knowledge.parsing.opendocument.runs import UNSHOWN, RunReader
from knowledge.parsing.opendocument.scope import Scope
from knowledge.parsing.opendocument.shapes import SHAPES
from knowledge.parsing.opendocument.styles import Style, Styles
from knowledge.parsing.opendocument.tables import grid_of
from knowledge.text.blocks import Block

MAX_LEVEL = 10  # Of lists and headings.
_ALIGNMENTS = {"center": 0.5, "end": 1.0, "right": 1.0}


class FlowReader:
    def __init__(self, package: Package, styles: Styles, writer: Writer) -> None:
        self.package, self.styles, self.writer = package, styles, writer
        self.is_scan = False  # The document is there for its pictures.
        self._numbering = Numbering()
        self._settings = cache(_settings)
        self._switched_off = {
            next(switch.iterancestors("{*}p", "{*}h"), None)
            for root in (package.content, package.styles)
            for switch in root.iter("{*}hidden-paragraph")
            if attributes(switch).get("is-hidden") == "true"
        }

    def blocks(self, parent: Any, scope: Scope) -> list[Block]:
        blocks: list[Block] = []
        for each in self.paragraphs(parent, scope):
            blocks += self.writer.blocks(each, scope.background)
        return blocks

    def paragraphs(self, parent: Any, scope: Scope, item: Any = None) -> Iterator[Paragraph]:
        """Yield the paragraphs in an element. `item` is the list item whose marker the first of them takes."""
        for element in parent:
            name = name_of(element)
            if name in ("p", "h"):
                if paragraph := self._paragraph(element, scope, item):
                    yield paragraph
                item = None
            elif name in ("list", "numbered-paragraph"):
                item = None
                yield from self._list(element, scope)
            elif name == "table":
                yield Paragraph(attached=self._table(element, scope))
            elif name in SHAPES or name in ("g", "a"):
                holder = Paragraph()  # For a shape that is anchored to the page.
                RunReader(self, scope, holder).add(element, scope.format)
                yield holder
            elif name == "section":
                yield from self._section(element, scope)
            elif name not in UNSHOWN and not name.endswith("-source"):
                yield from self.paragraphs(element, scope)

    def leaves_out(self, element: Any) -> bool:
        has_content = any(map(has_words, element.itertext())) or element.find(".//{*}image") is not None
        return self.writer.omissions.leaves_out(Hidden.SECTION, has_content)

    def _paragraph(self, element: Any, scope: Scope, item: Any) -> Paragraph | None:
        if element in self._switched_off and self.leaves_out(element):
            return None
        stated = attributes(element)
        style = self.styles.get("paragraph", stated.get("style-name") or "\0")
        text_format = self.styles.format(scope.format, style)
        paragraph = Paragraph(level=scope.depth, **self._settings(style))
        shaded = text_format._replace(shading=style.fill) if style.fill else text_format
        RunReader(self, scope, paragraph).read(element, shaded)
        is_heading = name_of(element) == "h" and style.name != "Subtitle"
        if is_heading and paragraph.heading != 0:
            paragraph.heading = min(max(integer(stated.get("outline-level")), 1), MAX_LEVEL)
        if item is not None:
            self._number_item(paragraph, item, style, scope)
        elif is_heading and not scope.depth and style.other.get("list-style-name") != "":
            self._number_heading(paragraph, stated)
        return paragraph

    def _number_item(self, paragraph: Paragraph, item: Any, style: Style, scope: Scope) -> None:
        list_style = scope.list_style
        if list_style is None:
            list_style = self.styles.list_style(style.other.get("list-style-name", ""))
        is_on_slide = self.writer.omissions.page is not None  # There, an empty line takes no number.
        if scope.counts is not None and (paragraph.runs or not is_on_slide):
            start = attributes(item).get("start-value")
            paragraph.marker = self._numbering.marker(list_style, scope.depth, scope.counts, start)
        paragraph.level = scope.depth - 1
        paragraph.indent += _list_indent(list_style, scope.depth) if is_on_slide else 0

    def _number_heading(self, heading: Paragraph, stated: dict[str, str]) -> None:
        if heading.heading and self.styles.outline is not None and stated.get("is-list-header") != "true":
            start = stated.get("start-value", "1") if stated.get("restart-numbering") == "true" else None
            heading.marker = self._numbering.marker(
                self.styles.outline, heading.heading, self._numbering.headings, start
            )

    def _list(self, element: Any, scope: Scope) -> Iterator[Paragraph]:
        stated = attributes(element)
        style = self.styles.list_style(stated.get("style-name", ""))
        if style is None and stated.get("style-name") == "Outline":
            style = self.styles.outline
        style = scope.list_style if style is None else style
        counts = scope.counts
        if counts is None:
            is_outline = style is not None and style is self.styles.outline
            counts = self._numbering.headings if is_outline else self._numbering.counts_for(stated, style)
        depth = min(max(integer(stated.get("level"), scope.depth + 1), 1), MAX_LEVEL)
        inner = scope._replace(depth=depth, list_style=style, counts=counts)
        for item in element if name_of(element) == "list" else [element]:
            yield from self.paragraphs(item, inner, None if name_of(item) == "list-header" else item)

    def _section(self, element: Any, scope: Scope) -> Iterator[Paragraph]:
        stated = attributes(element)
        is_condition_met = stated.get("display") == "condition" and stated.get("is-hidden") == "true"
        if (stated.get("display") == "none" or is_condition_met) and self.leaves_out(element):
            return
        shading = self.styles.of(element, "section").fill or scope.format.shading
        yield from self.paragraphs(element, scope._replace(format=scope.format._replace(shading=shading)))

    def _table(self, element: Any, scope: Scope) -> list[Block]:
        style = self.styles.of(element, "table")
        if style.other.get("display") == "false" and self.leaves_out(element):
            return []
        behind = style.fill or scope.format.shading or scope.background
        grid = grid_of(element, self.styles, self.writer.context, self.leaves_out)
        cells = {
            slot: Cell(self.blocks(slot.element, scope.apart(slot.fill or behind)), slot.column_span)
            for slot in dict.fromkeys(slot for row in grid.rows for slot in row)
        }
        # Repeats multiply where tables are nested.
        self.writer.context.unpack(sum(cells[slot].inline.length for row in grid.rows for slot in row))
        return table([[cells[slot] for slot in row] for row in grid.rows], grid.header_rows)


def _settings(style: Style) -> dict[str, Any]:
    """Return the fields that a paragraph takes from its style."""
    return {
        "style_name": style.name,
        "heading": heading_rank(style.name),
        "alignment": _ALIGNMENTS.get(style.other.get("text-align", ""), 0),
        "indent": points(style.other.get("margin-left")),
        "space_before": points(style.other.get("margin-top")),
        "line_spacing": share(style.other.get("line-height")),
    }


def _list_indent(style: Any, depth: int) -> float:
    level = None if style is None or depth > len(style) else style[depth - 1].find("{*}list-level-properties")
    stated = {} if level is None else attributes(level)
    return points(stated.get("space-before")) + points(stated.get("min-label-width"))
