"""The contracts of `Embedder` and `TokenCounter`, for every implementation."""

import numpy
import pytest

from ragsite.inference.embedders import LocalEmbedder, RemoteEmbedder, local_embedder, remote_embedder
from ragsite.inference.presets import ENGLISH
from ragsite.inference.servers import Server

CALIBRATED = {
    "calibrated local": lambda server: local_embedder(ENGLISH.embedder),
    "calibrated remote": lambda server: remote_embedder(server, "small"),
    "with prefixes": lambda server: local_embedder("intfloat/e5-small-v2", "", "query:", "passage:"),
}
EMBEDDERS = CALIBRATED | {
    "local": lambda server: LocalEmbedder(ENGLISH.embedder, ""),
    "remote": lambda server: RemoteEmbedder(server, "small"),
}
QUERIES = ["Where can I leave my bike?", "When do we eat?"]
PASSAGES = ["Bicycles go in the basement.", "Lunch is served at noon."]


@pytest.fixture
def server(encoders):
    yield Server(f"{encoders.url}/v1", plain_key="sesame")
    remote_embedder.cache_clear()


@pytest.mark.parametrize("name", EMBEDDERS)
def test_an_embedder_gives_unit_vectors_of_its_width_in_order(server, name):
    embedder = EMBEDDERS[name](server)
    queries = numpy.array(embedder.embed_queries(QUERIES))
    passages = numpy.array(embedder.embed_passages(PASSAGES * 20))  # More than one request holds.
    assert (queries.shape, passages.shape) == ((2, embedder.width), (40, embedder.width))
    assert numpy.linalg.norm([*queries, *passages], axis=1) == pytest.approx(1, abs=1e-5)
    assert list((passages @ queries.T).argmax(axis=1)) == [0, 1] * 20
    assert embedder.embed_passages(PASSAGES[1:])[0] == pytest.approx(passages[1], abs=1e-5)
    assert embedder.embed_queries([]) == embedder.embed_passages([]) == []


@pytest.mark.parametrize("name", CALIBRATED)
def test_a_token_counter_counts_past_its_limit_and_without_special_tokens(server, name):
    tokens = CALIBRATED[name](server).tokens
    assert [tokens.count("house " * words) for words in (0, 1, 3000)] == [0, 1, 3000]
    assert tokens.limit + 2 in (256, 512)


def test_the_embedder_adds_its_prefixes_and_leaves_room_for_them(server, encoders):
    plain, embedder = remote_embedder(server, "small"), remote_embedder(server, "small", "query:", "passage:")
    encoders.embedded.clear()
    embedder.embed_queries(["Why?"])
    embedder.embed_passages(["Because."])
    assert encoders.embedded == ["query: Why?", "passage: Because."]
    assert embedder.max_passage_tokens == plain.max_passage_tokens - 2
    assert numpy.array_equal(embedder.probe, plain.probe)  # Stored probes were made without a prefix.


def test_the_end_of_a_passage_that_is_too_long_for_the_model_still_counts():
    embedder = local_embedder(ENGLISH.embedder)
    texts = ["The weather was mild. " * 60 + ending * 30 for ending in ("Zebras have stripes. ", "Taxes are due. ")]
    [question] = embedder.embed_queries(["zebra"])
    with_zebras, without = embedder.embed_passages(texts)
    assert question @ with_zebras > question @ without + 0.1
