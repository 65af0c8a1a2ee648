"""Reads a mailbox in mbox form. Each message is a section under its subject."""

import re
from collections.abc import Iterator
from email.message import Message
from email.utils import parseaddr
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

from django.utils.translation import gettext, ngettext

from knowledge.parsing.dispatch import as_unreadable, read_part
from knowledge.parsing.formats import EML
from knowledge.parsing.mail import mime
from knowledge.parsing.mail.eml import read_message, unquoted
from knowledge.parsing.mail.messages import SHOWN_HEADERS, InlinePictures
from knowledge.parsing.positions import set_position
from knowledge.parsing.reading import Context, OverLimit, Reading, Unreadable
from knowledge.text.blocks import Kind
from ragsite.text import first_lines, shorten

MAX_WARNINGS = 50
_EXPUNGED = re.compile(r"[0-9a-f]{3}[89a-f]", re.I)  # Thunderbird's flag 0x0008: deleted, until the box is compacted.


def read(path: Path, context: Context) -> Reading:
    data = mime.read_bytes(path)
    reading, pictures, deleted = Reading([]), InlinePictures(context), 0
    for number, (start, end) in enumerate(_ranges(data), 1):
        context.report(start / len(data))
        place = gettext("message {number}").format(number=number)
        try:
            with as_unreadable(EML):
                message = mime.parse(unquoted(data[start:end]))
                if subject := shorten(mime.decode_words(message.get("Subject", "")), 80):
                    place = gettext("message {number} (“{subject}”)").format(number=number, subject=subject)
                deleted += (is_deleted := _is_deleted(message))
                if is_deleted and not context.reads_hidden:
                    continue
                inner = read_part(place, partial(_read_section, message, number, pictures), context)
        except OverLimit:
            raise
        except Unreadable as error:
            reading.warnings.append(gettext("Could not read {part}. {error}").format(part=place, error=error))
            continue
        reading.blocks += inner.blocks
        reading.warnings += [gettext("In {part}: {warning}").format(part=place, warning=w) for w in inner.warnings]
    if deleted:
        place = ngettext("{count:,} deleted message", "{count:,} deleted messages", deleted)
        context.leaves_out(place.format(count=deleted))
    reading.warnings = first_lines(reading.warnings, MAX_WARNINGS)
    return reading


def _ranges(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the range of each message. The standard library would also split at a sentence that starts with "From"."""
    separators = chain((separator.span() for separator in mime.MBOX_SEPARATOR.finditer(data)), [(len(data), len(data))])
    return ((before[1], after[0]) for before, after in pairwise(separators))


def _is_deleted(message: Message) -> bool:
    return bool(_EXPUNGED.fullmatch(message.get("X-Mozilla-Status", ""))) or "D" in message.get("X-Status", "")


def _read_section(message: Message, number: int, pictures: InlinePictures) -> Reading:
    if not any(name in message for name in ("Subject", "Content-Type", *SHOWN_HEADERS)):
        raise Unreadable(gettext("It is damaged: it has no sender, subject or date."))
    reading = read_message(message, pictures)
    reading.blocks[0].text = reading.title.strip() or f"Message {number}"
    for block in reading.blocks:
        block.level += block.kind == Kind.HEADING
    name, address = parseaddr(message.get("From", "")[:200])  # It recurses at each bracket.
    sender = shorten(mime.decode_words(name) or address, 80)
    position = [gettext("Message {number}").format(number=number), sender, reading.properties.get("date")]
    set_position(reading.blocks, ", ".join(filter(None, position)))
    return reading
