"""Reads Outlook's MSG files."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from email.parser import HeaderParser
from functools import partial
from pathlib import Path

import compressed_rtf
import filetype
from django.utils.translation import gettext
from olefile import OleFileIO
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain import constants
from oxmsg.storage import Storage

from knowledge.parsing.decoding import decode
from knowledge.parsing.dispatch import add_attached_item, add_attachment, as_unreadable, read_data_as
from knowledge.parsing.formats import MSG, RTF
from knowledge.parsing.mail import eml, mime
from knowledge.parsing.mail.encapsulated_html import html_in_rtf
from knowledge.parsing.mail.messages import (
    ENCRYPTED,
    LINKED,
    InlinePictures,
    content_ids_in,
    day_of,
    envelope,
    has_text,
)
from knowledge.parsing.plain import text_blocks
from knowledge.parsing.reading import Context, NoText, OverLimit, Reading, Unreadable
from ragsite.text import clean_line

_DISPLAY_TO, _DISPLAY_CC, _RTF_BODY = 0x0E04, 0x0E03, 0x1009
_DISPLAY_NAME, _SHORT_FILENAME, _CONTENT_ID = 0x3001, 0x3704, 0x3712
_ITEM, _PROPERTIES = "__substg1.0_3701000D", "__properties_version1.0"


@dataclass
class _Attached:
    name: str
    content_id: str
    data: bytes | None
    item: Storage | None  # Another message, an appointment or a contact.


def read(path: Path, context: Context) -> Reading:
    with OleFileIO(str(path)) as compound:
        storage = Storage.from_ole(compound)
    return _read_message(storage, InlinePictures(context))


def _read_message(storage: Storage, pictures: InlinePictures) -> Reading:
    with as_unreadable(MSG):
        message = Message(storage)
        message_class = message.message_class.upper().rstrip("\0")
        if message_class == "IPM.NOTE.SMIME":
            raise Unreadable(ENCRYPTED)
        reading = _envelope(message)
        if message_class == "IPM.NOTE.SMIME.MULTIPARTSIGNED" and message.attachments:  # It holds the message as MIME.
            eml.add_content(reading, mime.parse(message.attachments[0].file_bytes or b""), pictures)
            return reading
        files = list(_attached_files(storage, reading))
        by_content_id = {file.content_id: file.data for file in files if file.data and filetype.is_image(file.data)}
        shown = _add_body(reading, message, by_content_id, pictures)
        for file in files:
            if file.item:
                add_attached_item(reading, file.name, partial(_read_message, file.item, pictures), pictures.context)
            elif file.data is None:
                reading.warnings.append(LINKED.format(name=file.name))
            elif file.content_id not in shown:
                add_attachment(reading, file.name, file.data, pictures.context)
        return reading


def _envelope(message: Message) -> Reading:
    # Only the headers of a message that has been delivered know the sender's time zone.
    delivered = HeaderParser().parsestr(
        message.properties.str_prop_value(constants.PID_TRANSPORT_MESSAGE_HEADERS) or ""
    )
    date = str(delivered.get("Date", ""))
    day = day_of(date)
    if not day and (sent := message.sent_date):
        date, day = f"{sent:%Y-%m-%d %H:%M} UTC", sent.date()
    headers = {
        "From": mime.decode_words(message.sender or ""),
        "To": message.properties.str_prop_value(_DISPLAY_TO) or "",
        "Cc": message.properties.str_prop_value(_DISPLAY_CC) or "",
        "Date": date,
    }
    return envelope(message.subject, {name: clean_line(value) for name, value in headers.items()}, day)


def _add_body(
    reading: Reading, message: Message, by_content_id: dict[str, bytes], pictures: InlinePictures
) -> set[str]:
    """Append the richest form of the body, and return the Content-IDs of the pictures that belong in it."""
    html = message.properties.binary_prop_value(constants.PID_HTML)
    markup = decode(html, message.properties.body_encoding) if html else message.html_body or ""
    body = Reading([])
    if not markup and (compressed := message.properties.binary_prop_value(_RTF_BODY)):
        markup, body = _rich_text(compressed, pictures.context)
    if markup:
        body = pictures.read_body(markup, by_content_id)
    if not has_text(body.blocks) and message.body:
        body = Reading([*text_blocks(message.body), *body.blocks])
    reading.blocks += body.blocks
    reading.warnings += body.warnings
    return content_ids_in(markup) & by_content_id.keys()


def _rich_text(compressed: bytes, context: Context) -> tuple[str, Reading]:
    """Return the HTML that a body in rich text was made from, or else its reading."""
    try:
        with as_unreadable(RTF):
            data = compressed_rtf.decompress(compressed)
            markup = html_in_rtf(data)
        return markup, Reading([]) if markup else read_data_as(RTF, data, context)
    except OverLimit:
        raise
    except NoText:
        return "", Reading([])
    except Unreadable:
        return "", Reading([], warnings=[gettext("The message's text is damaged, and was not read.")])


def _attached_files(storage: Storage, reading: Reading) -> Iterator[_Attached]:
    for number, folder in enumerate(storage.iter_attachment_storages(), 1):
        try:
            yield _attached(folder)
        except (KeyError, ValueError):  # A property's stream is missing, or cannot be decoded.
            reading.warnings.append(gettext("Attachment {number} is damaged, and was not read.").format(number=number))


def _attached(folder: Storage) -> _Attached:
    attachment = Attachment(folder)
    text = attachment.properties.str_prop_value
    name = clean_line(attachment.file_name or text(_DISPLAY_NAME) or text(_SHORT_FILENAME) or "unnamed")
    content_id = (text(_CONTENT_ID) or "").strip("<> \0")
    inner = next((each for each in folder.storages if each.name == _ITEM), Storage("", (), ()))
    streams = {stream.name: stream for stream in inner.streams}
    if _PROPERTIES in streams:
        # An item is stored like a file's own message, except that the header of its properties is 8 bytes shorter.
        streams[_PROPERTIES] = replace(streams[_PROPERTIES], bytes_=bytes(8) + streams[_PROPERTIES].bytes_)
        return _Attached(name, content_id, None, replace(inner, streams=tuple(streams.values())))
    # "CONTENTS" is a picture or a document that is embedded in rich text.
    data = streams["CONTENTS"].bytes_ if "CONTENTS" in streams else attachment.file_bytes
    return _Attached(name, content_id, data, None)
