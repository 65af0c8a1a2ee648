"""Whether a text supports a claim, by the entailment model. It errs in both directions."""

import re

from knowledge.text.sentences import sentence_spans
from knowledge.text.terms import terms_of
from ragsite.inference.entailment import entailment_logit

NEAREST_SENTENCES = 3


def is_supported(claim: str, evidence: str) -> bool:
    if (words := _words(claim)) and f" {words} " in f" {_words(evidence)} ":
        return True
    sentences = [evidence[start:end] for start, end in sentence_spans(evidence)]
    terms = set(terms_of(claim))
    nearest = sorted(sentences, key=lambda sentence: -len(terms.intersection(terms_of(sentence))))[:NEAREST_SENTENCES]
    # The model was trained on short premises, and does worse on a whole passage.
    premises = dict.fromkeys([*nearest[:1], " ".join(sentence for sentence in sentences if sentence in nearest)])
    return any(entailment_logit(premise, claim) > 0 for premise in premises if premise)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
