"""Extractive question answering: how likely each span of a passage is to hold the answer."""

import functools
from collections.abc import Sequence

import numpy

from ragsite.inference.executor import infer, on_inference_thread
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind, Network, load_network

MAX_QUESTION_LENGTH = 400  # Characters, from the end, where a follow-up's own words are.
MAX_ANSWER_TOKENS = 40
NO_ANSWER = -30.0


def load_reader(name: str, quantized: bool = True) -> None:
    infer(_load, name, quantized)


@on_inference_thread
def answer_margins(
    name: str, question: str, context: str, spans: Sequence[tuple[int, int]], quantized: bool = True
) -> list[float]:
    """Return, for each span of `context`, the logits by which its best answer beats the null answer."""
    network, question = _load(name, quantized), question[-MAX_QUESTION_LENGTH:]
    tokens, [(starts, ends)] = network.tokenizer.encode(question, context), network.run([(question, context)])
    offsets, parts = tokens.offsets, tokens.sequence_ids
    margins = []
    for start, end in spans:
        inside = [i for i, (left, right) in enumerate(offsets) if parts[i] == 1 and left < end and right > start]
        pairs = starts[inside, None] + ends[None, inside]
        allowed = numpy.tril(numpy.triu(numpy.ones_like(pairs, bool)), MAX_ANSWER_TOKENS)
        margins.append(float(pairs[allowed].max() - starts[0] - ends[0]) if inside else NO_ANSWER)
    return margins


@functools.cache
def _load(name: str, quantized: bool) -> Network:
    return load_network(Kind.READER, fetch_model(name), name, quantized)
