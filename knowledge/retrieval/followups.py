"""A conversation's messages, and the query that search takes. `conversations` makes the one from the other."""

import math
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from knowledge.text.keywords import weighted_keywords
from knowledge.text.terms import terms_of

MAX_BACKGROUND = 600  # Characters.
FULL_WEIGHT_TERMS = 8
_MARKUP = re.compile(r"\[\d+(?:, ?\d+)*\]|(?<=\])\([^()\s]*\)|```\w*")  # Markers, addresses of links, and fences.


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    content: str
    cited: tuple[tuple[int, int], ...] | None = None  # Each quote's extraction and offset, if the answer is stored.
    is_repeat: bool = False  # A question that was asked again, so it means what it meant before.

    @property
    def prose(self) -> str:
        """The start of the text, without the markup that would count as words."""
        return _MARKUP.sub("", self.content[: 2 * MAX_BACKGROUND])[:MAX_BACKGROUND].strip()


class Section(NamedTuple):
    extraction_id: int
    headings: list[str]


@dataclass(frozen=True)
class Query:
    text: str  # The standalone query: `own_words`, with what they need from earlier questions.
    own_words: str
    background: tuple[tuple[str, float], ...] = ()  # Texts from the conversation, each with its weight.
    hypothetical_answer: str = ""  # The hypothetical document of HyDE.
    subject: Section | None = None  # What a follow-up is about. Search favours it, and the rest of its document.

    @classmethod
    def of(cls, text: str) -> "Query":
        return cls(text, text)

    def weighted_texts(self) -> list[tuple[str, float]]:
        return [each for each in ((self.own_words, 1.0), *self.background, (self.hypothetical_answer, 1.0)) if each[0]]

    def weighted_terms(self) -> dict[str, float]:
        weights = weighted_keywords(self.own_words)
        for text, weight in self.background:
            # A long text must not outvote the question by its length.
            share = weight * min(1, math.sqrt(FULL_WEIGHT_TERMS / (len(set(terms_of(text))) or 1)))
            for term, own_weight in weighted_keywords(text).items():
                weights[term] = max(weights.get(term, 0), share * own_weight)
        return weights
