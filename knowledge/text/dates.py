"""Reads a date as people write it, and refuses to guess at one that could mean two days."""

import calendar
import datetime
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from django.utils import dates, translation

LANGUAGES = ("de", "fr", "es", "it", "nl", "pt", "pl", "ru")  # Whose names of months are known, besides English.
YEARS = range(1900, 2200)

_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|[.º°])?"
_MONTH = r"(?P<name>[^\W\d_]{3,12})\.?"
_YEAR = r"(?P<year>\d{4})"
_FORMS = [
    re.compile(rf"(?:[^\W\d_]{{2,10}}\.?,? )??(?:{form})(?!\d|[./-]\d)", re.I)  # After a weekday, or "the".
    for form in (
        rf"{_YEAR}(?P<sign>[-/.])(?P<month>\d\d?)(?P=sign)(?P<day>\d\d?)",
        rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        r"(?P<first>\d\d?)(?P<sign>[-/.])(?P<second>\d\d?)(?P=sign)(?P<year>\d{4}|\d\d)",
        rf"{_DAY}(?: day)?(?: of | de |[ /-])?{_MONTH}(?:,? | de |[/-])?{_YEAR}",
        rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}",
    )
]
_MONTH_ALONE = re.compile(rf"{_MONTH},?(?: de)? {_YEAR}(?!\d)", re.I)


class WrittenDate(NamedTuple):
    date: datetime.date | None  # None if it is ambiguous, as 03/04/2025 is.
    length: int
    has_day: bool = True  # If not, `date` is the first of its month.

    @property
    def last_day(self) -> datetime.date | None:
        if self.date is None or self.has_day:
            return self.date
        return self.date.replace(day=calendar.monthrange(self.date.year, self.date.month)[1])


def date_at_start(text: str) -> WrittenDate | None:
    """Return the date with which the text opens, or None if it opens with none."""
    for form in (*_FORMS, _MONTH_ALONE):
        if not (match := form.match(text)):
            continue
        parts = match.groupdict()
        if "first" in parts:
            return WrittenDate(_in_either_order(parts), match.end())
        month = int(parts["month"]) if "month" in parts else _month_named(parts["name"])
        if date := _date(int(parts["year"]), month, int(parts.get("day", 1))):
            return WrittenDate(date, match.end(), "day" in parts)
    return None


def _in_either_order(parts: dict[str, str]) -> datetime.date | None:
    first, second, year = (int(parts[name]) for name in ("first", "second", "year"))
    possible = {_date(year, first, second), _date(year, second, first)} - {None}
    return possible.pop() if len(possible) == 1 else None


def _date(year: int, month: int, day: int) -> datetime.date | None:
    try:
        return datetime.date(year, month, day) if year in YEARS else None
    except ValueError:
        return None


def _month_named(name: str) -> int:
    return _months_in("en").get(_plain(name)) or next(
        filter(None, (_months_in(language).get(_plain(name)) for language in LANGUAGES)), 0
    )


@cache
def _months_in(language: str) -> dict[str, int]:
    """Return the months by name and by abbreviation, from Django's translations."""
    with translation.override(language):
        tables = (dates.MONTHS, dates.MONTHS_ALT, dates.MONTHS_AP, dates.MONTHS_3)
        return {_plain(str(name).rstrip(".")): number for table in tables for number, name in table.items()}


def _plain(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", name.casefold()) if not unicodedata.combining(c))
