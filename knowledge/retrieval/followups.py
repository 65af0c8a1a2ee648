"""Query rewriting without a language model: joins a follow-up to the earlier questions that it depends on."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from knowledge.text.keywords import weighted_keywords
from knowledge.text.terms import terms_of

MAX_EARLIER_QUESTIONS = 2
FOLLOW_UP_WEIGHT, STANDALONE_WEIGHT = 0.5, 0.25  # The weight of the last turn, against the question's 1.
MAX_BACKGROUND = 600  # Characters.
FULL_WEIGHT_TERMS = 8
_CONTINUES = re.compile(
    r"(?:(?:ok|okay|thanks|great|right)\W+)?"
    r"(?:and|but|or|so|also|then|even|what about|how about|what if|i mean[t]?)\b",
    re.I,
)
# Lower case only, so that the IT department is not taken for a pronoun.
_ANAPHOR = re.compile(
    r"""\b(?:[Ii]ts?|[Tt]hey|them|[Tt]heir|[Hh]e|[Ss]he|him|his|her|[Tt]hese|[Tt]hose|same|else|instead|ones
    |[Tt]his(?!\ (?:year|quarter|month|week|company))
    |(?<!\bis\ )(?<!\bIs\ )(?<!\bare\ )(?<!\bAre\ )there(?!\ (?:is|are))
    |that(?!\ (?:I|we|you|the|an?|is|are|was|were|has|have|can)\b))\b""",
    re.VERBOSE,
)
_DUMMY_IT = re.compile(r"\b(?:is it \w+ (?:to|if|that|for)|it(?: is|'s|’s) \w+ to|does it (?:take|cost) to)\b", re.I)
_FRAGMENT = re.compile(r"(?:(?P<preposition>for|in|at|on|with|by|from)|how|why|when|where|which)\b", re.I)
_TERMS_BEFORE_PRONOUN = 3  # With more than this ahead of it, a pronoun has its subject in the same question.


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    content: str
    cited: tuple[tuple[int, int], ...] = ()  # For a stored answer, each quote's extraction and offset.


@dataclass(frozen=True)
class Query:
    text: str  # The standalone query: `own_words`, after any earlier questions that they depend on.
    own_words: str
    background: tuple[tuple[str, float], ...] = ()  # Texts from the conversation, each with its weight.
    hypothetical_answer: str = ""  # The hypothetical document of HyDE.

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


def query_for(question: str, history: Sequence[Message]) -> Query:
    """Return the query, with the last turn as background. That weighs in the first stage, but not in reranking."""
    text = standalone_query(question, history)
    asked = [message.content for message in history if message.role == "user"]
    if not asked:
        return Query.of(question)
    earlier = text.removesuffix(question) or asked[-1]
    weight = STANDALONE_WEIGHT if text == question else FOLLOW_UP_WEIGHT
    answered = history[-1].content if history[-1].role == "assistant" else ""
    return Query(text, question, ((earlier[-MAX_BACKGROUND:], weight), (answered[:MAX_BACKGROUND], weight)))


def standalone_query(question: str, history: Sequence[Message]) -> str:
    """Prefix a follow-up with the questions before it. Any other is left alone, since it may change the topic."""
    earlier = [message.content for message in history if message.role == "user"]
    chain = [question]
    while earlier and _is_follow_up(chain[0]):
        chain.insert(0, earlier.pop())
    if len(chain) > MAX_EARLIER_QUESTIONS + 1:
        chain = [chain[0], *chain[-MAX_EARLIER_QUESTIONS:]]  # The first is what names the topic.
    return " ".join(chain)


def _is_follow_up(question: str) -> bool:
    if _CONTINUES.match(question) or not terms_of(question):
        return True
    if len(question.split()) <= 4 and (opening := _FRAGMENT.match(question)):
        return bool(opening["preposition"]) or len(terms_of(question)) <= 1 or _has_pronoun(question)
    return _has_pronoun(question)


def _has_pronoun(question: str) -> bool:
    question = _DUMMY_IT.sub("", question)
    pronoun = _ANAPHOR.search(question)
    return pronoun is not None and len(terms_of(question[: pronoun.start()])) <= _TERMS_BEFORE_PRONOUN
