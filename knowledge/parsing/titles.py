"""Chooses a document's title."""

from pathlib import PurePosixPath

from knowledge.parsing.reading import Reading
from knowledge.text.blocks import Kind
from ragsite.text import shorten

MAX_TITLE_LENGTH = 200


def title_of(reading: Reading, filename: str) -> str:
    return shorten(
        reading.title.strip() or _opening_heading(reading) or title_from_filename(filename), MAX_TITLE_LENGTH
    )


def title_from_filename(filename: str) -> str:
    stem = PurePosixPath(filename).stem
    words = stem.replace("_", " ") if " " in stem else stem.replace("_", " ").replace("-", " ")
    title = shorten(words, MAX_TITLE_LENGTH) or filename
    return title[:1].upper() + title[1:]


def _opening_heading(reading: Reading) -> str:
    """Return a heading near the start if it outranks all the others, else ""."""
    blocks = [block for block in reading.blocks if block.plain_text.strip()]
    headings = [block for block in blocks if block.kind == Kind.HEADING]
    if not headings or headings[0] not in blocks[:3]:
        return ""
    first, *others = headings
    return first.text if all(first.level < block.level for block in others) else ""
