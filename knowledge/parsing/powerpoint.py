"""Reads PPTX with python-pptx, since unstructured drops charts and diagrams."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pptx
from django.utils.translation import gettext
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from knowledge.parsing.charts import chart_blocks
from knowledge.parsing.dispatch import text_in_picture
from knowledge.parsing.reading import Context, Reading, check_page_count, page_list
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind

_RUNNING = {PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE}
_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE}
_BULLETED = {PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT}
SAME_ROW = 180_000  # EMU: half a centimetre.


def read(path: Path, context: Context) -> Reading:
    with path.open("rb") as file:
        slides = pptx.Presentation(file).slides
    check_page_count(len(slides))
    reading = Reading([])
    unread, hidden = [], []
    for number, slide in enumerate(slides, 1):
        context.report((number - 1) / len(slides))
        shapes = list(_in_reading_order(slide.shapes))
        blocks = [block for shape in shapes for block in _blocks(shape) if block.cells or block.text.strip()]
        pictures = [shape for shape in shapes if isinstance(shape, Picture) and shape.element.blip_rId]
        if pictures and all(block.kind == Kind.HEADING for block in blocks):
            largest = max(pictures, key=lambda shape: (shape.width or 0) * (shape.height or 0))
            blocks += text_in_picture(largest.image.blob, context)
            unread += [] if blocks else [number]
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            blocks.append(Block(Kind.PARAGRAPH, f"Speaker notes: {notes.text}"))
        if blocks and blocks[0].kind != Kind.HEADING:  # Or it would pass for part of the slide before.
            blocks.insert(0, Block(Kind.HEADING, f"Slide {number}", level=2))
        for block in blocks:
            block.page = number
        reading.blocks += blocks
        hidden += [number] if slide.element.get("show") in {"0", "false"} else []
    if unread:
        reading.warnings.append(
            gettext("No text was found in the pictures on {slides}.").format(slides=page_list(unread, "slide"))
        )
    if hidden:
        reading.warnings.append(
            gettext("What is hidden in the show was read too: {slides}.").format(slides=page_list(hidden, "slide"))
        )
    return reading


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda s: (_role(s) not in _TITLES, (s.top or 0) // SAME_ROW, s.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _in_reading_order(shape.shapes)
        elif _role(shape) not in _RUNNING:
            yield shape


def _role(shape: Any) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _blocks(shape: Any) -> Iterator[Block]:
    if shape.has_text_frame and _role(shape) in _TITLES:
        yield Block(Kind.HEADING, shape.text_frame.text, level=1 if _role(shape) == PP_PLACEHOLDER.CENTER_TITLE else 2)
    elif shape.has_text_frame:
        yield from _paragraphs(shape)
    elif getattr(shape, "has_table", False):
        yield from table_blocks(_table_rows(shape.table))
    elif getattr(shape, "has_chart", False):
        yield from chart_blocks(shape.chart.part.blob)
    for link in shape.element.xpath(".//*[local-name()='relIds']/@r:dm"):  # SmartArt keeps its text in another part.
        for paragraph in parse_xml(shape.part.related_part(link).blob).iter(qn("a:p")):
            if paragraph.text.strip():
                yield Block(Kind.ITEM, f"- {paragraph.text}")


def _paragraphs(shape: Any) -> Iterator[Block]:
    paragraphs = [paragraph for paragraph in shape.text_frame.paragraphs if paragraph.text.strip()]
    counters: dict[int, int] = {}
    for paragraph in paragraphs:
        level, markup = paragraph.level, paragraph._p
        counters = {depth: count for depth, count in counters.items() if depth <= level}
        if numbering := markup.xpath("a:pPr/a:buAutoNum"):
            counters[level] = counters.get(level, int(numbering[0].get("startAt", 1)) - 1) + 1
            yield Block(Kind.ITEM, f"{counters[level]}. {paragraph.text}", level)
            continue
        counters.pop(level, None)
        inherits_bullet = _role(shape) in _BULLETED and len(paragraphs) > 1 and not markup.xpath("a:pPr/a:buNone")
        if inherits_bullet or markup.xpath("a:pPr/a:buChar"):
            yield Block(Kind.ITEM, f"- {paragraph.text}", level)
        else:
            yield Block(Kind.PARAGRAPH, paragraph.text)


def _table_rows(table: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    for row in table.rows:
        above = rows[-1] if rows else []
        cells = enumerate(row.cells)
        rows.append([above[index] if cell._tc.vMerge and index < len(above) else cell.text for index, cell in cells])
    return rows
