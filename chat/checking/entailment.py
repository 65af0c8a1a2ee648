"""Whether a text supports a claim, by a local entailment model. It is fallible in both directions."""

import functools
import math
import re

import numpy
from django.conf import settings
from django.utils.translation import gettext

from knowledge.text.sentences import sentence_spans
from knowledge.text.terms import terms_of
from ragsite.errors import SetupError
from ragsite.inference.executor import infer
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind, Network, load_network

NEAREST_SENTENCES = 3
LIKELY = 0.5


def is_supported(claim: str, evidence: str) -> bool:
    if (words := _words(claim)) and f" {words} " in f" {_words(evidence)} ":
        return True
    sentences = [evidence[start:end] for start, end in sentence_spans(evidence)]
    terms = set(terms_of(claim))
    nearest = sorted(sentences, key=lambda sentence: -len(terms.intersection(terms_of(sentence))))[:NEAREST_SENTENCES]
    # The model was trained on short premises, and does worse on a whole passage.
    premises = dict.fromkeys([*nearest[:1], " ".join(sentence for sentence in sentences if sentence in nearest)])
    return any(entailment_logit(premise, claim) > math.log(LIKELY / (1 - LIKELY)) for premise in premises if premise)


def entailment_logit(premise: str, claim: str) -> float:
    """Above zero, the premise more likely than not entails the claim."""
    return infer(_entailment, settings.ENTAILMENT_MODEL, premise, claim)


def load_entailment_model() -> None:
    infer(_load, settings.ENTAILMENT_MODEL)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _entailment(name: str, premise: str, claim: str) -> float:
    network, label = _load(name)
    [logits] = network.run([(premise, claim)])
    return float(logits[label] - numpy.logaddexp.reduce(numpy.delete(logits, label)))


@functools.cache
def _load(name: str) -> tuple[Network, int]:
    network = load_network(Kind.CLASSIFIER, fetch_model(name), name)  # DeBERTa does not survive quantising.
    labels = [label.lower() for label in network.facts.labels]
    if "entailment" not in labels:
        raise SetupError(
            gettext("The model {name} could not be loaded (it has no label “entailment”).").format(name=name)
        )
    return network, labels.index("entailment")
