"""Reads a web page that is saved with its pictures as one MIME file, by a browser, Word or Confluence."""

from contextlib import suppress
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urljoin

from django.utils.translation import gettext

from knowledge.parsing.html import read_markup, read_page
from knowledge.parsing.mail import mime
from knowledge.parsing.mail.messages import has_text
from knowledge.parsing.reading import Context, Reading


def read(path: Path, context: Context) -> Reading:
    archive = mime.parse(mime.read_bytes(path))
    parts = {f"cid:{mime.content_id_of(part)}": part for part in archive.walk()}
    for part in archive.walk():
        parts[_location(part)] = parts[_location(part).rpartition("/")[2]] = part
    pages = [part for part in archive.walk() if part.get_content_type() == "text/html"]
    reading = _read_page(pages[0], parts, context) if pages else Reading([])
    if not has_text(reading.blocks) and pages[1:]:  # It is only a set of frames, such as the sheets of a workbook.
        frames = [_read_page(page, parts, context) for page in pages[1:]]
        reading.blocks = [block for frame in frames for block in frame.blocks]
        reading.warnings = [warning for frame in frames for warning in frame.warnings]
    if any(map(mime.is_damaged, archive.walk())):
        reading.warnings.append(gettext("The file is damaged or cut short, so some of it may be missing."))
    return reading


def _read_page(page: Message, parts: dict[str, Message], context: Context) -> Reading:
    def find(address: str) -> Message | None:
        part = parts.get(unquote(address))
        with suppress(ValueError):  # The address is malformed.
            part = parts.get(unquote(urljoin(_location(page), address)), part)
        return part

    def find_picture(address: str) -> bytes | None:
        return None if (part := find(address)) is None else mime.content_of(part)

    def find_sheet(address: str) -> str | None:
        return None if (part := find(address)) is None else mime.text_of(part)

    if page.get_content_charset():
        return read_markup(mime.text_of(page), context, find_picture, find_sheet)
    return read_page(mime.content_of(page), context, find_picture, find_sheet)


def _location(part: Message) -> str:
    return unquote(part.get("Content-Location", ""))
