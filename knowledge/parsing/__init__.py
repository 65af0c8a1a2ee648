"""Turns a file into blocks of text. Each format has a module with a `read` function."""

from dataclasses import dataclass, field
from pathlib import Path

from django.utils.translation import gettext, ngettext

from knowledge.parsing.archives import Unpacked, unpack
from knowledge.parsing.dispatch import as_unreadable, read_as
from knowledge.parsing.embedded_pictures import picture_blocks
from knowledge.parsing.formats import ZIP, Format, detect_format
from knowledge.parsing.metadata import Metadata, describe
from knowledge.parsing.reading import Context, NoText, Picture, Reading, Unreadable
from knowledge.parsing.titles import title_from_filename
from knowledge.text.layout import Layout, lay_out
from ragsite.text import clean_line, first_lines

__all__ = ["Context", "ParsedFile", "Unpacked", "Unreadable", "parse", "parse_or_unpack", "title_from_filename"]

MAX_PLACES = 20  # Of hidden or covered content that are named.


@dataclass
class ParsedFile:
    metadata: Metadata
    media_type: str
    layout: Layout
    warnings: list[str]
    hidden: list[str] = field(default_factory=list)  # Where the file holds what it does not show.
    covered: list[str] = field(default_factory=list)  # Where it holds words that are blacked out.
    pictures: dict[str, Picture] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.metadata.title

    @property
    def is_wordless_picture(self) -> bool:
        return self.media_type.startswith("image/") and not self.layout.text


def parse(path: Path, filename: str, context: Context | None = None) -> ParsedFile:
    context = context or Context()
    return _parse_as(detect_format(path, filename, context), path, filename, context)


def _parse_as(file_format: Format, path: Path, filename: str, context: Context) -> ParsedFile:
    reading = (_read_picture if file_format.is_picture else _read)(file_format, path, context)
    metadata = describe(reading, path, filename, file_format)
    layout = lay_out(reading.blocks)
    shown = {span.target for span in layout.spans}
    return ParsedFile(
        metadata,
        file_format.media_type,
        layout,
        [clean_line(warning) for warning in (*reading.warnings, *_warnings(layout, context))],
        first_lines(list(context.hidden), MAX_PLACES),
        first_lines(list(context.covered), MAX_PLACES),
        {key: picture for key, picture in context.pictures.items() if f"cid:{key}" in shown},
    )


def parse_or_unpack(path: Path, filename: str, folder: Path, context: Context) -> ParsedFile | Unpacked:
    """Parse a file, or extract an archive's members into `folder`."""
    if (file_format := detect_format(path, filename, context)) != ZIP:
        return _parse_as(file_format, path, filename, context)
    with as_unreadable(ZIP):
        return unpack(path, folder, context)


def _read(file_format: Format, path: Path, context: Context) -> Reading:
    """Read the file. One that shows nothing but holds hidden content is kept, so that a manager can let that in."""
    try:
        return read_as(file_format, path, context)
    except NoText:
        if not context.hidden or context.reads_hidden:
            raise
        return Reading([], warnings=[gettext("The file shows no text; all that it holds is hidden.")])


def _read_picture(file_format: Format, path: Path, context: Context) -> Reading:
    try:
        reading = read_as(file_format, path, context)
    except NoText:
        if not context.keeps_wordless_picture:
            raise
        reading = Reading([])
    if context.reads_hidden or not context.hidden:  # A drawing is served as it is, with any text that it hides.
        reading.blocks[:0] = picture_blocks(path.read_bytes(), context)
    return reading


def _warnings(layout: Layout, context: Context) -> list[str]:
    warnings = []
    if lost := layout.text.count("\ufffd"):
        message = gettext("Characters that could not be decoded are shown as “�” ({lost:,} in all).")
        warnings.append(message.format(lost=lost))
    if context.guessed_encoding:
        message = gettext("The text is not valid UTF-8, and was read as {name}; if it looks wrong, save it as UTF-8.")
        warnings.append(message.format(name=context.guessed_encoding))
    if context.has_struck_text:
        warnings.append(gettext("Text that is struck out was left out."))
    if count := context.unshown_pictures:
        message = ngettext(
            "{count:,} picture cannot be shown here, for its format or its size; the original has it.",
            "{count:,} pictures cannot be shown here, for their format or their size; the original has them.",
            count,
        )
        warnings.append(message.format(count=count))
    return warnings
