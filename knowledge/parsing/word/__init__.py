"""Reads DOCX and its variants: the text that Word shows, in the outline that unstructured finds."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.word.blocks import BlockWriter, merged
from knowledge.parsing.word.content import Paragraph, paragraphs_in
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.margins import margin_lines, margin_parts
from knowledge.parsing.word.outline import Role, roles_of
from knowledge.parsing.word.package import Package
from knowledge.parsing.word.pictures import PictureReader
from knowledge.parsing.word.shapes import has_backdrop
from knowledge.parsing.word.story import StoryReader
from knowledge.parsing.word.styles import Style
from knowledge.text.blocks import Block, Kind

CAPTION_LENGTH = 200  # Characters. A file with less text than this is there for its pictures.
TYPEWRITTEN_SHARE = 0.95  # Of the text below the headings.
OPENING_BLOCKS = 3  # A heading among these may be the title.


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
        pictures = PictureReader(context, is_scan=sum(len(each.text) for each in paragraphs) < CAPTION_LENGTH)
        blocks = merged(BlockWriter(roles, pictures, context, _is_typewritten(roles, document)).write(content))
        document.page = None
        _add_margins(blocks, margin_lines(document, headers), margin_lines(document, footers))
    document.report_omissions()
    title = next((each.text for each in paragraphs if roles[each].rank == 0 and each.text.strip()), "")
    watermark = "; ".join(filter(None, dict.fromkeys(" ".join(words.split()) for words in document.watermarks)))
    warnings = [*dict.fromkeys(document.warnings), *_unread(document), *pictures.warnings()]
    return Reading(blocks, title, warnings, {"watermark": watermark} if watermark else {})


def _is_typewritten(roles: dict[Paragraph, Role], document: Document) -> bool:
    if document.formatting(None, document.styles.get("paragraph", ""), Style(), None).is_monospaced:
        return True
    body = [paragraph for paragraph, role in roles.items() if role.rank is None]
    monospaced = sum(len(paragraph.text) for paragraph in body if paragraph.is_monospaced)
    return monospaced >= TYPEWRITTEN_SHARE * sum(len(paragraph.text) for paragraph in body)


def _add_margins(blocks: list[Block], header: Sequence[str], footer: Sequence[str]) -> None:
    """Put the header at the start, but after a heading that may be the title, and the footer at the end."""
    opening = [index for index, block in enumerate(blocks) if block.plain_text.strip()][:OPENING_BLOCKS]
    first, *others = [index for index, block in enumerate(blocks) if block.kind == Kind.HEADING] or [-1]
    is_title = first in opening and (first == opening[0] or all(blocks[first].level < blocks[i].level for i in others))
    start = first + 1 if is_title else 0
    said = {blocks[index].text.strip() for index in opening}
    blocks.insert(start, Block(Kind.PARAGRAPH, "\n".join(line for line in header if line not in said)))
    said.update(header)
    blocks.append(Block(Kind.PARAGRAPH, "\n".join(line for line in footer if line not in said)))


def _unread(document: Document) -> list[str]:
    listed = ", ".join(f"{kind} ({count:,})" for kind, count in document.unread.items())
    return [gettext("These objects could not be read: {listed}.").format(listed=listed)] if listed else []
