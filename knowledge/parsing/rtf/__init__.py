"""Reads Rich Text Format. The libraries for it drop footnotes and text boxes, and keep deleted and hidden text."""

from pathlib import Path

from knowledge.parsing.office.writer import Writer
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.rtf.groups import parse_groups
from knowledge.parsing.rtf.reader import Reader


def read(path: Path, context: Context) -> Reading:
    writer = Writer(context)
    return writer.finish(Reader(parse_groups(path.read_bytes()), writer).read())
