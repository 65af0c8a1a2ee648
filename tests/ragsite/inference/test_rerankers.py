"""The contract of `Reranker`, for every implementation."""

import pytest

from ragsite.inference.presets import ENGLISH
from ragsite.inference.rerankers import LocalReranker, RemoteReranker, first_pass_for
from ragsite.inference.servers import Server

LOCAL = LocalReranker(ENGLISH.reranker)
# With no fallback, a failure of the server fails the test.
RERANKERS = {
    "local": lambda url: LOCAL,
    "first pass": lambda url: first_pass_for(LOCAL),
    "vllm": lambda url: RemoteReranker(Server(f"{url}/v1", "small", "vllm", "sesame"), fallback=None),
    "tei": lambda url: RemoteReranker(Server(url, "", "tei", "sesame"), fallback=None),
    "fallback": lambda url: RemoteReranker(Server(url, "", "tei", "wrong key"), fallback=LOCAL),
}


@pytest.mark.parametrize("name", RERANKERS)
def test_a_reranker_gives_a_logit_for_each_passage_in_order(encoders, name):
    reranker, query = RERANKERS[name](encoders.url), "When is lunch served?"
    passages = ["Bicycles go in the basement.", "Lunch is served at noon."]
    logits = reranker.score(query, passages * 20)  # More than one request holds.
    assert [(type(logit), logit > 0) for logit in logits] == [(float, False), (float, True)] * 20
    assert reranker.score(query, passages[1:]) == pytest.approx(logits[1:2])
    assert reranker.score(query, []) == []
