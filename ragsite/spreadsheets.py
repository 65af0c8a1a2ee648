"""CSV export for spreadsheets: UTF-8 with a byte order mark, and escaped against formula injection."""

import csv
import io
import re
from collections.abc import Iterable

FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")


def as_csv(rows: Iterable[Iterable[object]], is_continued: bool = False) -> bytes:
    output = io.StringIO()
    csv.writer(output).writerows(map(_as_text, row) for row in rows)
    return output.getvalue().encode("utf-8" if is_continued else "utf-8-sig")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
