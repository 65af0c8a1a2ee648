"""The embedder and the reranker, when a server runs them."""

import functools
import logging
import time
from collections.abc import Sequence
from typing import Any

from ragsite.errors import UserError
from ragsite.inference import clients
from ragsite.inference.embedders import UNRELATED, Embedder
from ragsite.inference.hub import fetch_model
from ragsite.inference.presets import ENGLISH
from ragsite.inference.servers import Server

logger = logging.getLogger(__name__)

WINDOW = 256  # Tokens. A server tells neither its window nor its tokenizer, and few models read less.
PAUSE_S = 30
_paused_until: dict[Server, float] = {}


class RemoteEmbedder(Embedder):
    def __init__(self, server: Server, name: str) -> None:
        from tokenizers import Tokenizer

        self.server, self.name, self.revision = server, name, ""
        tokenizer = Tokenizer.from_file(str(fetch_model(ENGLISH.reranker).folder / "tokenizer.json"))
        self._calibrate(self.embed(UNRELATED), tokenizer, WINDOW)

    @property
    def is_english_only(self) -> bool:
        return False

    def embed(self, texts: Sequence[str], prefix: str = "", in_bulk: bool = False) -> list[Any]:
        prefixed = [f"{prefix} {text}" if prefix else text for text in texts]
        return clients.embed(self.server, self.name, prefixed, in_bulk)

    def is_same_as(self, probe: Sequence[float]) -> bool:
        """Quantisation moves a vector a little; other weights move it far."""
        return len(probe) == self.width and float(self.probe @ probe) > 0.95


remote_embedder = functools.lru_cache(maxsize=2)(RemoteEmbedder)


def rerank_if_possible(server: Server, query: str, passages: Sequence[str]) -> list[float] | None:
    """After a failure the server is left alone for a while, so that not every question waits for it."""
    if time.monotonic() < _paused_until.get(server, 0):
        return None
    try:
        return clients.rerank(server, query, passages)
    except UserError as failure:
        logger.warning("%s The built-in reranker stands in.", failure)
        _paused_until[server] = time.monotonic() + PAUSE_S
        return None
