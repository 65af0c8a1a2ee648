"""Whether a text supports a claim, by a local entailment model. It is fallible in both directions."""

import functools
import re
from typing import Any

from django.conf import settings

from knowledge.sentences import sentence_spans
from knowledge.terms import terms_of
from ragsite.runtime.hub import fetch_model
from ragsite.runtime.inference import device, infer, loading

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
    return any(
        infer(_entailment, settings.ENTAILMENT_MODEL, premise, claim) > LIKELY for premise in premises if premise
    )


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _entailment(name: str, premise: str, claim: str) -> float:
    model, label = _load(name)
    return float(model.predict([(premise, claim)], apply_softmax=True, show_progress_bar=False)[0][label])


@functools.cache
def _load(name: str) -> tuple[Any, int]:
    from sentence_transformers import CrossEncoder

    folder = fetch_model(name).folder
    with loading(name):
        model = CrossEncoder(str(folder), device=device(), max_length=512, local_files_only=True)
        labels = {label.lower(): index for index, label in model.model.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError("it has no label “entailment”")
    return model, int(labels["entailment"])
