"""Reads DOCX and its variants: the text that Word shows, in the outline that unstructured finds."""

import zipfile
from pathlib import Path

from knowledge.parsing.office.margins import watermark_property, with_margins
from knowledge.parsing.office.paragraphs import TYPEWRITTEN_SHARE, merged
from knowledge.parsing.office.pictures import CAPTION_LENGTH
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.word.blocks import BlockWriter
from knowledge.parsing.word.content import Paragraph, paragraphs_in
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.margins import margin_blocks, margin_parts
from knowledge.parsing.word.outline import Role, roles_of
from knowledge.parsing.word.package import Package
from knowledge.parsing.word.pictures import PackagePictures
from knowledge.parsing.word.shapes import has_backdrop
from knowledge.parsing.word.story import StoryReader
from knowledge.parsing.word.styles import Style


def read(path: Path, context: Context) -> Reading:
    with zipfile.ZipFile(path) as archive:
        part = Package(archive).main_part
        document = Document(part, context)
        headers, footers = margin_parts(document, "header"), margin_parts(document, "footer")
        is_painted = any(has_backdrop(margin.root, document.theme) for margin in (*headers, *footers))
        content = StoryReader(document, part).read(
            part.root, Surroundings(part, None if is_painted else document.page_colour)
        )
        paragraphs = list(paragraphs_in(content))
        roles = roles_of(paragraphs, document)
        pictures = PackagePictures(document.omissions, sum(len(each.text) for each in paragraphs) < CAPTION_LENGTH)
        blocks = merged(BlockWriter(roles, pictures, context, _is_typewritten(roles, document)).write(content))
        document.page = None
        header, footer = (margin_blocks(document, parts, pictures) for parts in (headers, footers))
        blocks = with_margins(blocks, header, footer)
    title = next((each.text for each in paragraphs if roles[each].rank == 0 and each.text.strip()), "")
    warnings = [*document.omissions.report(), *pictures.reader.warnings()]
    return Reading(blocks, title, warnings, watermark_property(document.watermarks))


def _is_typewritten(roles: dict[Paragraph, Role], document: Document) -> bool:
    if document.formatting(None, document.styles.get("paragraph", ""), Style(), None).is_monospaced:
        return True
    body = [paragraph for paragraph, role in roles.items() if role.rank is None]
    monospaced = sum(len(paragraph.text) for paragraph in body if paragraph.is_monospaced)
    return monospaced >= TYPEWRITTEN_SHARE * sum(len(paragraph.text) for paragraph in body)
