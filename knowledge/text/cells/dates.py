"""Reads dates as tables print them."""

import datetime
import re
from typing import NamedTuple

MAX_LENGTH = 48
DAY_FIRST, MONTH_FIRST = "day first", "month first"
_MONTH_NAMES = (  # In English, German, French, Spanish, Italian, Dutch and Portuguese.
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_TIME = (
    r"(?:(?:T|,? |, at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<zone>Z|UTC|GMT|[-+]\d\d:?\d\d))?)?"
)
_NAME, _DAY = r"(?P<name>[^\W\d_]{3,10})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_SPELLINGS = [
    re.compile(f"{_WEEKDAY}{spelling}{_TIME}[*†‡]?", re.I | re.A * ("name" not in spelling))
    for spelling in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?P<gap>[-/]|\. ?)(?P<next>\d\d?)(?P=gap)(?P<year>\d{4}|\d\d)",
        rf"{_DAY}(?: of | de |[- /])?{_NAME}(?: de |, |[- /])?(?P<year>\d{{4}}|\d\d)",
        rf"{_NAME}[- ]{_DAY}(?:, ?|[- ])(?P<year>\d{{4}})",
        rf"{_NAME}(?: de |, |[- /])(?P<year>\d{{4}})",
        r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일])?",
    )
]
_STATED_ORDERS = {DAY_FIRST: re.compile(r"\bdd?\W?mm?\W?yy", re.I), MONTH_FIRST: re.compile(r"\bmm?\W?dd?\W?yy", re.I)}


class Date(NamedTuple):
    """A cell in ISO 8601 under each order of day and month; None where that order gives no date."""

    day_first: str | None
    month_first: str | None


def has_date_shape(shape: str) -> bool:
    return 6 <= len(shape) <= MAX_LENGTH and "99" in shape and any(form.fullmatch(shape) for form in _SPELLINGS)


def date_in(text: str) -> Date | None:
    if not (match := next(filter(None, (form.fullmatch(text) for form in _SPELLINGS)), None)):
        return None
    parts = match.groupdict()
    if "first" not in parts:
        month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
        date = Date(*[_iso(parts, month, parts.get("day"))] * 2)
    elif parts["gap"][0] == ".":  # No country puts the month first with points. "1.2.10" is a version.
        is_version = len(parts["year"]) == 2 and len(parts["first"] + parts["next"]) < 4
        date = Date(*[None if is_version else _iso(parts, int(parts["next"]), parts["first"])] * 2)
    else:
        date = Date(_iso(parts, int(parts["next"]), parts["first"]), _iso(parts, int(parts["first"]), parts["next"]))
    return date if any(date) else None


def stated_orders(header: str) -> set[str]:
    return {order for order, pattern in _STATED_ORDERS.items() if pattern.search(header)}


def stored_date(date: datetime.date) -> str:
    return date.isoformat().partition(".")[0].removesuffix("T00:00:00")


def _iso(parts: dict[str, str], month: int, day: str | None) -> str | None:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 50 else 1900
    try:
        date = datetime.date(year, month, int(day or 1)).isoformat()
        if not parts["hour"]:
            return date if day else date[:7]
        hour = int(parts["hour"])
        if parts["half"]:
            hour = hour % 12 + 12 * (parts["half"].lower() == "p")
        time = datetime.time(hour, int(parts["minute"]), int(parts["second"] or 0))
    except ValueError:
        return None
    zone = parts["zone"] or ""
    return f"{date}T{time}{zone and ('+00:00' if zone.isalpha() else f'{zone[:3]}:{zone[-2:]}')}"
