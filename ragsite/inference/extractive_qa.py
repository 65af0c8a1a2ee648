"""An extractive reader model: how likely each stretch of a passage is to hold the answer."""

import functools
from collections.abc import Sequence

import numpy

from ragsite.inference.executor import infer
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind, Network, load_network

LONGEST_QUESTION = 400  # Characters, from the end, where a follow-up's own words are.
LONGEST_ANSWER = 40  # Tokens.
NO_ANSWER = -30.0


def load_reader(name: str, quantised: bool = True) -> None:
    infer(_load, name, quantised)


def answer_margins(
    name: str, question: str, context: str, spans: Sequence[tuple[int, int]], quantised: bool = True
) -> list[float]:
    """For each span of `context`: by how many logits its best answer beats there being no answer."""
    return infer(_answer_margins, name, question[-LONGEST_QUESTION:], context, spans, quantised)


def _answer_margins(
    name: str, question: str, context: str, spans: Sequence[tuple[int, int]], quantised: bool
) -> list[float]:
    network = _load(name, quantised)
    tokens, [(starts, ends)] = network.tokenizer.encode(question, context), network.run([(question, context)])
    offsets, parts = tokens.offsets, tokens.sequence_ids
    margins = []
    for start, end in spans:
        inside = [i for i, (left, right) in enumerate(offsets) if parts[i] == 1 and left < end and right > start]
        pairs = starts[inside, None] + ends[None, inside]
        allowed = numpy.tril(numpy.triu(numpy.ones_like(pairs, bool)), LONGEST_ANSWER)
        margins.append(float(pairs[allowed].max() - starts[0] - ends[0]) if inside else NO_ANSWER)
    return margins


@functools.cache
def _load(name: str, quantised: bool) -> Network:
    return load_network(Kind.READER, fetch_model(name), name, quantised)
