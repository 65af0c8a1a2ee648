"""Reads a story, as Word calls the body, a text box, a note or a header, with tracked changes accepted."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import Any

from knowledge.parsing.elements import R, name_of
from knowledge.parsing.office.omissions import Hidden
from knowledge.parsing.word import fields, shapes
from knowledge.parsing.word.black_bars import spans_under_bars
from knowledge.parsing.word.content import Content, Paragraph, paragraphs_in
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.drawings import DrawingReader, TextBox, has_content
from knowledge.parsing.word.imported import imported_blocks
from knowledge.parsing.word.package import Part, W
from knowledge.parsing.word.runs import RunReader, anchors
from knowledge.parsing.word.spans import Span, joined, without_traces
from knowledge.parsing.word.styles import Style, overlaid, properties_of, setting
from knowledge.parsing.word.tables import read_table

_WRAPPERS = {"sdt", "sdtContent", "customXml", "ins", "moveTo", "smartTag", "body"}


class StoryReader:
    def __init__(self, document: Document, part: Part) -> None:
        self.document = document
        self._near_backdrops = shapes.paragraphs_near_backdrops(part.root, document.theme)
        self._has_several_drawings = sum(1 for _ in part.root.iter(f"{W}drawing", f"{W}pict")) > 1
        self._next_section = dict(pairwise(part.root.iter(f"{W}sectPr")))

    def read(self, parent: Any, surroundings: Surroundings) -> list[Content]:
        content: list[Content] = []
        carried: list[Span] = []  # What opens the next paragraph.
        elements = list(_block_elements(parent))
        for element, following in zip_longest(elements, elements[1:]):
            match name_of(element):
                case "p":
                    can_join = following is not None and following.tag != f"{W}tbl"
                    content += self._read_paragraph(element, surroundings, carried, can_join)
                case "tbl":
                    content.append(read_table(element, self.document, surroundings, self.read))
                case "bookmarkStart":
                    carried += anchors(element)
                case "altChunk":
                    content += imported_blocks(surroundings.part.related(element.get(f"{R}id", "")), self.document)
        if any(span.text.strip() for span in carried):
            inline = joined(carried)
            content.append(Paragraph(inline.text, inline.marks, Style(), {}, self.document.page))
        return content

    def _read_paragraph(
        self, element: Any, surroundings: Surroundings, carried: list[Span], can_join: bool
    ) -> list[Content]:
        stated = element.find(f"{W}pPr")
        direct = properties_of(stated)
        style = self.document.styles.get("paragraph", setting(direct, "pStyle"))
        properties = overlaid(style.paragraph, direct)
        behind = None if element in self._near_backdrops else surroundings.background
        shading = properties.get("shd") or surroundings.table_style.paragraph.get("shd")
        runs = RunReader(self.document, surroundings, style, self.document.theme.shaded(behind, shading))
        runs.read(element)
        spans = runs.spans if surroundings.is_margin else spans_under_bars(runs, properties, self.document)
        carried += without_traces(spans)
        inner = replace(surroundings, background=runs.background) if runs.inserts else surroundings
        attached = [each for insert in runs.inserts for each in self._read_insert(*insert, inner)]
        page = runs.page or self.document.page
        if "sectPr" in direct and (section := self._next_section.get(stated.find(f"{W}sectPr"))) is not None:
            self.document.start_section(section)
        mark = None if stated is None else stated.find(f"{W}rPr")
        has_text = any(span.text.strip() for span in runs.spans)
        is_deleted = mark is not None and next(mark.iterchildren(f"{W}del", f"{W}moveFrom"), None) is not None
        is_drop_cap = setting(direct, "framePr", "dropCap") in ("drop", "margin")
        is_vanished = runs.formatting(mark).is_vanished and not has_text
        if is_vanished or ((is_deleted or is_drop_cap) and (can_join or not has_text)):
            return attached
        inline = joined(carried)
        carried.clear()
        is_monospaced = runs.is_monospaced if has_text else runs.formatting(mark).is_monospaced
        return [Paragraph(inline.text, inline.marks, style, properties, page, is_monospaced, attached)]

    def _read_insert(self, element: Any, is_hidden: bool, surroundings: Surroundings) -> list[Content]:
        is_note = name_of(element).endswith("Reference")
        if is_hidden and self.document.omissions.leaves_out(Hidden.TEXT, is_note or has_content(element)):
            return []
        return self._read_note(element) if is_note else self._read_drawing(element, surroundings)

    def _read_note(self, reference: Any) -> list[Content]:
        is_in_body = reference.getroottree().getroot() is self.document.part.root
        found = is_in_body and self.document.note(name_of(reference)[: -len("Reference")], reference.get(f"{W}id"))
        if not found:
            return []
        part, note = found
        content = self.read(note, Surroundings(part, self.document.page_colour, is_body=False))
        for paragraph in paragraphs_in(content):
            paragraph.is_note = True
        return content

    def _read_drawing(self, drawing: Any, surroundings: Surroundings) -> list[Content]:
        content: list[Content] = []
        # A text box without a fill may lie over another drawing.
        behind = None if self._has_several_drawings else surroundings.background
        for found in DrawingReader(self.document, surroundings).read(drawing, behind):
            if not isinstance(found, TextBox):
                content.append(found)
                continue
            self._near_backdrops -= set(found.element.iter(f"{W}p"))
            box = Surroundings(surroundings.part, found.background, is_body=False, is_margin=surroundings.is_margin)
            if found.is_watermark:
                inside = paragraphs_in(self.read(found.element, replace(box, background=None)))
                self.document.watermarks[" ".join(paragraph.text for paragraph in inside)] = None
            else:
                content += self.read(found.element, box)
        return content


def _block_elements(parent: Any) -> Iterator[Any]:
    for element in parent:
        name = name_of(element)
        if name not in _WRAPPERS:
            yield element
        elif name != "sdt" or not fields.shows_placeholder(element):
            yield from _block_elements(element)
