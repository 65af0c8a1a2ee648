"""Exact comparisons of two texts' numbers, dates, names and negation. The word lists are English."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext

from knowledge.text.terms import terms_of


def _words(text: str) -> list[str]:
    return text.split()


_SMALL = _words(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
)
_TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
_ORDINALS = _words("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
_VALUES = (
    {word: value for value, word in enumerate(_SMALL)}
    | {word: 10 * value for value, word in enumerate(_TENS, 2)}
    | {word: value for value, word in enumerate(_ORDINALS, 1)}
    | {"once": 1, "twice": 2, "dozen": 12}
)
_AMBIGUOUS_NUMBERS = {"one", "once", "first", "second"}  # "One of the", "once you have", "first, open".
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9}
_UNITS = {
    **{unit: unit for unit in _words("second minute hour day week month year % $ € £ ¥ km mile kg gb mb am pm")},
    **{"min": "minute", "hr": "hour", "percent": "%", "per cent": "%", "kilometre": "km", "kilometer": "km"},
    **{"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "gbp": "£", "a.m": "am", "p.m": "pm"},
}
_QUANTITY = re.compile(
    rf"""(?:(?P<currency>[$€£¥]|\b(?:usd|eur|gbp))\ ?)?
    (?: (?P<digits>\d+(?:[.,]\d+)*)(?::00)?
      | \b(?P<words>(?:{"|".join(_TENS)})[-\ ](?:{"|".join(_SMALL[1:10])})|{"|".join(_VALUES)})\b )
    (?:\ ?(?P<scale>{"|".join(_SCALES)})\b)?
    (?:\)?[-\ ]?(?:(?:working|business|calendar|paid|full|unused)\ )?
       (?P<unit>{"|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))})s?(?!\w))?""",
    re.I | re.VERBOSE,
)
MONTHS = _words("January February March April May June July August September October November December")
_WEEKDAY = re.compile(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day", re.I)
_MONTH = rf"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|Sept)\b"
_DATE = re.compile(
    rf"""\b\d{{4}}-(?P<iso_month>0\d|1[0-2])-(?P<iso_day>\d\d)\b
    | (?:\b(?P<before>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?)? \b(?P<month>{_MONTH})(?!\ (?:I|we)\b)
      (?:\.?\ (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?""",
    re.VERBOSE,
)
_NAME = re.compile(r"(?<=[\w,;] )[(“\"]?([^\W\d_]{2,})")
_NEGATION = re.compile(r"\b(?:not(?! only)|no(?![,.])|never|cannot|none|neither|nobody|nothing)\b|n['’]t\b", re.I)
_CLAUSE_END = re.compile(r"[;:()]|[.!?](?:\s|$)|\b(?:but|unless|if|although|however|while|whereas|because)\b|, and\b")
MIN_CLAUSE_OVERLAP = 0.75  # The share of a clause's words that another must have.


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    unit: str
    written: str


def quantities_in(text: str, include_ambiguous: bool = False) -> list[Quantity]:
    quantities = []
    for found in _QUANTITY.finditer(unicodedata.normalize("NFKC", text)):
        words = (found["words"] or "").lower()
        if words in _AMBIGUOUS_NUMBERS and not (include_ambiguous or (words == "one" and found["unit"])):
            continue
        value = sum(_VALUES.get(word, 0) for word in re.split("[- ]", words)) if words else _value(found["digits"])
        unit = _UNITS.get((found["currency"] or found["unit"] or "").lower(), "")
        value = value * _SCALES[found["scale"].lower()] if found["scale"] else value
        quantities.append(Quantity(Decimal(value), unit, found[0]))
    return quantities


def dates_in(text: str) -> set[tuple[str, int]]:
    """Return (month, day or 0) for each date, and (weekday, 0) for each day of the week."""
    dates = {(day.capitalize(), 0) for day in _WEEKDAY.findall(text)}
    for found in _DATE.finditer(text):
        month = found["month"] or MONTHS[int(found["iso_month"]) - 1]
        day = found["iso_day"] or found["before"] or found["after"] or 0
        dates.add((next(name for name in MONTHS if name.startswith(month)), int(day)))
    return dates


def names_in(text: str) -> list[str]:
    """Return the capitalised words that neither start a sentence nor name a date."""
    return [word for word in _NAME.findall(text) if not word.islower() and word[0].isupper() and not dates_in(word)]


def unknown_names(claim: str, evidence: str) -> list[str]:
    known = set(terms_of(evidence))
    initials = "".join(word[0] for word in re.findall(r"\w+", evidence) if word[0].isupper())
    return [name for name in names_in(claim) if not known.issuperset(terms_of(name)) and name not in initials]


def mismatch(claim: str, evidence: str) -> str:
    """Return a sentence naming a number or date that the evidence lacks, or a negation that it flips; else ""."""
    given = quantities_in(evidence, include_ambiguous=True)
    for quantity in quantities_in(claim):
        units = {other.unit for other in given if other.value == quantity.value}
        is_an_article = quantity.value == 1 and re.search(rf"\ban? {re.escape(quantity.unit)}\b", evidence)
        if not (is_an_article or (units and (not quantity.unit or units & {quantity.unit, ""}))):
            return gettext("The source does not give “{fact}” for this.").format(fact=quantity.written)
    dates = dates_in(evidence)
    for name, day in sorted(dates_in(claim)):
        days = {other for other_name, other in dates if other_name == name}
        if not days or (day and not days & {day, 0}):
            return gettext("The source does not give “{fact}” for this.").format(fact=f"{day} {name}" if day else name)
    return gettext("The source seems to say the opposite.") if flips_negation(claim, evidence) else ""


def flips_negation(claim: str, evidence: str) -> bool:
    """Return whether the evidence has a clause of the claim only with a negation added or removed."""
    theirs = _clauses(evidence)
    for terms, is_negated in _clauses(claim):
        shared = [(len(terms & other), negated) for other, negated in theirs if len(terms & other) >= len(other) / 2]
        most = max((count for count, _ in shared), default=0)
        if most >= max(2, MIN_CLAUSE_OVERLAP * len(terms)) and (most, is_negated) not in shared:
            return True
    return False


def differ(one: str, other: str) -> bool:
    """Return whether the texts give different dates or values of one unit, or one negates the other."""
    ours, theirs = quantities_in(one), quantities_in(other)
    for unit in {quantity.unit for quantity in ours}:
        first, second = ({each.value for each in side if each.unit == unit} for side in (ours, theirs))
        if first - second and second - first:
            return True
    first_dates, second_dates = dates_in(one), dates_in(other)
    return bool(first_dates - second_dates and second_dates - first_dates) or flips_negation(one, other)


def topic_terms(text: str) -> set[str]:
    """Return the text's terms without its numbers and negations, which are compared exactly."""
    return set(terms_of(_NEGATION.sub(" ", _QUANTITY.sub(lambda found: f" {found['unit'] or ''} ", text))))


def _clauses(text: str) -> list[tuple[set[str], bool]]:
    spelled_out = re.sub(r"\b(?:can|won)['’]t\b|n['’]t\b", " not", text, flags=re.I)
    clauses = _CLAUSE_END.split(re.sub(r"^(?:Yes|No)[,.] ", "", spelled_out))
    return [(set(terms_of(_NEGATION.sub(" ", clause))), bool(_NEGATION.search(clause))) for clause in clauses]


def _value(digits: str) -> Decimal:
    """Parse a number. A last group of three digits is read as thousands, after a comma or a full stop alike."""
    *groups, last = re.split("[.,]", digits)
    is_whole = not groups or (len(last) == 3 and groups != ["0"] and len(set(re.findall("[.,]", digits))) == 1)
    return Decimal("".join(groups) + ("" if is_whole else ".") + last)
