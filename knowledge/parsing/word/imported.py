"""Reads a `w:altChunk`: a web page, RTF or other file that Word merges into the document when it opens it."""

from django.utils.translation import gettext

from knowledge.parsing.dispatch import MAX_NESTING, on_disk, read_as, read_part
from knowledge.parsing.formats import detect_format
from knowledge.parsing.office.omissions import Unread
from knowledge.parsing.reading import Context, NoText, OverLimit, Reading, Unreadable
from knowledge.parsing.word.document import Document
from knowledge.parsing.word.package import Part
from knowledge.text.blocks import Block


def imported_blocks(part: Part | None, document: Document) -> list[Block]:
    if part in document.seen:
        return []
    context, reading = document.context, None
    if part and context.depth < MAX_NESTING:
        document.seen.add(part)
        reading = _read(part, context)
    if reading is None:
        document.omissions.note_unread(Unread.OBJECT)
        return []
    document.omissions.warnings += reading.warnings
    for block in reading.blocks:
        block.page, block.boxes = document.page, []
    return reading.blocks


def _read(part: Part, context: Context) -> Reading | None:
    with on_disk(part.data, context) as path:
        try:
            file_format = detect_format(path, part.name, context)
            return read_part(gettext("an embedded file"), lambda: read_as(file_format, path, context), context)
        except NoText:
            return Reading([])
        except OverLimit:
            raise
        except Unreadable:
            return None
