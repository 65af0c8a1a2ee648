"""A labelled question, and the test of whether a text answers it."""

import re
import unicodedata
from dataclasses import dataclass, field, fields
from typing import Any

MAX_SHORT_ANSWER_WORDS = 6  # An answer this short is a value to be found; a longer one may be worded in many ways.
_NUMBERING = re.compile(r"(?<!\\)\[\d{1,3}\]|^[ >]*\d{1,3}[.)] ", re.M)  # Citation markers, and a list's numbers.
_LINK_ADDRESS = re.compile(r"(?<=\])\((?:<[^>\n]*>|[^\s)]*)\)")
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese put no space between words.
_WORD = re.compile(rf"(?:(?<![\w%-])-)?\d+(?:[.,]\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")


@dataclass(frozen=True)
class Case:
    question: str
    history: list[dict[str, str]] = field(default_factory=list)
    is_answerable: bool = True
    answers: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    is_model_labelled: bool = False
    stance: str = ""  # "yes" or "no", for a question of that form.
    omitted: frozenset[str] = field(default=frozenset(), compare=False)  # Fields that an imported file lacks.
    ignored: frozenset[str] = field(default=frozenset(), compare=False)  # Its columns whose values were not used.

    @classmethod
    def of(cls, row: Any) -> "Case":
        return cls(**{name: getattr(row, name) for name in _STORED})

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED}

    @property
    def has_short_answer(self) -> bool:
        return any(is_short(answer) and not stance_of(answer) for answer in self.answers)

    def is_answered_by(self, text: str) -> bool:
        """Return whether the text holds an accepted answer or, if none of those is short, a piece of the evidence.

        A bare “yes” or “no” is not looked for, since those words occur in any text.
        """
        answers = [answer for answer in self.answers if not stance_of(answer)]
        phrases = answers if self.has_short_answer else [*answers, *self.evidence]
        return any(holds_phrase(text, phrase) for phrase in phrases)


_STORED = [each.name for each in fields(Case) if each.name not in ("omitted", "ignored")]


def is_short(answer: str) -> bool:
    return len(answer.split()) <= MAX_SHORT_ANSWER_WORDS


def stance_of(text: str) -> str:
    """Return "yes" or "no" if that is all that the text says, and else nothing."""
    return word if (word := _words(text)) in ("yes", "no") else ""


def holds_phrase(text: str, phrase: str) -> bool:
    """Return whether the phrase occurs as whole words and numbers. Case, punctuation and Markdown are ignored."""
    wanted = _words(_NUMBERING.sub(" ", phrase))
    text = _NUMBERING.sub(" ", text)
    # A phrase may run across a link, or be its address.
    return bool(wanted) and any(f" {wanted} " in f" {_words(each)} " for each in (text, _LINK_ADDRESS.sub("", text)))


def _words(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\\", "").replace("\u2212", "-")
    return " ".join(_WORD.findall(_THOUSANDS_SEPARATOR.sub("", text)))
