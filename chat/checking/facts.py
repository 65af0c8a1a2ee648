"""Exact comparisons of two texts' numbers, bounds, dates, names and negation. The word lists are mostly English."""

import re
from decimal import Decimal

from django.utils.translation import gettext

from knowledge.text.polarity import Clause, clauses_of
from knowledge.text.quantities import Quantity, quantities_in, without_numbers
from knowledge.text.terms import terms_of

MONTHS = re.findall(r"\w+", "January February March April May June July August September October November December")
_WEEKDAY = re.compile(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day", re.I)
_MONTH = rf"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|Sept)\b"
_DATE = re.compile(
    rf"""\b\d{{4}}-(?P<iso_month>0\d|1[0-2])-(?P<iso_day>\d\d)\b
    | (?:\b(?P<before>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?)? \b(?P<month>{_MONTH})(?!\ (?:I|we)\b)
      (?:\.?\ (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?""",
    re.VERBOSE,
)
_NAME = re.compile(r"(?<=[\w,;] )[(“\"]?([^\W\d_]{2,})")
_LABEL = re.compile(r"^\d{1,3}[.)] |\b[A-Z]{2,}-?\d+\b")  # A step's number, or a code such as SEV-1.
_DECREASE = re.compile(r"\b(?:f[ae]ll|drop|decreas|declin|reduc|shr[aiu]nk|los[est]|deficit|down\b|below|lower)", re.I)
MIN_CLAUSE_OVERLAP = 0.75  # The share of a clause's words that another must have, to be the same clause.
MIN_BOUND_OVERLAP = 0.6  # Likewise, where the two compare the same things.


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
    """Return a sentence naming a number or date that the evidence lacks, or saying what it reverses; else ""."""
    if fact := missing_fact(claim, evidence):
        return gettext("The source does not give “{fact}” for this.").format(fact=fact)
    if phrase := other_bound(claim, evidence):
        return gettext("The source says “{fact}”.").format(fact=phrase)
    is_opposite = flips_negation(claim, evidence) or flips_order(claim, evidence)
    return gettext("The source seems to say the opposite.") if is_opposite else ""


def missing_fact(claim: str, evidence: str) -> str:
    """Return the claim's first quantity or date that the evidence lacks, or ""."""
    given = quantities_in(evidence, include_ambiguous=True)
    for quantity in quantities_in(claim):
        readings = _readings(quantity, claim, evidence)
        units = {other.unit for other in given if other.value in readings}
        is_an_article = quantity.value == 1 and re.search(rf"\ban? {re.escape(quantity.unit)}\b", evidence)
        is_given = is_an_article or (units and (not quantity.unit or units & {quantity.unit, ""}))
        if not (is_given or _may_be_counted(quantity, given)):
            return quantity.written
    dates = dates_in(evidence)
    for name, day in sorted(dates_in(claim)):
        days = {other for other_name, other in dates if other_name == name}
        if not days or (day and not days & {day, 0}):
            return f"{day} {name}" if day else name
    return ""


def other_bound(claim: str, evidence: str) -> str:
    """Return the evidence's words where it bounds a quantity of the claim otherwise, as "at most 5" does; else ""."""
    theirs = [(clause, each) for clause in clauses_of(evidence) for each in quantities_in(clause.text)]
    for clause in clauses_of(claim):
        for quantity in (each for each in quantities_in(clause.text) if each.bound):
            subject = clause.terms.difference(terms_of(quantity.phrase))
            rivals = [
                (each, other.is_negated == clause.is_negated)
                for other, each in theirs
                if each.value == quantity.value
                and (each.unit == quantity.unit or not (each.unit and quantity.unit))
                and len(subject & other.terms) >= MIN_BOUND_OVERLAP * len(subject)
            ]
            if rivals and all(is_alike and each.bound and not each.shares_bound(quantity) for each, is_alike in rivals):
                return rivals[0][0].phrase
    return ""


def flips_negation(claim: str, evidence: str) -> bool:
    """Return whether the evidence has a clause of the claim only with a negation added or removed."""
    theirs = clauses_of(evidence)
    for clause in clauses_of(claim):
        similar = [other for other in theirs if len(clause.terms & other.terms) >= len(other.terms) / 2]
        most = max((len(clause.terms & other.terms) for other in similar), default=0)
        if most >= max(2, MIN_CLAUSE_OVERLAP * len(clause.terms)) and all(
            other.is_negated != clause.is_negated and not _may_cancel_negation(clause, other)
            for other in similar
            if len(clause.terms & other.terms) == most
        ):
            return True
    return False


def flips_order(claim: str, evidence: str) -> bool:
    """Return whether the evidence only has two things of the claim the other way round, in time or in size."""
    theirs = [(clause, ordering) for clause in clauses_of(evidence) if (ordering := clause.ordering())]
    for clause in clauses_of(claim):
        if (ordering := clause.ordering()) and not any(ordering.agrees_with(other) for _, other in theirs):
            for other, reverse in theirs:
                is_similar = len(clause.terms & other.terms) >= MIN_BOUND_OVERLAP * len(clause.terms)
                if is_similar and other.is_negated == clause.is_negated and ordering.reverses(reverse):
                    return True
    return False


def differ(one: str, other: str) -> bool:
    return differ_in_figures(one, other) or flips_negation(one, other) or bool(other_bound(one, other))


def differ_in_figures(one: str, other: str) -> bool:
    """Return whether each text gives a date, or a value of one unit or thing, that the other lacks."""
    ours, theirs = (quantities_in(_LABEL.sub(" ", text)) for text in (one, other))
    shared = {each.value for each in ours} & {each.value for each in theirs}
    first, second = (
        {each.unit or each.next_word for each in side if each.value not in shared} for side in (ours, theirs)
    )
    first_dates, second_dates = dates_in(one), dates_in(other)
    return bool(first & second or (first_dates - second_dates and second_dates - first_dates))


def with_fixed_figures(text: str) -> str:
    """Return the text with one value for every number and one for every date, to compare what else it says."""
    text = _DATE.sub("May", _WEEKDAY.sub("Monday", _LABEL.sub(" ", text)))
    return " ".join(without_numbers(text, "10").split())


def topic_terms(text: str) -> set[str]:
    """Return the text's terms without its numbers and negations, which are compared exactly."""
    return {term for clause in clauses_of(without_numbers(text)) for term in clause.terms}


def _readings(quantity: Quantity, claim: str, evidence: str) -> list[Decimal | str]:
    """Return the values that can state the quantity: a fall of 5 is a change of -5, and accounts write that as (5)."""
    value = quantity.value
    if isinstance(value, str):
        return [value]
    is_bracketed = value < 0 and any(
        each.value == -value for part in re.findall(r"\(([^()a-z]+)\)", evidence) for each in quantities_in(part)
    )
    says_decrease = bool(_DECREASE.search(evidence if value < 0 else claim))
    only_one_does = says_decrease and not _DECREASE.search(claim if value < 0 else evidence)
    return [value, -value] if is_bracketed or only_one_does else [value]


def _may_be_counted(quantity: Quantity, given: list[Quantity]) -> bool:
    """Return whether the writer may have counted, as in "there are two plans", with no other count given."""
    is_count = quantity.written.isalpha() and not (quantity.unit or quantity.bound)
    return is_count and all(other.next_word != quantity.next_word for other in given)


def _may_cancel_negation(one: Clause, other: Clause) -> bool:
    """Return whether other words may make up for a negation: "not required" is "optional", "not over 5" "at most 5"."""
    if one.terms - other.terms and other.terms - one.terms:
        return True
    ours, theirs = one.ordering(), other.ordering()
    return bool(ours and theirs and ours.reverses(theirs)) or any(
        first.value == second.value and first.opposes(second)
        for first in quantities_in(one.text)
        for second in quantities_in(other.text)
    )
