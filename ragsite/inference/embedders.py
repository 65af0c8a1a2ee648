"""The embedder and the reranker. Each is loaded once in a process, on first use."""

import copy
import functools
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy
from django.utils.translation import gettext

from ragsite.errors import SetupError
from ragsite.inference.executor import device, infer
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind, Network, load_network

TEXTS_PER_CALL = 256  # Between calls, other users of the inference thread get their turn.
SMALLEST_MULTILINGUAL_VOCABULARY = 80_000
UNRELATED = [
    "How long should bread dough rise?",
    "The invoice is payable within thirty days of delivery.",
    "Which moon of Saturn has lakes?",
    "Restart the router and wait for the green light.",
    "The defender was sent off in the second half.",
    "Baroque composers wrote many fugues for the organ.",
]


class Embedder:
    def __init__(self, name: str, revision: str) -> None:
        local = fetch_model(name, revision)
        if revision and local.revision != revision:
            raise SetupError(
                gettext("The weights in {name} are not those that the documents were indexed with.").format(name=name)
            )
        self._network, self.revision = load_network(Kind.EMBEDDER, local, name), local.revision
        self._quantised = functools.cache(
            lambda: load_network(Kind.EMBEDDER, local, name, quantised=True) if device() == "cpu" else self._network
        )
        # A copy, because the model's own tokenizer cuts to its window.
        self._calibrate(self._encode(UNRELATED), copy.deepcopy(self._network.tokenizer), self._network.facts.window)

    def _encode(self, texts: Sequence[str], in_bulk: bool = False) -> list[Any]:
        network = self._quantised() if in_bulk else self._network
        return [vector / (numpy.linalg.norm(vector) or 1) for vector in network.run(texts)]

    def _calibrate(self, probes: Sequence[Any], tokenizer: Any, window: int) -> None:
        self.width, self.probe = len(probes[0]), probes[0]
        self._unrelated = min(max(fmean(float(a @ b) for a, b in combinations(probes, 2)), 0.0), 0.99)
        self._tokenizer = tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self.token_limit: int = window - len(self._tokenizer.encode("").ids)

    @property
    def is_english_only(self) -> bool:
        return bool(self._tokenizer.get_vocab_size() < SMALLEST_MULTILINGUAL_VOCABULARY)

    @property
    def supports_binary_quantization(self) -> bool:
        """Not if the vectors are short, or all point much the same way, as E5's do."""
        return self.width >= 384 and self._unrelated < 0.25

    def is_common_word(self, word: str) -> bool:
        return self.count_tokens(word) == 1

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def embed(self, texts: Sequence[str], prefix: str = "", in_bulk: bool = False) -> list[Any]:
        """Passages come in bulk and are worth quantising for. A question's error would shift every comparison."""
        prefixed = [f"{prefix} {text}" if prefix else text for text in texts]
        vectors: list[Any] = []
        for start in range(0, len(prefixed), TEXTS_PER_CALL):
            vectors += infer(self._encode, prefixed[start : start + TEXTS_PER_CALL], in_bulk)
        return vectors

    def embed_whole(self, texts: Sequence[str], prefix: str = "") -> list[Any]:
        """For passages cut to suit another model: one that is too long gets the mean of its parts."""
        room = self.token_limit - self.count_tokens(prefix)
        parts = [self._parts(text, room) for text in texts]
        vectors = iter(self.embed([part for pieces in parts for part in pieces], prefix, True))
        return [sum(next(vectors) for _ in pieces) / len(pieces) for pieces in parts]

    def _parts(self, text: str, room: int) -> list[str]:
        if len(text) < 2 or self.count_tokens(text) <= room:
            return [text]
        middle = max(text.rfind(" ", len(text) // 4, len(text) // 2), 0) or len(text) // 2
        return self._parts(text[:middle], room) + self._parts(text[middle:], room)

    def closeness(self, similarity: float) -> float:
        """0 for unrelated texts and 1 for the same, whatever the model. E5 gives unrelated ones a cosine of 0.7."""
        return (similarity - self._unrelated) / (1 - self._unrelated)


def load_embedder(name: str, revision: str) -> Embedder:
    return infer(_embedder, name, revision)


def rerank(model: str, query: str, passages: Sequence[str]) -> list[float]:
    """A logit for each passage: above zero, it more likely than not answers the query."""
    return infer(_rerank, model, query, passages)


_embedder = functools.lru_cache(maxsize=2)(Embedder)  # The active model, and one that is taking over.


@functools.cache
def _reranker(name: str) -> Network:
    return load_network(Kind.RERANKER, fetch_model(name), name, quantised=True)


def _rerank(name: str, query: str, passages: Sequence[str]) -> list[float]:
    return [float(logits[0]) for logits in _reranker(name).run([(query, passage) for passage in passages])]
