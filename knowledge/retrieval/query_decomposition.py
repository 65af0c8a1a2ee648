"""Query decomposition without a language model: splits a question into sub-questions by English grammar."""

import re

from knowledge.text.terms import terms_of

MAX_PARTS = 4
_ASKS = r"(?:what|when|where|which|who|whom|whose|why|how|can I|do I|is there|am I)\b"
_NEXT_QUESTION = re.compile(rf"(?<=\?)\s+(?=\w)|[,;]?\s+(?:and|also|plus)(?: also)?,?\s+(?={_ASKS})", re.I)
_A, _B = r"(?P<a>[^,?]+?)", r"(?P<b>[^,?]+?)"
_REST = r"(?P<after>[,?.].*|$)"
_COMPARISONS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?P<before>.*?)\b(?:differences?|similarit\w+|choose) between {_A} and {_B}{_REST}",
        rf"(?P<before>.*?)\bcompare {_A} (?:and|with|to) {_B}{_REST}",
        rf"(?P<before>)how (?:does|do|is|are) {_A} (?:compare[d]? (?:to|with)|differ(?:ent)? from) {_B}{_REST}",
        rf"(?P<before>){_A} (?:vs\.?|versus) {_B}{_REST}",
        rf"(?P<before>.*\b(?:which|who|what)\b.*)[,:] {_A} or {_B}(?P<after>[?.]*$)",
        rf"(?P<before>)what do {_A} and {_B} have in common(?P<after>.*)",
    )
]
_NAME = r"[A-Z][\w'’.-]*(?: (?:(?:of|the|de|van|von) )*[A-Z\d][\w'’.-]*)*"
_TWO_NAMES = re.compile(rf"(?P<before>.+? )(?P<a>{_NAME}),? (?:and|or) (?:the )?(?P<b>{_NAME})(?P<after>.*)")
_COMPARES = re.compile(
    r"\b(?:both|same|between|more|less|first|[a-z]{3,}(?:ier|iest)|(?:old|young|high|long|larg)er)\b", re.I
)
_ANAPHOR = re.compile(r"\b(?:it|its|they|them|their|that|those|there)\b")


def separate_questions(question: str) -> list[str]:
    """Return the questions in a message that holds several, else []."""
    first, *rest = (part.strip() for part in _NEXT_QUESTION.split(question))
    rest = [part for part in rest if part.endswith("?") or re.match(_ASKS, part, re.I)]
    if not rest or not terms_of(first) or not (first.endswith("?") or re.search(_ASKS, first, re.I)):
        return []
    standalone = (f"{first} {part}" if _ANAPHOR.search(part) or not terms_of(part) else part for part in rest)
    return [first, *standalone][:MAX_PARTS]


def sides_compared(question: str) -> list[str]:
    """Return a search query for each side of a comparison, else []. They need not be grammatical."""
    patterns = [*_COMPARISONS, _TWO_NAMES] if _COMPARES.search(question) else _COMPARISONS
    for pattern in patterns if len(question) < 400 else ():
        if (match := pattern.match(question)) and terms_of(match["a"]) and terms_of(match["b"]):
            return [" ".join(f"{match['before']} {match[side]}{match['after']}".split()) for side in "ab"]
    return []
