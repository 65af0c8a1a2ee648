"""Hands a file to the reader for its format. Readers call back here for the files inside theirs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing.formats import Format, detect_format
from knowledge.parsing.reading import NO_ROOM, Context, NoText, OverLimit, Reading, Unreadable
from knowledge.text.blocks import Block, Kind
from ragsite.errors import SetupError, first_line, is_disk_full

MAX_NESTING = 4


def read_as(file_format: Format, path: Path, context: Context) -> Reading:
    # Imported on first need: unstructured alone takes seconds.
    reader = import_module(f"knowledge.parsing.{file_format.module}")
    with as_unreadable(file_format):
        reading: Reading = reader.read(path, context)
    if not any(character.isalnum() for block in reading.blocks for character in block.plain_text):
        raise NoText(" ".join([gettext("The file holds no text; check that it is the right one."), *reading.warnings]))
    return reading


@contextmanager
def as_unreadable(file_format: Format) -> Iterator[None]:
    """Turn any library's error into `Unreadable`, unless the server is at fault."""
    try:
        yield
    except (Unreadable, SetupError, MemoryError):
        raise
    except Exception as error:  # Each library has its own ways of meeting a broken file.
        if is_disk_full(error):
            raise SetupError(NO_ROOM) from error
        raise Unreadable(
            gettext(
                "This {label} file is damaged and cannot be read ({reason}); save it again from the program that "
                "made it."
            ).format(label=file_format.label, reason=first_line(error))
        ) from error


def add_attachment(reading: Reading, name: str, data: bytes, context: Context, may_be_blank: bool = False) -> None:
    """Append the text of an inner file under its name, or else a warning."""
    try:
        inner = _read_inner(name, data, context)
    except OverLimit:
        raise
    except (Unreadable, SetupError) as error:
        if not (may_be_blank and isinstance(error, NoText)):
            reading.warnings.append(
                gettext("The attachment “{name}” was not read. {error}").format(name=name, error=error)
            )
        return
    reading.blocks += [Block(Kind.HEADING, f"Attachment: {name}", level=1), *inner.blocks]
    reading.warnings += [f"In “{name}”: {warning}" for warning in inner.warnings]


def text_in_picture(data: bytes, context: Context) -> list[Block]:
    try:
        return _read_inner("picture", data, context).blocks
    except OverLimit:
        raise
    except (Unreadable, SetupError):
        return []


def _read_inner(name: str, data: bytes, context: Context) -> Reading:
    if context.depth >= MAX_NESTING:
        raise Unreadable(
            gettext("It lies more than {limit} files deep; upload it by itself.").format(limit=MAX_NESTING)
        )
    context.unpack(len(data))
    context.depth += 1
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "inner")
            path.write_bytes(data)
            inner = read_as(detect_format(path, name, context), path, context)
    finally:
        context.depth -= 1
    for block in inner.blocks:
        block.level += 2 * (block.kind == Kind.HEADING)
        block.page, block.boxes = None, []  # They are not pages of the outer file.
    return inner
