"""Turns a file into blocks of text. Each format has a module with a `read` function."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePosixPath

from knowledge.layout import Kind, Layout, lay_out
from knowledge.parsing.formats import detect_format
from knowledge.parsing.reading import Reading, Unreadable
from ragsite.errors import SetupError, first_line
from ragsite.text import shorten

__all__ = ["ParsedFile", "Unreadable", "parse", "title_from_filename"]

LONGEST_TITLE = 200


@dataclass
class ParsedFile:
    title: str
    media_type: str
    layout: Layout
    warnings: list[str]


def parse(path: Path, filename: str) -> ParsedFile:
    file_format = detect_format(path, filename)
    # Imported on first need: unstructured alone takes seconds.
    reader = import_module(f"knowledge.parsing.{file_format.module}")
    try:
        reading: Reading = reader.read(path)
    except (Unreadable, SetupError):
        raise
    except Exception as error:  # Each library has its own ways of meeting a broken file.
        raise Unreadable(
            f"This {file_format.label} file is damaged and cannot be read ({first_line(error)}); "
            "save it again from the program that made it."
        ) from error
    layout = lay_out(reading.blocks)
    if not any(character.isalnum() for character in layout.text):
        raise Unreadable("The file holds no text; check that it is the right one.")
    title = reading.title.strip() or _opening_heading(layout) or title_from_filename(filename)
    return ParsedFile(shorten(title, LONGEST_TITLE), file_format.media_type, layout, reading.warnings)


def title_from_filename(filename: str) -> str:
    stem = PurePosixPath(filename).stem
    words = stem.replace("_", " ") if " " in stem else stem.replace("_", " ").replace("-", " ")
    title = shorten(words, LONGEST_TITLE) or filename
    return title[:1].upper() + title[1:]


def _opening_heading(layout: Layout) -> str:
    """A heading near the start is the title if it outranks all others; else it is just a section."""
    headings = [span for span in layout.spans if span.kind == Kind.HEADING]
    if not headings or headings[0] not in layout.spans[:3]:
        return ""
    first, *others = headings
    return layout.text[first.start : first.end] if all(first.level < span.level for span in others) else ""
