"""Normal forms of a question. Verified answers store them, so a change here needs a migration that recomputes them."""

import hashlib
import re

from knowledge.text.polarity import with_full_negations
from knowledge.text.quantities import with_digits
from knowledge.text.terms import terms_of
from knowledge.text.tokens import tokens_of

_FILLERS = {"a", "an", "the", "please", "?", "¿", "¡", "？", "؟"}
_CONTRACTIONS = [
    (re.compile(pattern, re.I), full)
    for pattern, full in (
        (r"\b(what|who|where|when|how|why|that|there)'?s\b|\b(it)'s\b", r"\1\2 is"),
        (r"\bI'?m\b", "I am"),
        (r"\b(do|does|did|is|are|should|ca(?=n))nt\b", r"\1 not"),
        (r"\bca not\b", "can not"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
    )
]


def question_key(question: str) -> str:
    """Return a hash that is equal for the same words in the same order, however they are typed."""
    return hashlib.sha256(" ".join(question_words(question)).encode()).hexdigest()


def question_terms(question: str) -> list[str]:
    """Return the keyword terms by which a rewording is looked for."""
    return sorted(set(terms_of(with_digits(question))))


def question_words(question: str) -> list[str]:
    """Return the tokens without articles and "please", with numbers in digits and contractions written out."""
    text = with_digits(with_full_negations(question))
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    has_letter_a = re.search(r"\w A\b", question)  # Only a lower-case "a" is an article: plan A is not plan B.
    return [each.replace("'", "") for each in tokens_of(text) if each not in _FILLERS or (each == "a" and has_letter_a)]
