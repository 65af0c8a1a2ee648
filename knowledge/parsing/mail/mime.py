"""Parses MIME with the standard library, and decodes headers and parts as leniently as mail programs do."""

import base64
import codecs
import email
import re
from contextlib import suppress
from email import errors
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from pathlib import Path

from knowledge.parsing.decoding import decode

# The line that opens a message in a mailbox: it has a whole date, or else little more than a name before a header.
MBOX_SEPARATOR = re.compile(
    rb"^From (?:[^\n]{0,300}? (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \w{3} [ \d]?\d [ \d]?\d:\d\d[^\n]{0,20}\d{4}[^\n]{0,20}\n"
    rb"|(?:\S{0,300}@\S{1,100}|-|MAILER-DAEMON|(?=\r?\n))(?: [^\n]{0,60})?\r?\n(?=[\w-]{1,80}:))",
    re.M,
)
_DAMAGE = (
    errors.CloseBoundaryNotFoundDefect,
    errors.StartBoundaryNotFoundDefect,
    errors.NoBoundaryInMultipartDefect,
    errors.InvalidBase64LengthDefect,
)
_ENCODED_WORD = r"=\?[\w*:.-]{1,40}\?[bq]\?[ ->@-~]{0,2000}\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD}){{0,99}}", re.I | re.A)


class _Policy(Compat32):
    """Gives headers as plain text. The default policy parses each one, which is slow, and raises on malformed ones."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        value = value.replace("\r", "").replace("\n", "").strip()
        return value if value.isascii() else decode(value.encode("utf-8", "surrogateescape"))


def read_bytes(path: Path) -> bytes:
    """Return a message or a mailbox, without the byte order mark or the lone carriage returns that editors may save."""
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        data = decode(data).encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def parse(data: bytes) -> Message:
    return email.message_from_bytes(data.lstrip(), policy=_Policy())


def decode_words(header: str) -> str:
    """Return a header's text, with its encoded words (RFC 2047) decoded."""

    def decoded(words: re.Match[str]) -> str:
        with suppress(errors.HeaderParseError):
            pieces = decode_header(words[0])
            return "".join(decode(data, (charset or "").partition("*")[0]) for data, charset in pieces)
        return "\ufffd"

    return _ENCODED_WORDS.sub(decoded, header)


def parts_of(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [inner for inner in payload if isinstance(inner, Message)]


def content_of(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    if not isinstance(content, bytes):
        return b""
    if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):  # It comes back undecoded.
        letters = re.sub(rb"[^A-Za-z0-9+/]", b"", content)
        return base64.b64decode(letters[: len(letters) // 4 * 4])
    return content


def text_of(part: Message) -> str:
    text = decode(content_of(part), part.get_content_charset() or "")
    if str(part.get_param("format", "")).lower() == "flowed":  # RFC 3676: a line that ends in a space goes on.
        space = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        return re.sub(r"(?m)(?<=[^\n])(?<!^--) \r?\n(?![>\r\n]) ?", space, text)
    return text


def is_damaged(part: Message) -> bool:
    """Return whether some of a part may be missing. Faults in its content are known only once that has been read."""
    return any(isinstance(defect, _DAMAGE) for defect in part.defects)


def content_id_of(part: Message) -> str:
    return str(part.get("Content-ID", "")).strip("<> ")
