"""Reads DOCX with unstructured, after moving the text that it would miss into ordinary paragraphs."""

import copy
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
import lxml.html
from django.utils.translation import gettext
from docx.document import Document
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from unstructured.partition import docx as partitioner

from knowledge.parsing.dispatch import text_in_picture
from knowledge.parsing.html import table_rows
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind

CAPTION_LENGTH = 200  # Characters. A file with less text than this is there for its pictures.
_WRAPPERS = ["w:ins", "w:moveTo", "w:sdt", "w:sdtContent", "w:smartTag", "w:fldSimple", "w:customXml"]
_HIDDEN = """.//w:tr[w:trPr/w:del] | .//w:del | .//w:moveFrom | .//w:sdt[w:sdtPr/w:showingPlcHdr]/w:sdtContent
    | .//w:sdtPr | .//w:sdtEndPr | .//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]]
    | .//*[local-name()='Fallback']"""

# unstructured downloads a spaCy model to tell prose from other text, though both are paragraphs here.
partitioner.is_possible_narrative_text = lambda text: False


def read(path: Path, context: Context) -> Reading:
    with path.open("rb") as file:
        document = docx.Document(file)
    _append_notes(document)
    _show_as_accepted(document.element.body)
    _lift_text_boxes(document.element.body)
    prepared = io.BytesIO()
    document.save(prepared)
    paragraphs = [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs if paragraph.style]
    title = next((text for style, text in paragraphs if style == "Title" and text.strip()), "")
    subtitles = {text for style, text in paragraphs if style == "Subtitle"}
    elements = partitioner.partition_docx(file=prepared, languages=[""])
    reading = Reading([block for element in elements for block in _blocks(element, title, subtitles)], title)
    if sum(len(block.text) + len(block.cells) for block in reading.blocks) < CAPTION_LENGTH:
        for number, link in enumerate(document.element.body.xpath(".//a:blip/@r:embed"), 1):
            context.report(0)
            blocks = text_in_picture(document.part.related_parts[link].blob, context)
            reading.blocks += blocks
            if not blocks:
                reading.warnings.append(gettext("No text was found in picture {number}.").format(number=number))
    return reading


def _blocks(element: Any, title: str, subtitles: set[str]) -> Iterator[Block]:
    text, page, depth = element.text, element.metadata.page_number, element.metadata.category_depth or 0
    if element.category == "Table" and element.metadata.text_as_html:
        yield from table_blocks(table_rows(lxml.html.fromstring(element.metadata.text_as_html)), page)
    elif element.category == "Title" and text not in subtitles:
        yield Block(Kind.HEADING, text, 0 if text == title else depth + 1, page)
    elif element.category == "ListItem":
        is_numbered = text.split(" ", 1)[0].endswith((".", ")")) and len(text.split(" ", 1)[0]) <= 8
        yield Block(Kind.ITEM, text if is_numbered else f"- {text}", depth, page)
    elif element.category not in {"Header", "Footer", "PageBreak"}:
        yield Block(Kind.PARAGRAPH, text, page=page)


def _show_as_accepted(body: Any) -> None:
    """Accept tracked changes, remove hidden text, and replace content controls by their content."""
    for element in body.xpath(_HIDDEN):
        element.getparent().remove(element)
    for wrapper in list(body.iter(*map(qn, _WRAPPERS))):
        for child in list(wrapper):
            wrapper.addprevious(child)
        wrapper.getparent().remove(wrapper)


def _lift_text_boxes(body: Any) -> None:
    for box in reversed(body.xpath(".//w:txbxContent")):
        anchor = next(box.iterancestors(qn("w:p")), None)
        if anchor is not None:
            for child in reversed(list(box)):
                anchor.addnext(child)


def _append_notes(document: Document) -> None:
    """Put each footnote and endnote after the paragraph that refers to it."""
    for kind in ("endnote", "footnote"):
        parts = [link.target_part for link in document.part.rels.values() if link.reltype.endswith(f"/{kind}s")]
        notes = {note.get(qn("w:id")): note for part in parts for note in parse_xml(part.blob)}
        for reference in reversed(document.element.body.xpath(f".//w:{kind}Reference[not(ancestor::w:del)]")):
            paragraph = OxmlElement("w:p")
            for source in notes.get(reference.get(qn("w:id")), []):
                paragraph.extend(copy.deepcopy(child) for child in source if child.tag != qn("w:pPr"))
                paragraph.add_r().text = " "
            # A note's links belong to another part, where unstructured would not find them.
            for link in paragraph.iter(qn("w:hyperlink")):
                link.attrib.clear()
            next(reference.iterancestors(qn("w:p"))).addnext(paragraph)
