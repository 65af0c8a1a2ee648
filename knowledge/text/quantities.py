"""Finds the quantities in a text, each with its sign, unit and bound. The words are English."""

import re
from dataclasses import dataclass
from decimal import Decimal

from knowledge.text.terms import folded, terms_of
from knowledge.text.tokens import with_plain_signs


def _words(text: str) -> list[str]:
    return text.split()


_SMALL = _words(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
)
_TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
_ORDINALS = _words("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
_CARDINALS = {word: value for value, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_VALUES = _CARDINALS | {word: value for value, word in enumerate(_ORDINALS, 1)} | {"once": 1, "twice": 2, "dozen": 12}
_COMPOUND = rf"(?:{'|'.join(_TENS)})[-\ ](?:{'|'.join(_SMALL[1:10])})"
_CARDINAL = re.compile(rf"\b(?:{_COMPOUND}|{'|'.join(_CARDINALS)})\b", re.I)
_AMBIGUOUS_NUMBERS = {"one", "once", "first", "second"}  # "One of the", "once you have", "first, open".
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9}
_UNITS = {
    **{unit: unit for unit in _words("second minute hour day week month year % $ € £ ¥ km mile kg gb mb am pm °c °f")},
    **{"min": "minute", "hr": "hour", "percent": "%", "per cent": "%", "kilometre": "km", "kilometer": "km"},
    **{"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "gbp": "£", "a.m": "am", "p.m": "pm"},
}
_QUANTITY = re.compile(
    rf"""(?P<sign>(?<![\w%°)\]-])(?<![\d%]\ )-|\b(?:minus|negative)\ )?  # A dash after a number makes a range.
    (?:(?P<currency>[$€£¥]|\b(?:usd|eur|gbp))\ ?(?P<inner_sign>-)?)?
    (?: (?:(?P<whole>\d{{1,9}})\ +)?(?P<numerator>\d)⁄(?P<denominator>[1-9]\d?)\ ?
      | (?P<digits>(?:(?<![^\s($€£¥-])\.)?\d+(?:[.,]\d+)*)(?::00)?
      | \b(?P<words>{_COMPOUND}|{"|".join(_VALUES)})\b )
    (?:\ ?(?P<scale>{"|".join(_SCALES)})\b)?
    (?:\)?[-\ ]?(?:(?:working|business|calendar|paid|full|unused)\ )?
       (?P<unit>{"|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))})s?(?!\w))?""",
    re.I | re.VERBOSE,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?P<separator>[.,])\d{2,3}(?=(?P=separator)))*[.,]\d{3}")

_MORE, _LESS = "more|greater|higher|longer|larger|older|later", "less|fewer|lower|shorter|smaller|younger|earlier"
# In the order in which they are tried. "+" and "-" give a direction, and leave open whether the value itself counts.
_BOUNDS_BEFORE = [
    (bound, re.compile(rf"(?:{pattern}) ?\(?$", re.I))
    for bound, pattern in (
        ("≤", rf"≤|\b(?:at most|not? (?:{_MORE}) than|(?:{_LESS}) than or equal to|not (?:to )?exceed(?:ing)?)"),
        ("≥", rf"≥|\b(?:at least|not? (?:{_LESS}) than|(?:{_MORE}) than or equal to)"),
        ("≤", r"\bmax(?:imum\b|\b\.?)(?:(?: [a-z]+){0,4} (?:of|is)|:)?"),
        ("≥", r"\bminimum\b(?:(?: [a-z]+){0,4} (?:of|is)|:)?"),
        (">", rf"(?<![-=])(?<=[\w,(] )>|(?<=\s)>(?! )|\b(?:{_MORE}) than"),
        ("<", rf"<|\b(?:{_LESS}) than"),
        ("-", r"\b(?:up to|under|below|within|before|until|prior to)"),
        ("", r"\b(?:carr(?:y|ies|ied)|roll(?:s|ed)?|hand(?:s|ed)?|spread|paid|repaid|split) over"),
        ("+", r"\b(?:over|above|beyond|after|exceed(?:s|ing)?|in excess of)"),
    )
]
_BOUNDS_AFTER = [
    ("≥", re.compile(rf"\+(?!\d)|(?: ?[a-z]+)? (?:or (?:{_MORE}|above|over)|and (?:above|over|up))\b(?! ?\d)", re.I)),
    ("≤", re.compile(rf"(?: ?[a-z]+)? (?:or (?:{_LESS}|below|under)|and (?:below|under)|at most)\b(?! ?\d)", re.I)),
]
_BACKWARD = re.compile(r" (?:before|prior|ahead|in advance)\b", re.I)  # "No later than 2 days before" is 2 or more.
_REVERSED = str.maketrans("<≤>≥", ">≥<≤")
_NEAR_CHARS = 60
_UPWARD = {">", "≥", "+"}


@dataclass(frozen=True)
class Quantity:
    value: Decimal | str  # A version or an address, such as 1.2.3, stays as it is written.
    unit: str
    written: str
    next_word: str  # Stemmed.
    bound: str  # One of < ≤ > ≥, or + or - for a mere direction.
    phrase: str  # As written, with its bound.

    def opposes(self, other: "Quantity") -> bool:
        """Return whether the two bound their values on opposite sides."""
        return bool(self.bound and other.bound) and (self.bound in _UPWARD) != (other.bound in _UPWARD)

    def shares_bound(self, other: "Quantity") -> bool:
        """Return whether the bounds can mean the same, as "over" and "at least" can, but not "more than" and "≥"."""
        bounds = {self.bound, other.bound}
        return len(bounds) == 1 or not ("" in bounds or self.opposes(other) or bounds.isdisjoint("+-"))


def quantities_in(text: str, include_ambiguous: bool = False) -> list[Quantity]:
    quantities, text = [], with_plain_signs(folded(with_plain_signs(text).replace("≠", " not ")))
    for found in _QUANTITY.finditer(text):
        words = (found["words"] or "").lower()
        if words in _AMBIGUOUS_NUMBERS and not (include_ambiguous or (words == "one" and found["unit"])):
            continue
        unit = _UNITS.get((found["currency"] or found["unit"] or "").lower(), "")
        value = _value(found, unit)
        if isinstance(value, Decimal):
            value *= _SCALES.get((found["scale"] or "").lower(), 1) * (
                -1 if found["sign"] or found["inner_sign"] else 1
            )
        next_word = "".join(terms_of(text[found.end() : found.end() + _NEAR_CHARS])[:1])
        quantities.append(Quantity(value, unit, found[0].strip(), next_word, *_bound(text, *found.span())))
    return quantities


def with_digits(text: str) -> str:
    """Return the text with "twenty-seven" as 27."""
    return _CARDINAL.sub(lambda found: str(_spelled_value(found[0])), text)


def without_numbers(text: str, stand_in: str = "") -> str:
    """Return the text with each quantity reduced to its unit, after `stand_in`."""
    return _QUANTITY.sub(lambda found: f" {found['currency'] or ''}{stand_in} {found['unit'] or ''} ", text)


def _spelled_value(words: str) -> int:
    return sum(_VALUES.get(word, 0) for word in re.split("[- ]", words.lower()))


def _value(found: re.Match[str], unit: str) -> Decimal | str:
    if found["words"]:
        return Decimal(_spelled_value(found["words"]))
    if found["numerator"]:
        return int(found["whole"] or 0) + Decimal(found["numerator"]) / int(found["denominator"])
    digits = found["digits"]
    separators = re.findall("[.,]", digits)
    whole, _, last = digits.rpartition(separators[-1]) if separators else (digits, "", "")
    if len(separators) == 1:
        # 1,200 is a whole number and 1.200 is not, but euros are often grouped by full stops, and a rate is small.
        is_grouping = unit != "%" if separators == [","] else unit == "€" and not found["scale"]
    else:
        is_grouping = len(set(separators)) == 1
    if is_grouping and _GROUPED.fullmatch(digits):
        return Decimal(re.sub("[.,]", "", digits))
    if len(separators) < 2 or (separators[-1] not in whole and _GROUPED.fullmatch(whole)):
        return Decimal(f"0{re.sub('[.,]', '', whole)}.{last}")
    return digits


def _bound(text: str, start: int, end: int) -> tuple[str, str]:
    """Return the bound of the quantity at these offsets, and the quantity with the words that give it."""
    for bound, pattern in _BOUNDS_BEFORE:
        if found := pattern.search(text, max(start - _NEAR_CHARS, 0), start):
            is_backward = re.search("later|earlier", found[0], re.I) and _BACKWARD.match(text, end)
            return bound.translate(_REVERSED) if is_backward else bound, text[found.start() : end]
    for bound, pattern in _BOUNDS_AFTER:
        if found := pattern.match(text, end):
            return bound, text[start : found.end()]
    return "", text[start:end]
