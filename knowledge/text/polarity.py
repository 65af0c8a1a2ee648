"""Finds negation, and words that put two things in order, such as "before" and "less than"."""

import re
from dataclasses import dataclass

from knowledge.text.terms import terms_of
from knowledge.text.tokens import with_plain_signs

_MORE, _LESS = "more|greater|higher|longer|larger|later", "less|fewer|lower|shorter|smaller|earlier"
_NEGATION = re.compile(
    rf"""\b(?: not?(?![,.]|\ only|\ just|\ (?:{_MORE}|{_LESS})\ than) | never|cannot|none|neither|nobody|nothing
    | nicht|kein(?:e[mnrs]?)?|niemals|ne(?=\ )|jamais|aucune?|nunca|não|non(?=\ )|niet|geen|inte|ikke|nie|nem|değil
    | не|нет|нельзя|никогда|ні|δεν|μην|לא|אין|لا|ليس|لم|لن )\b
    | \bn'(?=\w) | (?<!\S)(?:नहीं|안|못)(?!\S) | [不没沒未無无] | ない|ません|않|없|ไม่""",
    re.I | re.VERBOSE,
)
_WITHOUT = re.compile(r"\bwithout\b", re.I)
_CLAUSE_END = re.compile(
    r"""(?<!\d): | :(?!\d) | [;()。；！？] | [.!?](?:\s|$) | ,\ and\b | (?:,|\band)\ (?=(?:not|never|with\ no|must)\b)
    | \b(?:but|unless|except|if|although|however|while|whereas|because)\b""",
    re.VERBOSE,
)
_ORDER = re.compile(
    rf"""\b(?:(?P<earlier>before|prior\ to)|(?P<later>after))\b
    | \b(?:(?P<more>{_MORE})|(?P<less>{_LESS}))\b(?P<compared>(?:\ \w+){{0,3}}?)\ than\b
    | \b(?:(?P<above>above)|(?P<below>below))\b | (?P<greater>≥|(?<=\w\ )>) | (?P<smaller>≤|(?<=\w\ )<(?=\ ))""",
    re.I | re.VERBOSE,
)


@dataclass(frozen=True)
class Ordering:
    """The terms on each side of a comparison."""

    is_of_time: bool
    lower: frozenset[str]  # Or earlier.
    higher: frozenset[str]

    def agrees_with(self, other: "Ordering") -> bool:
        return self.is_of_time == other.is_of_time and bool(self.lower & other.lower and self.higher & other.higher)

    def reverses(self, other: "Ordering") -> bool:
        return self.agrees_with(Ordering(other.is_of_time, other.higher, other.lower)) and not self.agrees_with(other)


@dataclass(frozen=True)
class Clause:
    text: str
    terms: frozenset[str]  # Without the negation.
    is_negated: bool

    def ordering(self) -> Ordering | None:
        if not (found := _ORDER.search(self.text)):
            return None
        subject, other = self.text[: found.start()], self.text[found.end() :]
        if not subject.strip():  # "Before you go, lock the door."
            other, _, subject = other.partition(",")
        sides = [frozenset(terms_of(side)) for side in (f"{subject} {found['compared'] or ''}", other)]
        is_lower = any(found[name] for name in ("earlier", "less", "below", "smaller"))
        return Ordering(bool(found["earlier"] or found["later"]), *(sides if is_lower else sides[::-1]))


def clauses_of(text: str) -> list[Clause]:
    clauses = _CLAUSE_END.split(re.sub(r"^(?:Yes|No)[,.] ", "", with_full_negations(text)))
    return list(map(_clause, clauses))


def count_negations(text: str) -> int:
    return len(_NEGATION.findall(with_full_negations(text))) + len(_WITHOUT.findall(text))


def with_full_negations(text: str) -> str:
    """Return the text with "can't" and "cannot" as "can not", and likewise "won't" and "isn't"."""
    text = re.sub(r"\bcan(?:'t|not)\b", "can not", with_plain_signs(text), flags=re.I)
    return re.sub(r"n't\b", " not", re.sub(r"\bwon't\b", "will not", text, flags=re.I), flags=re.I)


def _clause(text: str) -> Clause:
    is_negated = bool(_NEGATION.search(text)) != bool(_WITHOUT.search(text))  # "Not without a badge" is "with one".
    return Clause(text, frozenset(terms_of(_WITHOUT.sub(" ", _NEGATION.sub(" ", text)))), is_negated)
