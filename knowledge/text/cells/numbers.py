"""Reads numbers as tables print them. A cell is parsed by its shape, which a long column has few of."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from knowledge.text.cells.units import CURRENCY, SCALE, SCALES, UNIT, currency_code
from knowledge.text.tables import CellType

MAX_LENGTH = 48
POINT, COMMA = ".", ","
_SHAPES = str.maketrans("012345678０１２３４５６７８９−–‐‑－’．，％（）", "9" * 19 + "-----'.,%()")
_NUMBER = re.compile(
    rf"(?P<before>[-+( ]{{0,3}}(?:(?P<currency>{CURRENCY})[-+( ]{{0,3}})?)"
    r"(?P<digits>(?:9+(?:[,.' ]9+)*|\.9+)(?:[eE][-+]?99?)?)(?P<no_cents>[.,]--?)?"
    rf"(?P<after>(?: ?[-)])?(?: ?(?P<scale>{SCALE})\b\.?)??"
    rf"(?: ?(?:(?P<percent>%)|(?P<last_currency>{CURRENCY})|(?P<unit>{UNIT})))?(?: ?[-)])?)"
    r"(?: ?(?:[*†‡]{1,3}|\[[9a-z]{1,2}\]))?"  # A footnote mark.
)
_SPELLINGS = {
    POINT: re.compile(r"(?:9*|9{1,3}(?P<gap>[,' ])999(?:(?P=gap)999)*|99?(?:,99)+,999)(?:\.9+)?(?:[eE].*)?"),
    COMMA: re.compile(r"(?:9+|9{1,3}(?P<gap>[.' ])999(?:(?P=gap)999)*)(?:,9+)?(?:[eE].*)?"),
}
_TO_FLOAT = {
    POINT: str.maketrans("−–‐‑－．", "-----.", ",，'’ "),
    COMMA: str.maketrans(",，−–‐‑－", "..-----", ".．'’ "),
}


class Shape(NamedTuple):
    start: int  # Of the digits.
    end: int
    decimal_marks: frozenset[str]  # Those with which the digits make a number.
    has_mark: bool
    is_negative: bool
    type: CellType
    unit: str
    scale: int
    is_bare: bool  # Nothing but digits, as an identifier is.


def shapes_of(texts: Sequence[str]) -> list[str]:
    """Return each line of text with all its digits as 9."""
    return "\n".join(texts).translate(_SHAPES).split("\n") if texts else []


def number_shape(shape: str) -> Shape | None:
    return _number_shape(shape) if len(shape) <= MAX_LENGTH and "9" in shape else None


@lru_cache(maxsize=4096)
def _number_shape(shape: str) -> Shape | None:
    if not (match := _NUMBER.fullmatch(shape)):
        return None
    if re.fullmatch(r"9+[eE]9+", shape):  # More often a code than a power of ten.
        return None
    digits, before, after = match["digits"], match["before"], match["after"]
    currency = match["currency"] or match["last_currency"]
    marks = frozenset(mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(digits))
    signs = sum(map((before + after).count, "-+("))
    if not marks or signs > 1 or before.count("(") != after.count(")"):
        return None
    scale, unit = match["scale"] or "", match["unit"] or ""
    if currency and unit.lower() in SCALES:
        scale, unit = unit, ""
    if (currency and (unit or match["percent"])) or (0 < len(scale) < 3 and not currency and scale not in {"k", "bn"}):
        return None  # Such as "12B", which may be a seat.
    if unit in {"A", "s"} and " " not in after:
        return None  # Such as "12A" and "1990s".
    if len(marks) == 2 and POINT in digits and (scale or match["percent"] or match["currency"] in {"$", "£", "US$"}):
        marks = frozenset(POINT)
    cell_type = CellType.MONEY if currency else CellType.PERCENTAGE if match["percent"] else CellType.NUMBER
    return Shape(
        *match.span("digits"),
        decimal_marks=marks,
        has_mark=POINT in digits or COMMA in digits,
        is_negative=bool(signs) and "+" not in before,
        type=cell_type,
        unit=currency_code(currency) if currency else unit,
        scale=SCALES.get(scale.lower(), 1),
        is_bare=not shape.strip("9 +"),
    )


def evident_marks(cells: Mapping[str, str], numbers: Mapping[str, Shape]) -> set[str]:
    """Return the decimal marks that some cell cannot be read without. `cells` gives each text's shape."""
    used = {shape: numbers[shape] for shape in numbers.keys() & cells.values()}
    marks = {mark for shape in used.values() if len(shape.decimal_marks) == 1 for mark in shape.decimal_marks}
    in_doubt = {shape: each.start for shape, each in used.items() if each.has_mark and len(each.decimal_marks) == 2}
    openings = (
        {text[in_doubt[shape] :][:2] for text, shape in cells.items() if shape in in_doubt} if in_doubt else set()
    )
    return marks | {mark for mark in (POINT, COMMA) if f"0{mark}" in openings}


def number_in(text: str, shape: Shape, decimal_mark: str) -> float:
    digits = text[shape.start : shape.end]
    number = float(digits if digits.isdigit() else digits.translate(_TO_FLOAT[decimal_mark]))
    if shape.type == CellType.PERCENTAGE or shape.scale != 1:
        number = rounded(number / 100 if shape.type == CellType.PERCENTAGE else number * shape.scale)
    return -number if shape.is_negative else number


def rounded(number: float) -> float:
    """Return a number without the error that binary arithmetic adds."""
    return float(f"{number:.15g}")
