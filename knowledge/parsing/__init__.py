"""Turns a file into blocks of text. Each format has a module with a `read` function."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext

from knowledge.parsing.archives import Unpacked, unpack
from knowledge.parsing.dispatch import as_unreadable, read_as
from knowledge.parsing.formats import ZIP, detect_format
from knowledge.parsing.reading import Context, Unreadable
from knowledge.text.layout import Kind, Layout, lay_out
from ragsite.text import shorten

__all__ = ["Context", "ParsedFile", "Unpacked", "Unreadable", "parse", "parse_or_unpack", "title_from_filename"]

MAX_TITLE_LENGTH = 200


@dataclass
class ParsedFile:
    title: str
    media_type: str
    layout: Layout
    warnings: list[str]


def parse(path: Path, filename: str, context: Context | None = None) -> ParsedFile:
    context = context or Context()
    file_format = detect_format(path, filename, context)
    reading = read_as(file_format, path, context)
    layout = lay_out(reading.blocks)
    if lost := layout.text.count("\ufffd"):
        reading.warnings.append(
            gettext("Characters that could not be decoded are shown as “�” ({lost:,} in all).").format(lost=lost)
        )
    if context.guessed_encoding:
        message = gettext("The text is not valid UTF-8, and was read as {name}; if it looks wrong, save it as UTF-8.")
        reading.warnings.append(message.format(name=context.guessed_encoding))
    title = reading.title.strip() or _opening_heading(layout) or title_from_filename(filename)
    return ParsedFile(shorten(title, MAX_TITLE_LENGTH), file_format.media_type, layout, reading.warnings)


def parse_or_unpack(path: Path, filename: str, folder: Path, context: Context) -> ParsedFile | Unpacked:
    """Parse a file, or extract an archive's members into `folder`."""
    sniffed = Context()
    if detect_format(path, filename, sniffed) != ZIP:
        return parse(path, filename, context)
    context.unpack(sniffed.unpacked)
    with as_unreadable(ZIP):
        return unpack(path, folder, context)


def title_from_filename(filename: str) -> str:
    stem = PurePosixPath(filename).stem
    words = stem.replace("_", " ") if " " in stem else stem.replace("_", " ").replace("-", " ")
    title = shorten(words, MAX_TITLE_LENGTH) or filename
    return title[:1].upper() + title[1:]


def _opening_heading(layout: Layout) -> str:
    """Return a heading near the start if it outranks all the others, else ""."""
    headings = [span for span in layout.spans if span.kind == Kind.HEADING]
    if not headings or headings[0] not in layout.spans[:3]:
        return ""
    first, *others = headings
    return layout.text[first.start : first.end] if all(first.level < span.level for span in others) else ""
