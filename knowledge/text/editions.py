"""Tells the name that a document's editions share from the words that mark one of them."""

import re
from typing import NamedTuple

from knowledge.text.quotes import words_of

_MARK = re.compile(
    r"""(?<![^\W_])(?:
      (?:fy\ ?)?(?P<year>(?:19|20)\d\d)(?:[/–-]\d\d(?:\d\d)?(?:-\d\d)?)?
    | (?:v|ver\.?|version|rev\.?|revision|edition|issue)[ _]?(?P<version>\d{1,4}(?:\.\d{1,4})*)
    | (?P<ordinal>\d{1,2})(?:st|nd|rd|th)\ edition
    | final|draft|old|new|copy(?:\ of)?|updated|revised|current|latest|edition|effective(?:\ from)?
    )(?![^\W_])|\(\d\)""",
    re.I | re.VERBOSE,
)


class Edition(NamedTuple):
    series: str  # "travel policy", for "Travel policy 2025 (v2)".
    year: int
    version: tuple[int, ...]


def edition_of(title: str, file_title: str) -> Edition:
    """Return the series from the title, and the year and version from it or else from the file's name."""
    marks = [*_MARK.finditer(title), *_MARK.finditer(file_title)]
    year = next((int(mark["year"]) for mark in marks if mark["year"]), 0)
    version = next(filter(None, (mark["version"] or mark["ordinal"] for mark in marks)), "")
    series = " ".join(words_of(_MARK.sub(" ", title).casefold()))
    return Edition(series, year, tuple(map(int, filter(None, version.split(".")))))
