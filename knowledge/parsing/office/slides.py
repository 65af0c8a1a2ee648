"""Reads the slides of a presentation, or the pages of a drawing, from their shapes."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext

from knowledge.parsing.colours import UNKNOWN
from knowledge.parsing.inline import REDACTED, has_words, joined_blocks
from knowledge.parsing.office.areas import Area
from knowledge.parsing.office.omissions import Hidden
from knowledge.parsing.office.shapes import Role, Shape, Slide, TextFrame
from knowledge.parsing.office.stacking import MAX_FILLED_SHAPES, Stack
from knowledge.parsing.office.tables import Cell, table
from knowledge.parsing.office.writer import Writer
from knowledge.parsing.reading import Reading, check_page_count
from knowledge.text.blocks import Block, Kind, Mark, MarkKind

SAME_ROW = 14.17  # Points: half a centimetre.


def read_slides(slides: Iterator[Slide], count: int, writer: Writer) -> Reading:
    check_page_count(count)
    reader, blocks, openings = _SlideReader(writer), [], {}
    for number in range(1, count + 1):
        writer.context.report((number - 1) / count)
        writer.omissions.page = number
        slide = next(slides)
        if slide.is_hidden and writer.omissions.leaves_out(Hidden.PAGE, slide.has_content):
            continue
        shown = reader.blocks(slide, number)
        blocks += shown
        openings[f"#{slide.name}"] = next((block for block in shown if block.text), None)
    marks = [mark for block in blocks for mark in block.marks]
    marks += [mark for block in blocks for cell in block.cells for mark in cell.marks]
    for target in {mark.target for mark in marks if mark.kind == MarkKind.LINK}:
        if opening := openings.get(target):
            opening.marks = [Mark(MarkKind.ANCHOR, 0, 0, target[1:]), *opening.marks]
    if reader.wordless:
        message = gettext("No text was found in the pictures on {slides}.")
        writer.omissions.warnings.append(message.format(slides=writer.omissions.listed(reader.wordless)))
    return writer.finish(blocks)


class _SlideReader:
    def __init__(self, writer: Writer) -> None:
        self.wordless: list[int] = []
        self._writer, self._omissions = writer, writer.omissions
        self._running: set[str] = set()  # The text of footers and masters that has been read.

    def blocks(self, slide: Slide, number: int) -> list[Block]:
        stack = Stack(slide)
        if stack.is_too_deep:
            message = gettext(
                "Where a page has more than {limit:,} shapes, text that they cover is read like the rest."
            )
            self._omissions.warnings.append(message.format(limit=MAX_FILLED_SHAPES))
        shapes = [shape for shape in sorted(slide.shapes, key=_reading_order) if self._is_shown(shape, stack)]
        content = [shape for shape in shapes if shape.role != Role.FOOTER]
        pictures = [shape for shape in content if shape.picture]
        has_text = any(shape.has_words for shape in content if shape.role != Role.TITLE)
        main = None if has_text else max(pictures, key=_size, default=None)
        blocks = [block for shape in content for block in self._shape_blocks(shape, stack, shape is main)]
        if main and not any(block.plain_text for block in blocks):
            self.wordless.append(number)
        blocks += self._running_blocks(slide, [shape for shape in shapes if shape.role == Role.FOOTER], stack)
        blocks += self._notes(slide)
        first = next((block for block in blocks if block.plain_text), None)
        if first and not (first.kind == Kind.HEADING and first.level <= 2) and self._omissions.noun == "slide":
            blocks.insert(0, Block(Kind.HEADING, f"Slide {number}", level=2))  # Or it passes for part of the last.
        return [replace(block, page=number) for block in blocks]

    def _is_shown(self, shape: Shape, stack: Stack) -> bool:
        has_words = shape.has_words and shape.role != Role.FOOTER
        if shape.is_hidden:
            return not self._omissions.leaves_out(Hidden.SHAPE, has_words or bool(shape.picture))
        if not (shape.has_words or shape.picture):
            return bool(shape.unread) or any(each.runs for frame in shape.frames for each in frame.paragraphs)
        if stack.is_outside(shape):
            return not self._omissions.leaves_out(Hidden.OUTSIDE, has_words or bool(shape.picture))
        return not (stack.is_behind_another(shape) and self._omissions.leaves_out(Hidden.BEHIND, has_words))

    def _shape_blocks(self, shape: Shape, stack: Stack, is_main: bool = False) -> list[Block]:
        if shape.unread:
            self._omissions.note_unread(shape.unread)
        blocks = list(shape.blocks)
        if blocks and stack.is_blacked_out(shape):
            self._omissions.note_covered()
            blocks = [Block(Kind.PARAGRAPH, REDACTED)]
        if shape.rows:
            cells = {frame: Cell(self._text(shape, frame, stack), frame.column_span) for frame in shape.frames[1:]}
            blocks += table([[cells[frame] for frame in row] for row in shape.rows], shape.header_rows)
        if shape.picture:
            picture = replace(shape.picture, length=max(shape.area.width, shape.area.height) if shape.area else 0)
            blocks += self._writer.pictures.blocks(picture, is_main, stack.bars_on_picture(shape))
        text = self._text(shape, shape.text, stack)
        return (_as_one(text) if shape.role == Role.TITLE else text) + blocks

    def _text(self, shape: Shape, frame: TextFrame, stack: Stack) -> list[Block]:
        background = stack.background(shape, frame) if frame.paragraphs else UNKNOWN
        return [block for each in stack.paragraphs(shape, frame) for block in self._writer.blocks(each, background)]

    def _running_blocks(self, slide: Slide, footers: list[Shape], stack: Stack) -> list[Block]:
        """Return the text of the footer and the master where it first appears."""
        blocks = []
        for shape in [*slide.master_shapes, *footers]:
            text = "".join(run.text for paragraph in shape.text.paragraphs for run in paragraph.runs)
            if text in self._running or not has_words(text) or shape.is_hidden or stack.is_outside(shape):
                continue
            if not stack.is_behind_another(shape):
                self._running.add(text)
                blocks += self._text(shape, shape.text, stack)
        return blocks

    def _notes(self, slide: Slide) -> list[Block]:
        if not any(paragraph.has_words for paragraph in slide.notes) or self._omissions.leaves_out(Hidden.NOTES):
            return []
        notes = [block for paragraph in slide.notes for block in self._writer.blocks(paragraph, UNKNOWN)]
        return [joined_blocks([Block(Kind.PARAGRAPH, "Speaker notes:"), joined_blocks(notes)], " ")] if notes else []


def _reading_order(shape: Shape) -> tuple[bool, list[tuple[float, float]]]:
    areas = [*shape.groups, shape.area or Area(0, 0, 0, 0)]
    return shape.role != Role.TITLE, [(area.top // SAME_ROW, area.left) for area in areas]


def _size(shape: Shape) -> float:
    return shape.area.width * shape.area.height if shape.area else 0


def _as_one(lines: list[Block]) -> list[Block]:
    """Join the paragraphs of a title."""
    headings = [line for line in lines if line.kind == Kind.HEADING]
    return [joined_blocks(headings, " ")] if headings else []
