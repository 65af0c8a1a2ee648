"""Reads a `w:altChunk`: a web page, RTF or other file that Word merges into the document when it opens it."""

import tempfile
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing.dispatch import MAX_NESTING, read_as
from knowledge.parsing.formats import detect_format
from knowledge.parsing.reading import NoText, OverLimit, Unreadable
from knowledge.parsing.word.document import Document
from knowledge.parsing.word.package import Part
from knowledge.text.blocks import Block


def imported_blocks(part: Part | None, document: Document) -> list[Block]:
    if part in document.seen:
        return []
    try:
        if part and document.context.depth < MAX_NESTING:
            document.seen.add(part)
            return _read(part, document)
    except NoText:
        return []
    except OverLimit:
        raise
    except Unreadable:
        pass
    document.unread[gettext("embedded file")] += 1
    return []


def _read(part: Part, document: Document) -> list[Block]:
    context = document.context
    context.depth += 1
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "imported")
            path.write_bytes(part.data)
            reading = read_as(detect_format(path, part.name, context), path, context)
    finally:
        context.depth -= 1
    document.warnings += reading.warnings
    for block in reading.blocks:
        block.page, block.boxes = document.page, []
    return reading.blocks
