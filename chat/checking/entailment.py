"""Natural language inference by the judge, with the prompt that FLAN was tuned on for ANLI."""

import re
from typing import NamedTuple

import numpy

from knowledge.text.tokens import with_plain_signs
from ragsite.inference.judge import log_probabilities

PROMPT = """{premise}

Based on the paragraph above can we conclude that "{claim}"?

OPTIONS:
- Yes
- It's impossible to say
- No"""
REPLIES = ("Yes", "It", "No")
# The judge's vocabulary lacks most of these.
_SIGN_NAMES = {"≥": "at least", "≤": "at most", "≠": "not", "<": "less than", ">": "more than", "±": "plus or minus"}
_SIGN = re.compile(r" ?([≥≤≠±]|(?<![-=])[<>](?= ?-?[$€£¥]?\d)) ?")


class Entailment(NamedTuple):
    """The log-odds of each of these two against the other and "impossible to say" together."""

    entailed: float
    contradicted: float


def entailment_of(premise: str, claim: str) -> Entailment:
    prompt = PROMPT.format(premise=_with_named_signs(premise), claim=_with_named_signs(claim))
    [[yes, neutral, no]] = log_probabilities([prompt], REPLIES)
    return Entailment(float(yes - numpy.logaddexp(neutral, no)), float(no - numpy.logaddexp(neutral, yes)))


def _with_named_signs(text: str) -> str:
    return _SIGN.sub(lambda found: f" {_SIGN_NAMES[found[1]]} ", with_plain_signs(text))
