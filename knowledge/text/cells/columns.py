"""Types one column, from the values that a spreadsheet stores or else from the text."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from knowledge.text.cells.dates import DAY_FIRST, MONTH_FIRST, date_in, has_date_shape, stated_orders, stored_date
from knowledge.text.cells.numbers import COMMA, POINT, Shape, evident_marks, number_in, number_shape, shapes_of
from knowledge.text.cells.units import CURRENCY, currency_code
from knowledge.text.tables import CellType, Measure, Value

MIN_TYPED_SHARE = 0.6
MAX_DIGITS = 15  # More than a float holds exactly.
NO_VALUE = re.compile(r"[-—?. ]*|n\.?/?[am]\.?|nil|none|null|nan|tb[acd]|unknown|#\S+[!?A]|\[redacted\]", re.I)
_IDENTIFIER = re.compile(
    r"(?:\b(?:id|code|no|nr|number|ref|reference|account|acct|serial|version|extension|ext|pin|key)|\S\s*#|nummer)\W*$"
    r"|^(?:id|code)\b|\b(?:(?:tele)?phone|telefon|tel|mobile|fax|zip|postcode|plz|sku|ean|upc|isbn|iban|ssn|barcode)\W*$",
    re.I,
)
_COUNT = re.compile(r"\b(?:(?:number|no\.?|#) of|total|count|per|by)\b", re.I)
_CURRENCY = re.compile(CURRENCY)
_DATE, _NUMBER = Measure(CellType.DATE), Measure(CellType.NUMBER)

Stored = float | datetime.date | None


@dataclass
class Conventions:
    """The decimal marks and the orders of day and month that cells show beyond doubt."""

    marks: set[str] = field(default_factory=set)
    orders: set[str] = field(default_factory=set)


class ColumnReader:
    def __init__(self, header: str, texts: Sequence[str], stored: Sequence[Stored], skipped: Collection[int]) -> None:
        self.texts, self.stored, self.skipped = texts, stored, skipped
        self.shapes = shapes_of(texts)
        counts = Counter(self.shapes)
        counts.subtract(self.shapes[row] for row in skipped)
        self.numbers = {shape: parsed for shape in counts if (parsed := number_shape(shape))}
        dated = {shape for shape in counts if shape not in self.numbers and has_date_shape(shape)}
        self.filled = sum(count for shape, count in counts.items() if not NO_VALUE.fullmatch(shape))
        likely = max(sum(counts[shape] for shape in (*self.numbers, *dated)), len(stored) - stored.count(None))
        self.is_text = not likely or likely < self.filled * MIN_TYPED_SHARE or self._holds_identifiers(header)
        unread = {} if self.is_text else {t: s for t, s, v in zip(texts, self.shapes, stored, strict=True) if v is None}
        self.dates = {text: date for text, shape in unread.items() if shape in dated and (date := date_in(text))}
        self.conventions = Conventions(
            evident_marks((text, self.numbers[shape]) for text, shape in unread.items() if shape in self.numbers),
            {DAY_FIRST if date.day_first else MONTH_FIRST for date in self.dates.values() if not all(date)}
            or stated_orders(header),
        )

    def read(self, table: Conventions) -> tuple[list[Value], list[Measure | None]]:
        """Return each row's value and measure, or nothing for a column of text."""
        if self.is_text:
            return [], []
        mark, orders = self._decimal_mark(table), self.conventions.orders or table.orders
        order = next(iter(orders)) if len(orders) == 1 else None
        shown = {shape: Measure(parsed.type, parsed.unit) for shape, parsed in self.numbers.items()}
        values: list[Value] = [None] * len(self.texts)
        measures: list[Measure | None] = [None] * len(self.texts)
        for row, (text, shape, stored) in enumerate(zip(self.texts, self.shapes, self.stored, strict=True)):
            if row in self.skipped:
                continue
            if isinstance(stored, datetime.date):
                values[row], measures[row] = stored_date(stored), _DATE
            elif stored is not None:
                if math.isfinite(stored):
                    values[row], measures[row] = _compact(stored), shown.get(shape) or _measure_in(text)
            elif parsed := self.numbers.get(shape):
                if not (own := _mark_for(parsed, mark)):
                    return [], []
                values[row], measures[row] = _compact(number_in(text, parsed, own)), shown[shape]
            elif date := self.dates.get(text):
                if order is None and all(date) and date.day_first != date.month_first:
                    return [], []
                values[row] = (date.month_first if order == MONTH_FIRST else date.day_first) or date.month_first
                measures[row] = _DATE
        typed = len(values) - values.count(None)
        return (values, measures) if typed and typed >= self.filled * MIN_TYPED_SHARE else ([], [])

    def is_in_full(self, row: int) -> bool:
        """Return whether a value needs no scale: the cell names its own, or shows less than it stores."""
        shape, stored = self.numbers.get(self.shapes[row]), self.stored[row]
        if shape is None or shape.scale != 1:
            return shape is not None
        if not isinstance(stored, int | float):
            return False
        shown = abs(number_in(self.texts[row], shape, min(shape.decimal_marks, key=[POINT, COMMA].index)))
        return abs(stored) > max(shown * 400, 1)

    def _decimal_mark(self, table: Conventions) -> str | None:
        if marks := self.conventions.marks or table.marks:
            return next(iter(marks)) if len(marks) == 1 else None
        # "1,234" is read as thousands, unless its currency sign follows it, as where commas are decimal.
        in_doubt = [(shape, parsed) for shape, parsed in self.numbers.items() if parsed.has_mark]
        is_grouped = all(POINT not in shape and (p.type != CellType.MONEY or p.start) for shape, p in in_doubt)
        return POINT if is_grouped else None

    def _holds_identifiers(self, header: str) -> bool:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header[-200:])
        plain = all(shape.type == CellType.NUMBER and not shape.unit for shape in self.numbers.values())
        if self.numbers and plain and _IDENTIFIER.search(words) and not _COUNT.search(words):
            is_bare = all(shape.is_bare or shape.is_negative for shape in self.numbers.values())
            if is_bare or "version" in words.lower():
                return True
        bare = {shape for shape, parsed in self.numbers.items() if parsed.is_bare and len(shape) > 1}
        if any(shape.count("9") > (8 if shape[0] == "+" else MAX_DIGITS) for shape in bare):
            return True
        if len(bare) == 1 == len(self.numbers) and self.filled > 2 and min(bare).startswith("9" * 11):
            return True
        return bool(bare) and any(t[:1] == "0" and s in bare for t, s in zip(self.texts, self.shapes, strict=True))


def _mark_for(shape: Shape, column_mark: str | None) -> str | None:
    if not shape.has_mark:
        return POINT
    return min(shape.decimal_marks) if len(shape.decimal_marks) == 1 else column_mark


def _measure_in(text: str) -> Measure:
    """Return the measure of a stored number whose format is out of the ordinary."""
    if currency := _CURRENCY.search(text):
        return Measure(CellType.MONEY, currency_code(currency[0]))
    return Measure(CellType.PERCENTAGE) if "%" in text else _NUMBER


def _compact(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
