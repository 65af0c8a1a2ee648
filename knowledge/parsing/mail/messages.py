"""What e-mail has in common in MIME and in Outlook's form: the envelope, and pictures within the body."""

import datetime
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_tz
from urllib.parse import unquote

from django.utils.translation import gettext_lazy

from knowledge.parsing.dispatch import text_in_picture
from knowledge.parsing.embedded_pictures import picture_blocks
from knowledge.parsing.html import read_markup
from knowledge.parsing.office.pictures import may_hold_text
from knowledge.parsing.reading import Context, Reading
from knowledge.text.blocks import Block, Kind

# A picture within a message that is below both is a logo or an icon, with no words worth reading.
MIN_PICTURE_BYTES, MIN_PICTURE_LENGTH = 10_000, 400
SHOWN_HEADERS = ("From", "To", "Cc", "Date")
ENCRYPTED = gettext_lazy("The message is encrypted; save a decrypted copy and upload that.")
LINKED = gettext_lazy("The attachment “{name}” is a link or an embedded object; upload it by itself.")


def envelope(subject: str, headers: Mapping[str, str], day: datetime.date | None) -> Reading:
    lines = "\n".join(f"{name}: {value}" for name, value in headers.items() if value)
    blocks = [Block(Kind.HEADING, subject), Block(Kind.PARAGRAPH, lines)]
    return Reading(blocks, title=subject, properties={"date": day.isoformat()} if day else {})


def day_of(date_header: str) -> datetime.date | None:
    """Return the day that a Date header names, in the sender's own time zone."""
    with suppress(ValueError, OverflowError):
        if fields := parsedate_tz(date_header):
            return datetime.date(*fields[:3])
    return None


def content_ids_in(markup: str) -> set[str]:
    """Return the parts that an HTML body refers to. They are shown where it shows them, or not at all."""
    return {unquote(content_id) for content_id in re.findall(r"""\bcid:([^\s"'<>)]+)""", markup, re.I)}


def has_text(blocks: list[Block]) -> bool:
    return any(block.plain_text.strip() for block in blocks)


@dataclass
class InlinePictures:
    """Shows the pictures in the bodies of one file's messages, each followed by its words."""

    context: Context
    words: dict[bytes, list[Block]] = field(default_factory=dict)  # By checksum: a signature's picture recurs.

    def blocks(self, data: bytes) -> list[Block]:
        return [*picture_blocks(data, self.context), *self._words_in(data)]

    def read_body(self, markup: str, pictures: Mapping[str, bytes]) -> Reading:
        """Read an HTML body. `pictures` are by Content-ID."""
        found: dict[str, bytes] = {}

        def find_picture(address: str) -> bytes | None:
            data = pictures.get(unquote(address[4:])) if address[:4].lower() == "cid:" else None
            if data is not None:
                found[f"cid:{hashlib.sha256(data).hexdigest()}"] = data
            return data

        body, blocks = read_markup(markup, self.context, find_picture), []
        for block in body.blocks:
            blocks += [block, *self._words_in(found.pop(block.target, b""))]
        return Reading(blocks, warnings=body.warnings)

    def _words_in(self, data: bytes) -> list[Block]:
        if len(data) < MIN_PICTURE_BYTES and not may_hold_text(data, MIN_PICTURE_LENGTH):
            return []
        key = hashlib.sha256(data).digest()
        if key not in self.words:
            self.words[key] = text_in_picture(data, self.context)
        return [replace(block) for block in self.words[key]]
