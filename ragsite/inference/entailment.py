"""A natural language inference model: whether a premise entails a claim."""

import functools

import numpy
from django.conf import settings
from django.utils.translation import gettext

from ragsite.errors import SetupError
from ragsite.inference.executor import infer, on_inference_thread
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind, Network, load_network


def load_entailment_model() -> None:
    infer(_load, settings.ENTAILMENT_MODEL)


@on_inference_thread
def entailment_logit(premise: str, claim: str) -> float:
    """Return the log-odds that the premise entails the claim."""
    network, label = _load(settings.ENTAILMENT_MODEL)
    [logits] = network.run([(premise, claim)])
    return float(logits[label] - numpy.logaddexp.reduce(numpy.delete(logits, label)))


@functools.cache
def _load(name: str) -> tuple[Network, int]:
    network = load_network(Kind.CLASSIFIER, fetch_model(name), name)  # DeBERTa does not survive quantization.
    labels = [label.lower() for label in network.metadata.labels]
    if "entailment" not in labels:
        message = gettext("The model {name} could not be loaded (it has no label “entailment”).")
        raise SetupError(message.format(name=name))
    return network, labels.index("entailment")
