"""What the readers of XLSX, XLS and ODS share. Each fills a `Sheet`, and `read_sheets` takes what is shown."""

import datetime

from knowledge.parsing.number_formats import date_parts, format_number, format_text

DAYS_FROM_1900_TO_1904 = 1462
LAST_DAY = 2958465  # 31 December 9999.
# These follow the reader's locale, so 03-04-24 would be a guess at which number is the month.
LOCAL_DATE_FORMATS = {
    **dict.fromkeys((14, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58), "yyyy-mm-dd"),
    22: "yyyy-mm-dd hh:mm",
}

Stored = float | datetime.date | None


def as_displayed(value: float | str, number_format: str) -> str:
    if isinstance(value, str):
        return format_text(value, number_format) if value else ""
    try:
        if number_format.lower() not in {"general", "@", ""}:
            return format_number(value, number_format)
    except (ValueError, ArithmeticError):
        pass
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def displayed_and_stored(number: float, number_format: str, counts_from_1904: bool) -> tuple[str, Stored]:
    """Return a number's text, and what it stands for: itself, a date, or nothing for a time of day or a duration."""
    parts = date_parts(number_format)
    if not parts:
        return as_displayed(number, number_format), float(f"{number:.15g}")
    number += DAYS_FROM_1900_TO_1904 * (counts_from_1904 and "[" not in parts)
    text = as_displayed(number, number_format)
    if "[" in parts or not (parts & {"y", "d"} or parts == {"m"}) or not 1 <= number < LAST_DAY:
        return text, None
    # Excel counts a 29 February 1900.
    return text, datetime.datetime(1899, 12, 30) + datetime.timedelta(days=number < 60, seconds=round(number * 86400))


def link_address(target: str, location: str) -> str:
    """Return a link's address. One within the workbook leads to its sheet."""
    if target:
        return f"{target}#{location}" if location else target
    sheet = location.lstrip("#").rpartition("!")[0].removeprefix("'").removesuffix("'").replace("''", "'")
    return f"#{sheet}" if sheet else ""
