"""Reads e-mail in MIME form, with its attachments."""

import base64
import re
from dataclasses import dataclass, field
from email.message import Message
from functools import partial
from pathlib import Path

import filetype
from django.utils.translation import gettext

from knowledge.parsing.dispatch import add_attached_item, add_attachment, as_unreadable
from knowledge.parsing.formats import EML
from knowledge.parsing.mail import mime
from knowledge.parsing.mail.messages import (
    ENCRYPTED,
    LINKED,
    SHOWN_HEADERS,
    InlinePictures,
    content_ids_in,
    day_of,
    envelope,
    has_text,
)
from knowledge.parsing.plain import text_blocks
from knowledge.parsing.reading import Context, Reading, Unreadable
from knowledge.text.blocks import Block, Kind

_ENCRYPTED_TYPES = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_MESSAGE_TYPES = {"message/rfc822", "message/global"}
# Further forms of the body, or of a file, for particular programs.
_REDUNDANT_TYPES = {"text/x-amp-html", "text/watch-html", "application/applefile"}
_QUOTED_FROM = re.compile(rb"^>(?=>*From )", re.M)


def read(path: Path, context: Context) -> Reading:
    data = mime.read_bytes(path)
    return read_message(mime.parse(unquoted(data) if data.startswith(b"From ") else data), InlinePictures(context))


def unquoted(data: bytes) -> bytes:
    """Undo the quoting that a mailbox gives to lines that start with "From "."""
    return _QUOTED_FROM.sub(b"", data)


def read_message(message: Message, pictures: InlinePictures) -> Reading:
    headers = {name: mime.decode_words(", ".join(message.get_all(name, []))) for name in SHOWN_HEADERS}
    reading = envelope(mime.decode_words(message.get("Subject", "")), headers, day_of(headers["Date"]))
    add_content(reading, message, pictures)
    return reading


def add_content(reading: Reading, message: Message, pictures: InlinePictures) -> None:
    """Append a message's body and attachments."""
    if message.get_content_type() in _ENCRYPTED_TYPES:
        raise Unreadable(ENCRYPTED)
    parts = _own_parts(message)
    body = _Body(pictures, {mime.content_id_of(part): mime.content_of(part) for part in parts if _is_picture(part)})
    for part in filter(lambda part: part.get_content_type() == "text/html" and _is_body(part), parts):
        body.referred_to |= content_ids_in(mime.text_of(part))
    reading.blocks += body.blocks(message)
    reading.warnings += body.warnings
    for part in body.attachments:
        _add_part(reading, part, pictures)
    if any(map(mime.is_damaged, parts)):
        reading.warnings.append(gettext("The message is damaged or cut short, so some of it may be missing."))


@dataclass
class _Body:
    """Reads the parts that a mail program shows as the message's text, and gathers the others."""

    pictures: InlinePictures
    by_content_id: dict[str, bytes]
    referred_to: set[str] = field(default_factory=set)
    attachments: list[Message] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def blocks(self, part: Message) -> list[Block]:
        kind = part.get_content_type()
        if kind in _REDUNDANT_TYPES or kind.endswith("-signature"):
            return []
        if kind == "multipart/alternative" and part.is_multipart():
            return self._richest(mime.parts_of(part))
        if kind.startswith("multipart/") and part.is_multipart():
            return [block for inner in mime.parts_of(part) for block in self.blocks(inner)]
        if _is_body(part) and kind == "text/html":
            body = self.pictures.read_body(mime.text_of(part), self.by_content_id)
            self.warnings += body.warnings
            return body.blocks
        if _is_body(part):
            return text_blocks(mime.text_of(part))
        if _is_picture(part) and mime.content_id_of(part) in self.referred_to:
            return []
        if _is_picture(part) and part.get_content_disposition() != "attachment":
            return self.pictures.blocks(mime.content_of(part))
        self.attachments.append(part)
        return []

    def _richest(self, alternatives: list[Message]) -> list[Block]:
        """Read the last alternative that has text. An invitation, or another file among them, is an attachment."""
        blocks: list[Block] = []
        for part in reversed(alternatives):
            if not (has_text(blocks) and _is_body(part)):
                richer, blocks = blocks, self.blocks(part)
                blocks = richer if has_text(richer) else blocks + richer
        return blocks


def _add_part(reading: Reading, part: Message, pictures: InlinePictures) -> None:
    name, kind = mime.decode_words(part.get_filename() or ""), part.get_content_type()
    if kind == "message/external-body":
        reading.warnings.append(LINKED.format(name=name or kind))
    elif not part.is_multipart():
        add_attachment(reading, name or kind, mime.content_of(part), pictures.context)
    elif kind in _MESSAGE_TYPES:
        add_attached_item(reading, name or "message.eml", partial(_read_forwarded, part, pictures), pictures.context)
    else:  # A report of delivery, which is groups of fields.
        groups = ("\n".join(f"{field}: {value}" for field, value in group.items()) for group in mime.parts_of(part))
        report = Reading([Block(Kind.PARAGRAPH, group) for group in groups])
        add_attached_item(reading, name or kind, lambda: report, pictures.context)


def _read_forwarded(part: Message, pictures: InlinePictures) -> Reading:
    with as_unreadable(EML):
        [message] = mime.parts_of(part)
        if part.get("Content-Transfer-Encoding", "").lower() == "base64" and not message.keys():  # Forbidden, but sent.
            message = mime.parse(base64.b64decode(mime.content_of(message)))
        return read_message(message, pictures)


def _own_parts(message: Message) -> list[Message]:
    """Return a message and all its parts, except for those of the messages that it forwards."""
    parts = [message]
    for part in parts:
        if part.get_content_maintype() == "multipart":
            parts += mime.parts_of(part)
    return parts


def _is_body(part: Message) -> bool:
    kind = part.get_content_type()
    lacks_its_parts = kind.startswith("multipart/") and not part.is_multipart()
    is_file = part.get_content_disposition() == "attachment" or part.get_filename()
    return (kind in {"text/plain", "text/html"} or lacks_its_parts) and not is_file


def _is_picture(part: Message) -> bool:
    is_untyped = part.get_content_type() == "application/octet-stream" and "Content-ID" in part
    return part.get_content_maintype() == "image" or (is_untyped and filetype.is_image(mime.content_of(part)))
