"""Hands a file to the reader for its format. Readers call back here for the files inside theirs."""

import logging
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from django.utils.translation import gettext, gettext_lazy

from knowledge.parsing.embedded_pictures import picture_blocks
from knowledge.parsing.formats import Format, detect_format
from knowledge.parsing.inline import has_words
from knowledge.parsing.positions import pages_to_positions, set_position
from knowledge.parsing.reading import NO_ROOM, Context, NoText, OverLimit, Reading, Unreadable
from knowledge.text.blocks import Block, Kind
from ragsite.errors import SetupError, is_disk_full
from ragsite.text import shorten

logger = logging.getLogger(__name__)

MAX_NESTING = 4
MAX_NAME_LENGTH = 150
# A SetupError's own words may name the server's folders, and every reader of a document sees its warnings.
_NO_OCR = gettext_lazy(
    "Text recognition could not run, so any words in pictures were not read; the server's log says why."
)
_UNCLEAR_PICTURE = gettext_lazy("The text in a picture was hard to recognise; check it, and the OCR languages.")


def read_as(file_format: Format, path: Path, context: Context) -> Reading:
    # Imported on first need: unstructured alone takes seconds.
    reader = import_module(f"knowledge.parsing.{file_format.module}")
    outer, context.picture_warnings = context.picture_warnings, {}
    try:
        with as_unreadable(file_format):
            reading: Reading = reader.read(path, context)
        reading.warnings += context.picture_warnings
    finally:
        context.picture_warnings = outer
    if not any(has_words(block.plain_text) for block in reading.blocks):
        raise NoText(" ".join([gettext("The file holds no text; check that it is the right one."), *reading.warnings]))
    return reading


def read_data_as(file_format: Format, data: bytes, context: Context) -> Reading:
    with on_disk(data, context) as path:
        return read_as(file_format, path, context)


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
        # The error's own words are not shown or logged: they may hold a path on the server, or the document's text.
        origin = traceback.extract_tb(error.__traceback__)[-1]
        logger.warning(
            "Reading a file as %s raised %s in %s:%s",
            *(file_format.label, type(error).__name__, origin.filename, origin.lineno),
        )
        if isinstance(error, RecursionError):
            message = gettext("This {label} file nests its parts too deeply to be read; save it in another format.")
        else:
            message = gettext(
                "This {label} file is damaged and cannot be read; save it again from the program that made it."
            )
        raise Unreadable(message.format(label=file_format.label)) from error


def add_attachment(reading: Reading, name: str, data: bytes, context: Context) -> None:
    """Append the text of an inner file under its name, or else a warning."""

    def read() -> Reading:
        with on_disk(data, context) as path:
            file_format = detect_format(path, name, context)
            if not file_format.is_picture:
                return read_as(file_format, path, context)
            inner = _words_in_picture(file_format, path, context)
        if context.reads_hidden or not context.hidden:
            inner.blocks[:0] = picture_blocks(data, context)
        return inner

    add_attached_item(reading, name, read, context)


def add_attached_item(reading: Reading, name: str, read: Callable[[], Reading], context: Context) -> None:
    """Append what `read` returns as an attachment. It is for an item that is no file, such as a forwarded message."""
    name = shorten(name, MAX_NAME_LENGTH)
    place = gettext("the attachment “{name}”").format(name=name)
    try:
        if context.depth >= MAX_NESTING:
            message = gettext("It lies more than {limit} files deep; upload it by itself.")
            raise Unreadable(message.format(limit=MAX_NESTING))
        inner = read_part(place, read, context)
    except OverLimit:
        raise
    except Unreadable as error:
        reading.warnings.append(gettext("The attachment “{name}” was not read. {error}").format(name=name, error=error))
        return
    for block in inner.blocks:
        block.level += 2 * (block.kind == Kind.HEADING)
    pages_to_positions(inner.blocks)
    reading.blocks += set_position([Block(Kind.HEADING, f"Attachment: {name}", level=1), *inner.blocks], name)
    reading.warnings += [gettext("In “{name}”: {warning}").format(name=name, warning=each) for each in inner.warnings]


def read_part(place: str, read: Callable[[], Reading], context: Context) -> Reading:
    """Read a part of a file, one level deeper. The hidden and covered places within it are said to be in `place`."""
    hidden, covered, guessed_encoding = context.hidden, context.covered, context.guessed_encoding
    context.hidden, context.covered, context.guessed_encoding = {}, {}, ""
    context.depth += 1
    try:
        inner = read()
        if context.guessed_encoding:
            message = gettext("The text is not valid UTF-8, and was read as {name}; check that it looks right.")
            inner.warnings.append(message.format(name=context.guessed_encoding))
        return inner
    finally:
        context.depth -= 1
        for outer_places, inner_places in ((hidden, context.hidden), (covered, context.covered)):
            for each in inner_places:
                outer_places[gettext("{place}, in {part}").format(place=each, part=place)] = None
        context.hidden, context.covered, context.guessed_encoding = hidden, covered, guessed_encoding


def text_in_picture(data: bytes, context: Context) -> list[Block]:
    """Return the words in a picture. If they cannot be read, the file that holds it gets a warning."""
    warnings = context.picture_warnings
    if str(_NO_OCR) in warnings:  # Each try may wait for a download.
        return []

    def read() -> Reading:
        with on_disk(data, context) as path:
            file_format = detect_format(path, "picture", context)
            return _words_in_picture(file_format, path, context) if file_format.is_picture else Reading([])

    try:
        inner = read_part(gettext("a picture"), read, context)
    except OverLimit:
        raise
    except Unreadable:  # It cannot be shown either, which has a warning of its own.
        return []
    if inner.warnings:
        warnings[str(_UNCLEAR_PICTURE if inner.blocks else _NO_OCR)] = None
    for block in inner.blocks:
        block.level += 2 * (block.kind == Kind.HEADING)
        block.page, block.boxes = None, []
    return inner.blocks


def _words_in_picture(file_format: Format, path: Path, context: Context) -> Reading:
    try:
        return read_as(file_format, path, context)
    except NoText:
        return Reading([])
    except SetupError as error:
        if is_disk_full(error):
            raise
        logger.warning("Text recognition could not run: %s", error)
        return Reading([], warnings=[str(_NO_OCR)])


@contextmanager
def on_disk(data: bytes, context: Context) -> Iterator[Path]:
    context.unpack(len(data))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "inner")
        path.write_bytes(data)
        yield path
