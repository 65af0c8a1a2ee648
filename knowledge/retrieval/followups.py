"""Makes a follow-up searchable by adding the questions that it leans on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from knowledge.terms import terms_of

MOST_EARLIER_QUESTIONS = 2
_CONTINUES = re.compile(
    r"(?:(?:ok|okay|thanks|great|right)\W+)?"
    r"(?:and|but|or|so|also|then|even|what about|how about|what if|i mean[t]?)\b",
    re.I,
)
# Lower case only, so that the IT department is not taken for a pronoun.
_POINTS_BACK = re.compile(
    r"""\b(?:[Ii]ts?|[Tt]hey|them|[Tt]heir|[Hh]e|[Ss]he|him|his|her|[Tt]hese|[Tt]hose|same|else|instead|ones
    |[Tt]his(?!\ (?:year|quarter|month|week|company))
    |(?<!\bis\ )(?<!\bIs\ )(?<!\bare\ )(?<!\bAre\ )there(?!\ (?:is|are))
    |that(?!\ (?:I|we|you|the|an?|is|are|was|were|has|have|can)\b))\b""",
    re.VERBOSE,
)
_POINTS_NOWHERE = re.compile(
    r"\b(?:is it \w+ (?:to|if|that|for)|it(?: is|'s|’s) \w+ to|does it (?:take|cost) to)\b", re.I
)
_TERMS_BEFORE_PRONOUN = 3  # With more than this ahead of it, a pronoun has its subject in the same question.


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    content: str


def standalone_query(question: str, history: Sequence[Message]) -> str:
    """A question that stands alone is left alone, so that a change of topic is not dragged back."""
    earlier = [message.content for message in history if message.role == "user"]
    chain = [question]
    while earlier and _leans_on_history(chain[0]):
        chain.insert(0, earlier.pop())
    if len(chain) > MOST_EARLIER_QUESTIONS + 1:
        chain = [chain[0], *chain[-MOST_EARLIER_QUESTIONS:]]  # The first is what names the topic.
    return " ".join(chain)


def _leans_on_history(question: str) -> bool:
    if _CONTINUES.match(question) or not terms_of(question):
        return True
    if len(question.split()) <= 4 and re.match(
        r"(?:for|in|at|on|with|by|from|how|why|when|where|which)\b", question, re.I
    ):
        return True
    question = _POINTS_NOWHERE.sub("", question)
    pronoun = _POINTS_BACK.search(question)
    return pronoun is not None and len(terms_of(question[: pronoun.start()])) <= _TERMS_BEFORE_PRONOUN
