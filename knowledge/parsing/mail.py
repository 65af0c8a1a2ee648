"""Reads e-mail in MIME form, with its attachments."""

import email
import email.policy
from collections.abc import Mapping
from email.message import EmailMessage
from pathlib import Path

from django.utils.translation import gettext_lazy

from knowledge.parsing.decoding import decode
from knowledge.parsing.dispatch import add_attachment
from knowledge.parsing.html import read_markup
from knowledge.parsing.plain import text_blocks
from knowledge.parsing.reading import Context, Reading, Unreadable
from knowledge.text.blocks import Block, Kind

MIN_PICTURE_BYTES = 10_000  # Smaller pictures within a message are logos and icons.
ENCRYPTED = gettext_lazy("The message is encrypted; save a decrypted copy and upload that.")
_ENCRYPTED_TYPES = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}


def read(path: Path, context: Context) -> Reading:
    message = email.message_from_bytes(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default)
    if message.get_content_type() in _ENCRYPTED_TYPES:
        raise Unreadable(ENCRYPTED)
    headers = {name: str(message.get(name, "")) for name in ("From", "To", "Cc", "Date")}
    reading = envelope(str(message.get("Subject", "")), headers)
    attachments: list[EmailMessage] = []
    reading.blocks += _body(message, attachments, context)
    for part in attachments:
        name = part.get_filename() or part.get_content_type()
        if part.is_multipart():  # A forwarded message.
            data = b"".join(inner.as_bytes() for inner in part.iter_parts())
            add_attachment(reading, part.get_filename() or "message.eml", data, context)
        elif part.get_content_maintype() == "image" and not part.is_attachment():
            add_picture(reading, name, _content(part), context)
        elif not part.get_content_subtype().endswith("-signature"):
            add_attachment(reading, name, _content(part), context)
    return reading


def envelope(subject: str, headers: Mapping[str, str]) -> Reading:
    lines = "\n".join(f"{name}: {value}" for name, value in headers.items() if value)
    return Reading([Block(Kind.HEADING, subject), Block(Kind.PARAGRAPH, lines)], title=subject)


def add_picture(reading: Reading, name: str, data: bytes, context: Context) -> None:
    if len(data) >= MIN_PICTURE_BYTES:
        add_attachment(reading, name, data, context, may_be_blank=True)


def _body(part: EmailMessage, attachments: list[EmailMessage], context: Context) -> list[Block]:
    kind = part.get_content_type()
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        bodies = [_body(inner, attachments, context) for inner in part.iter_parts()]  # type: ignore[arg-type]
        if kind == "multipart/alternative":  # The last is the richest.
            return next((blocks for blocks in reversed(bodies) if any(b.cells or b.text for b in blocks)), [])
        return [block for blocks in bodies for block in blocks]
    is_text = kind in {"text/plain", "text/html"} or kind.startswith("multipart/")  # One whose parts cannot be found.
    if not is_text or part.is_attachment() or part.get_filename():
        attachments.append(part)
        return []
    text = decode(_content(part), part.get_content_charset() or "")
    return read_markup(text, context).blocks if kind == "text/html" else text_blocks(text)


def _content(part: EmailMessage) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
