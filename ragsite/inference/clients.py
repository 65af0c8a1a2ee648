"""Embedding in OpenAI's protocol, and reranking in vLLM's or in that of Text Embeddings Inference."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy
import urllib3
from django.utils.functional import Promise
from django.utils.translation import gettext, gettext_lazy

from ragsite.errors import Outage, Throttled, Unavailable
from ragsite.inference.servers import Server
from ragsite.runtime.database import release_connection

TEXTS_PER_REQUEST = 32  # The most that Text Embeddings Inference takes by default.
EMBEDDING_TIMEOUT_S, RERANKING_TIMEOUT_S = 120, 20
PASSING = (408, 429, 500, 502, 503, 504)
_RETRIES = urllib3.Retry(
    2, read=False, redirect=False, allowed_methods=None, status_forcelist=PASSING, backoff_factor=0.5,
    raise_on_status=False, retry_after_max=20,
)  # fmt: skip
# A job does not sleep in its slot: it is scheduled for the time that the server names.
_RETRIES_IN_BULK = _RETRIES.new(status_forcelist=set(PASSING) - {429}, respect_retry_after_header=False)
UNNAMED_WAIT_S, LONGEST_WAIT_S = 15, 86_400
# Translators: as in “The embedding server refused the API key.”
EMBEDDING, RERANKING = gettext_lazy("embedding"), gettext_lazy("reranking")
_REASONS = {
    401: gettext_lazy("refused the API key"),
    403: gettext_lazy("refused the API key"),
    404: gettext_lazy("does not know this address or model"),
}
_pool = urllib3.PoolManager(maxsize=16)


def embed(server: Server, model: str, texts: Sequence[str], in_bulk: bool = False) -> list[Any]:
    """Of unit length."""
    vectors: list[Any] = []
    for batch in _batches(texts):
        body, retries = {"model": model, "input": batch}, _RETRIES_IN_BULK if in_bulk else _RETRIES
        reply = _post(server, EMBEDDING, "embeddings", body, EMBEDDING_TIMEOUT_S, retries)
        with _understanding(EMBEDDING):
            matrix = numpy.array(_in_order(reply["data"], "embedding", len(batch)), dtype="float32")
            lengths = numpy.linalg.norm(matrix, axis=1, keepdims=True)
            if not (numpy.isfinite(lengths).all() and lengths.all()):
                raise ValueError
            vectors.extend(matrix / lengths)
    return vectors


def rerank(server: Server, query: str, passages: Sequence[str]) -> list[float]:
    """Logits, as the built-in reranker gives."""
    is_tei = server.preset == "tei"
    scores: list[float] = []
    for batch in _batches(passages):
        if is_tei:
            body = {"query": query, "texts": batch, "raw_scores": True, "truncate": True}
        else:
            body = {"model": server.model, "query": query, "documents": batch, "truncate_prompt_tokens": -1}
        reply = _post(server, RERANKING, "rerank", body, RERANKING_TIMEOUT_S)
        with _understanding(RERANKING):
            rows, name = (reply, "score") if is_tei else (reply["results"], "relevance_score")
            scores += map(float, _in_order(rows, name, len(batch)))
            if not all(map(math.isfinite, scores)):
                raise ValueError
    # vLLM gives probabilities for most models; llama.cpp, in the same protocol, gives logits.
    if is_tei or not all(0 <= score <= 1 for score in scores):
        return scores
    return [math.log((score + 1e-6) / (1 - score + 1e-6)) for score in scores]


def _post(
    server: Server, kind: Promise, path: str, body: dict[str, Any], timeout_s: int, retries: urllib3.Retry = _RETRIES
) -> Any:
    """Fails in our own words: a server's message may repeat the key or the text."""
    headers = {"Authorization": f"Bearer {key}"} if (key := server.key) else {}
    release_connection()
    try:
        timeout = urllib3.Timeout(connect=5, read=timeout_s)
        response = _pool.request(
            "POST", f"{server.url}/{path}", json=body, headers=headers, timeout=timeout, retries=retries, redirect=False
        )
    except urllib3.exceptions.HTTPError:
        raise Outage(
            gettext("The {kind} server could not be reached, or did not reply in time.").format(kind=kind)
        ) from None
    if response.status == 429 or (response.status == 503 and "Retry-After" in response.headers):
        raise Throttled(gettext("The {kind} server has asked Ragsite to wait.").format(kind=kind), _wait_in(response))
    if response.status != 200:
        reason = _REASONS.get(response.status, gettext("failed with status {status}").format(status=response.status))
        # A plain 500 may be caused by the text, and then waiting would not help.
        raise (Outage if response.status in PASSING and response.status != 500 else Unavailable)(
            gettext("The {kind} server {reason}.").format(kind=kind, reason=reason)
        )
    with _understanding(kind):
        return json.loads(response.data)


def _wait_in(response: urllib3.BaseHTTPResponse) -> float:
    """The seconds that Retry-After names, as a number or as a date."""
    try:
        named = urllib3.Retry(retry_after_max=LONGEST_WAIT_S).get_retry_after(response)
    except urllib3.exceptions.InvalidHeader:
        named = None
    return UNNAMED_WAIT_S if named is None else max(named, 1)


@contextmanager
def _understanding(kind: Promise) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError):
        raise Unavailable(
            gettext("The {kind} server's reply is not in the expected form; check its address and kind.").format(
                kind=kind
            )
        ) from None


def _in_order(rows: list[dict[str, Any]], name: str, count: int) -> list[Any]:
    values = {row["index"]: row[name] for row in rows}
    return [values[index] for index in range(count)]


def _batches(texts: Sequence[str]) -> list[list[str]]:
    return [list(texts[start : start + TEXTS_PER_REQUEST]) for start in range(0, len(texts), TEXTS_PER_REQUEST)]
