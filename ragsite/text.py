"""The one sanitiser for text on its way into the database."""

import re
import unicodedata
from collections.abc import Sequence

from django.utils.translation import gettext

# PostgreSQL rejects NUL and lone surrogates; the other controls could drive a terminal.
_UNSTORABLE = re.compile(
    "\x1b\\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff\xad]"
)
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
BOOLEAN_WORDS = dict.fromkeys(("true", "on", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "off", "no", "n", "0"), False
)


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", _LINE_BREAK.sub("\n", _UNSTORABLE.sub("", text)))


def clean_line(text: str) -> str:
    return " ".join(clean(text).split())


def shorten(text: str, limit: int) -> str:
    """Return the text as one line of at most `limit` characters, cut between words if possible."""
    line = clean_line(text)
    if len(line) <= limit:
        return line
    return line[: limit - 1].rsplit(" ", 1)[0] + "…"


def first_lines(lines: Sequence[str], limit: int, unlisted: int = 0) -> list[str]:
    """Return up to `limit` cleaned lines, plus one that counts the rest and the `unlisted` ones dropped earlier."""
    unlisted += len(lines[limit:])
    more = [gettext("And {unlisted:,} more.").format(unlisted=unlisted)] if unlisted else []
    return [*map(clean_line, lines[:limit]), *more]


def whole_number_in(text: str) -> int | None:
    """Return the text as a whole number that fits a database integer, or None if it is not one."""
    return int(text) if text.isdecimal() and len(text) < 10 else None
