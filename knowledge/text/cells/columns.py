"""Types one column, from the values that a spreadsheet stores or else from the text."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from knowledge.text.cells.dates import DAY_FIRST, MONTH_FIRST, date_in, has_date_shape, stated_orders, stored_date
from knowledge.text.cells.numbers import COMMA, POINT, evident_marks, number_in, number_shape, shapes_of
from knowledge.text.cells.units import CURRENCY, currency_code
from knowledge.text.tables import CellType, Measure, Value

MIN_TYPED_SHARE = 0.6
MAX_DIGITS = 15  # A float holds no more exactly.
NO_VALUE = re.compile(r"[-–—?. ]*|n\.?/?[am]\.?|nil|none|null|nan|tb[acd]|unknown|#\S+[!?A]|\[redacted\]", re.I)
_IDENTIFIER = re.compile(
    r"(?:\b(?:id|code|no|nr|number|ref|reference|account|acct|serial|version|extension|ext|pin|key)|\S ?#|nummer)\W*$"
    r"|^(?:id|code)\b|\b(?:(?:tele)?phone|telefon|tel|mobile|fax|zip|postcode|plz|sku|ean|upc|isbn|iban|ssn|barcode)\W*$",
    re.I,
)
_NUMBERING = re.compile(r"\b(?:version|release|section|clause|paragraph|§)\W*$", re.I)  # Where 1.10 follows 1.9.
_COUNT = re.compile(r"\b(?:(?:number|no\.?|#) of|total|count|per|by)\b", re.I)
_CURRENCY = re.compile(CURRENCY)
_FORMATTED_CODE = re.compile(r"[^/]*9[-) ]+9[^/]*")  # A phone number or the like, but no fraction.
_DATE, _NUMBER = Measure(CellType.DATE), Measure(CellType.NUMBER)

Stored = float | datetime.date | None
Typed = tuple[Value, Measure | None]
_UNTYPED: Typed = None, None


class _Ambiguous(Exception):
    pass


@dataclass
class Conventions:
    """The decimal marks and the orders of day and month that cells show beyond doubt."""

    marks: set[str] = field(default_factory=set)
    orders: set[str] = field(default_factory=set)


class ColumnReader:
    def __init__(self, header: str, texts: list[str], stored: list[Stored], skipped: Collection[int]) -> None:
        for row in skipped:
            texts[row], stored[row] = "", None
        self.texts, self.stored = texts, stored
        distinct = Counter(texts)
        self.shapes = dict(zip(distinct, shapes_of(list(distinct)), strict=True))
        counts = self.counts = dict.fromkeys(self.shapes.values(), 0)
        for shape, count in zip(self.shapes.values(), distinct.values(), strict=True):
            counts[shape] += count
        self.numbers = {shape: parsed for shape in counts if (parsed := number_shape(shape))}
        self.measures = {shape: Measure(parsed.type, parsed.unit) for shape, parsed in self.numbers.items()}
        dated = {shape for shape in counts if shape not in self.numbers and has_date_shape(shape)}
        self.filled = sum(count for shape, count in counts.items() if not NO_VALUE.fullmatch(shape))
        self.stored_count = len(stored) - stored.count(None)
        likely = max(sum(counts[shape] for shape in (*self.numbers, *dated)), self.stored_count)
        self.is_text = not likely or likely < self.filled * MIN_TYPED_SHARE or self._holds_identifiers(header)
        # The cells that have only their text, with their shapes.
        self.unread = {} if self.is_text else self.shapes
        if self.unread and self.stored_count:
            self.unread = {text: self.shapes[text] for text, value in zip(texts, stored, strict=True) if value is None}
        self.dates = {text: date for text, shape in self.unread.items() if shape in dated and (date := date_in(text))}
        self.conventions = Conventions(
            evident_marks(self.unread, self.numbers),
            {DAY_FIRST if date.day_first else MONTH_FIRST for date in self.dates.values() if not all(date)}
            or stated_orders(header),
        )

    def read(self, table: Conventions) -> tuple[list[Value], Sequence[Measure | None]]:
        """Return each row's value and measure, or nothing for a column of text."""
        if self.is_text:
            return [], []
        mark, orders = self._decimal_mark(table), self.conventions.orders or table.orders
        order = next(iter(orders)) if len(orders) == 1 else None
        try:
            parsed = {text: self._parsed(text, shape, mark, order) for text, shape in self.unread.items()}
        except _Ambiguous:
            if self.stored_count < self.filled * MIN_TYPED_SHARE:
                return [], []
            parsed = dict.fromkeys(self.unread, _UNTYPED)
        cells = [
            parsed[text] if stored is None else self._stored(text, stored)
            for text, stored in zip(self.texts, self.stored, strict=True)
        ]
        values = [value for value, _ in cells]
        typed = len(values) - values.count(None)
        is_typed = typed and typed >= self.filled * MIN_TYPED_SHARE
        return (values, [measure for _, measure in cells]) if is_typed else ([], [])

    def is_in_full(self, row: int) -> bool:
        """Return whether a value needs no scale: the cell names its own, or shows less than it stores."""
        shape, stored = self.numbers.get(self.shapes[self.texts[row]]), self.stored[row]
        if shape is None or shape.scale != 1:
            return shape is not None
        if not isinstance(stored, int | float):
            return False
        shown = abs(number_in(self.texts[row], shape, POINT if POINT in shape.decimal_marks else COMMA))
        if shape.has_mark and len(shape.decimal_marks) == 2:  # As 1.234 for 1234, where commas are decimal.
            shown = max(shown, abs(number_in(self.texts[row], shape, COMMA)))
        return abs(stored) > max(shown * 400, 1)

    def _parsed(self, text: str, shape: str, mark: str | None, order: str | None) -> Typed:
        if number := self.numbers.get(shape):
            if len(number.decimal_marks) == 1:
                (mark,) = number.decimal_marks
            elif number.has_mark and mark is None:
                raise _Ambiguous
            return _compact(number_in(text, number, mark or POINT)), self.measures[shape]
        if not (date := self.dates.get(text)):
            return _UNTYPED
        if order is None and all(date) and date.day_first != date.month_first:
            raise _Ambiguous
        return (date.month_first if order == MONTH_FIRST else date.day_first) or date.month_first, _DATE

    def _stored(self, text: str, stored: float | datetime.date) -> Typed:
        if isinstance(stored, datetime.date):
            return stored_date(stored), _DATE
        shape = self.shapes[text]
        measure = self.measures.get(shape) or _measure_of_format(shape)
        return (_compact(float(stored)), measure) if measure and math.isfinite(stored) else _UNTYPED

    def _decimal_mark(self, table: Conventions) -> str | None:
        """Return how to read a cell such as "1.234", from the column's other cells or else the table's."""
        if own := self.conventions.marks:
            return min(own) if len(own) == 1 and not self._is_mistyped(min(own)) else None
        used = {
            mark
            for shape, parsed in self.numbers.items()
            for mark in (POINT, COMMA)
            if mark in shape[parsed.start : parsed.end]
        }
        if used == {POINT}:
            has_whole_numbers = not all(parsed.has_mark for parsed in self.numbers.values())
            return (
                COMMA if table.marks == {COMMA} else POINT if table.marks == {POINT} and not has_whole_numbers else None
            )
        # "1,234" is thousands, unless something points to decimal commas, as a currency sign after it does.
        is_followed = any(
            parsed.has_mark and parsed.type != CellType.NUMBER and not shape[: parsed.start].strip("-+( ")
            for shape, parsed in self.numbers.items()
        )
        return POINT if used == {COMMA} and (table.marks == {POINT} or not (table.marks or is_followed)) else None

    def _is_mistyped(self, mark: str) -> bool:
        """Return whether the sign of a decimal mark is a rare one, such as "8,41" among "8,417" and "912"."""
        kinds: Counter[str] = Counter()
        for shape, parsed in self.numbers.items():
            if mark in shape[parsed.start : parsed.end] or not parsed.has_mark:
                kinds["whole" if not parsed.has_mark else "sure" if len(parsed.decimal_marks) == 1 else "unsure"] += (
                    self.counts[shape]
                )
        return kinds["whole"] > 0 and 0 < kinds["sure"] * 4 < kinds["unsure"]

    def _holds_identifiers(self, header: str) -> bool:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header[-200:])
        if self.numbers and not _COUNT.search(words):
            is_count = words.lower() == "number" and len(self.numbers) > 1
            if _IDENTIFIER.search(words) and all(shape.is_bare for shape in self.numbers.values()) and not is_count:
                return True
            if _NUMBERING.search(words) and all(not shape.strip("9.") for shape in self.numbers):
                return True
        bare = {shape for shape, parsed in self.numbers.items() if parsed.is_bare and len(shape) > 1}
        if any(shape.count("9") > (8 if shape[0] == "+" else MAX_DIGITS) for shape in bare):
            return True
        if len(bare) == 1 == len(self.numbers) and self.filled > 2 and min(bare).startswith("9" * 11):
            return True
        return bool(bare) and any(text[:1] == "0" and shape in bare for text, shape in self.shapes.items())


def _measure_of_format(shape: str) -> Measure | None:
    """Return the measure of a stored number whose format is out of the ordinary, or None if it masks the number."""
    if ("9" not in shape and "-" not in shape) or _FORMATTED_CODE.fullmatch(shape[:100]):
        return None
    if currency := _CURRENCY.search(shape):
        return Measure(CellType.MONEY, currency_code(currency[0]))
    return Measure(CellType.PERCENTAGE) if "%" in shape else _NUMBER


def _compact(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
