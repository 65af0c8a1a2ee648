"""A natural language inference model: whether a premise entails a claim."""

import functools

import numpy
from django.conf import settings
from django.utils.translation import gettext

from ragsite.errors import SetupError
from ragsite.inference.executor import infer
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind, Network, load_network


def entailment_logit(premise: str, claim: str) -> float:
    """Return the log-odds that the premise entails the claim."""
    return infer(_entailment_logit, settings.ENTAILMENT_MODEL, premise, claim)


def load_entailment_model() -> None:
    infer(_load, settings.ENTAILMENT_MODEL)


def _entailment_logit(name: str, premise: str, claim: str) -> float:
    network, label = _load(name)
    [logits] = network.run([(premise, claim)])
    return float(logits[label] - numpy.logaddexp.reduce(numpy.delete(logits, label)))


@functools.cache
def _load(name: str) -> tuple[Network, int]:
    network = load_network(Kind.CLASSIFIER, fetch_model(name), name)  # DeBERTa does not survive quantization.
    labels = [label.lower() for label in network.metadata.labels]
    if "entailment" not in labels:
        raise SetupError(
            gettext("The model {name} could not be loaded (it has no label “entailment”).").format(name=name)
        )
    return network, labels.index("entailment")
