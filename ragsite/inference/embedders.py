"""Embedders, which turn texts into vectors in this process or on a server."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any, Protocol

import numpy
from django.utils.translation import gettext

from ragsite.errors import SetupError
from ragsite.inference import clients
from ragsite.inference.hub import fetch_model
from ragsite.inference.loading import device, one_at_a_time
from ragsite.inference.networks import Kind, load_network
from ragsite.inference.presets import ENGLISH
from ragsite.inference.servers import Server
from ragsite.inference.tokens import HuggingFaceTokenCounter, TokenCounter

Vector = Any  # A NumPy array of one dimension.

MIN_MULTILINGUAL_VOCABULARY = 80_000
RECENT_QUERIES = 16
REMOTE_WINDOW = 256  # Tokens. A server tells neither its window nor its tokenizer, and few models read less.
# The first one's vector is stored as `EmbeddingSpace.probe`, so it must not change.
UNRELATED_TEXTS = [
    "How long should bread dough rise?",
    "The invoice is payable within thirty days of delivery.",
    "Which moon of Saturn has lakes?",
    "Restart the router and wait for the green light.",
    "The defender was sent off in the second half.",
    "Baroque composers wrote many fugues for the organ.",
]


class Embedder(Protocol):
    """Gives a vector for each text, in order. It has unit length if the text fits the model's window."""

    @property
    def width(self) -> int: ...

    def embed_queries(self, texts: Sequence[str]) -> list[Vector]: ...

    def embed_passages(self, texts: Sequence[str]) -> list[Vector]: ...


class LocalEmbedder:
    """Quantizes the model for passages, which come in bulk. A query's error would shift every comparison."""

    def __init__(self, name: str, revision: str) -> None:
        self.name, self.source = name, fetch_model(name, revision)
        if revision and self.source.revision != revision:
            message = gettext("The weights in {name} are not those that the documents were indexed with.")
            raise SetupError(message.format(name=name))
        self.network = load_network(Kind.EMBEDDER, self.source, name)
        quantized = functools.partial(load_network, Kind.EMBEDDER, self.source, name, quantized=True)
        self._quantized = one_at_a_time(functools.cache(quantized))
        self.width = len(self.network.run(["text"])[0])
        # Routing, search and quoting each embed the same question.
        self._embed_query = functools.lru_cache(RECENT_QUERIES)(lambda text: self._embed([text], quantized=False)[0])

    def embed_queries(self, texts: Sequence[str]) -> list[Vector]:
        return [self._embed_query(texts[0]).copy()] if len(texts) == 1 else self._embed(texts, quantized=False)

    def embed_passages(self, texts: Sequence[str]) -> list[Vector]:
        return self._embed(texts, quantized=device() == "cpu")

    def _embed(self, texts: Sequence[str], quantized: bool) -> list[Vector]:
        vectors = (self._quantized() if quantized else self.network).run(texts) if texts else []
        return [vector / (numpy.linalg.norm(vector) or 1) for vector in vectors]


@dataclass
class RemoteEmbedder:
    server: Server
    name: str

    @functools.cached_property
    def width(self) -> int:
        return len(self.embed_queries(["text"])[0])

    def embed_queries(self, texts: Sequence[str]) -> list[Vector]:
        return clients.embed(self.server, self.name, texts)

    def embed_passages(self, texts: Sequence[str]) -> list[Vector]:
        return clients.embed(self.server, self.name, texts, in_bulk=True)


class CalibratedEmbedder:
    """Wraps any embedder for search: adds its prefixes, splits long passages, and measures its baseline cosine."""

    def __init__(
        self, embedder: Embedder, tokens: TokenCounter, query_prefix: str, passage_prefix: str, is_english_only: bool
    ) -> None:
        self._embedder, self._query_prefix, self._passage_prefix = embedder, query_prefix, passage_prefix
        self.width, self.tokens, self.is_english_only = embedder.width, tokens, is_english_only
        self.max_passage_tokens = tokens.limit - tokens.count(passage_prefix)
        vectors = embedder.embed_queries(UNRELATED_TEXTS)
        self.probe = vectors[0]
        self._baseline = min(max(fmean(float(a @ b) for a, b in combinations(vectors, 2)), 0.0), 0.99)

    def embed_queries(self, texts: Sequence[str]) -> list[Vector]:
        return self._embedder.embed_queries(_prefixed(self._query_prefix, texts))

    def embed_passages(self, texts: Sequence[str]) -> list[Vector]:
        """Embed passages. One that is too long, having been cut for another model, gets the mean of its parts."""
        split = [self._split(text) for text in texts]
        prefixed = _prefixed(self._passage_prefix, [part for parts in split for part in parts])
        vectors = iter(self._embedder.embed_passages(prefixed))
        return [sum(next(vectors) for _ in parts) / len(parts) for parts in split]

    def closeness(self, cosine: float) -> float:
        """Rescale a cosine to 0 for unrelated texts and 1 for equal ones. E5 gives unrelated texts a cosine of 0.7."""
        return (cosine - self._baseline) / (1 - self._baseline)

    def matches(self, probe: Sequence[float]) -> bool:
        """Return whether this model gave `probe`. Quantization moves a vector a little; other weights move it far."""
        return len(probe) == self.width and float(self.probe @ probe) > 0.95

    def _split(self, text: str) -> list[str]:
        if len(text) < 2 or self.tokens.count(text) <= self.max_passage_tokens:
            return [text]
        middle = max(text.rfind(" ", len(text) // 4, len(text) // 2), 0) or len(text) // 2
        return self._split(text[:middle]) + self._split(text[middle:])


# The active model, and one that is taking over.
_load = one_at_a_time(functools.lru_cache(maxsize=2)(LocalEmbedder))


@functools.lru_cache(maxsize=2)
def local_embedder(
    name: str, revision: str = "", query_prefix: str = "", passage_prefix: str = ""
) -> CalibratedEmbedder:
    embedder = _load(name, revision)
    tokenizer = embedder.network.tokenizer
    tokens = HuggingFaceTokenCounter(tokenizer, embedder.network.metadata.window)
    is_english_only = tokenizer.get_vocab_size() < MIN_MULTILINGUAL_VOCABULARY
    return CalibratedEmbedder(embedder, tokens, query_prefix, passage_prefix, is_english_only)


@functools.lru_cache(maxsize=2)
def remote_embedder(server: Server, name: str, query_prefix: str = "", passage_prefix: str = "") -> CalibratedEmbedder:
    tokens = remote_token_counter()
    return CalibratedEmbedder(RemoteEmbedder(server, name), tokens, query_prefix, passage_prefix, is_english_only=False)


@functools.cache
def remote_token_counter() -> TokenCounter:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(fetch_model(ENGLISH.reranker).folder / "tokenizer.json"))
    return HuggingFaceTokenCounter(tokenizer, REMOTE_WINDOW)


def _prefixed(prefix: str, texts: Sequence[str]) -> list[str]:
    return [f"{prefix} {text}" if prefix else text for text in texts]
