"""BM25. Its statistics come from the chunks in scope, so a score reveals nothing of the rest."""

import math
from collections.abc import Mapping

import numpy

from knowledge.postings import Array
from knowledge.retrieval.corpus import Corpus

MOST_TERMS = 64
SATURATION = 1.2  # BM25's k1.
LENGTH_WEIGHT = 0.75  # BM25's b.


def match_keywords(
    corpus: Corpus, weights: Mapping[str, float], limit: int
) -> tuple[dict[int, float], dict[int, float]]:
    """The scores of the best chunks, best first, and of the best extractions."""
    terms = sorted(weights, key=lambda term: -weights[term])[:MOST_TERMS]
    if not (terms and (found := corpus.hits(terms))):
        return {}, {}
    entries = corpus.entries
    by_chunk, by_extraction = numpy.zeros(len(entries)), numpy.zeros(entries["extraction"].max() + 1)
    for term, hits in found.items():
        rarity = math.log(1 + (corpus.size - len(hits.places) + 0.5) / (len(hits.places) + 0.5))
        length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT / corpus.mean_length * entries["length"][hits.places]
        scores = weights[term] * rarity * (SATURATION + 1) * hits.counts / (hits.counts + SATURATION * length)
        by_chunk[hits.places] += scores
        # A document scores each term by its best chunk, so it gains from words that no one chunk has together.
        extractions = entries["extraction"][hits.places]
        firsts = numpy.flatnonzero(numpy.diff(extractions, prepend=-1))
        by_extraction[extractions[firsts]] += numpy.maximum.reduceat(scores, firsts)
    places, extractions = numpy.flatnonzero(by_chunk > 0), numpy.flatnonzero(by_extraction > 0)
    return (
        _best(entries["chunk"][places], by_chunk[places], limit),
        _best(extractions, by_extraction[extractions], 3 * limit),
    )


def _best(ids: Array, scores: Array, limit: int) -> dict[int, float]:
    """Ties go to the lower id."""
    if len(ids) > limit:
        is_among_best = scores >= numpy.partition(scores, -limit)[-limit]
        ids, scores = ids[is_among_best], scores[is_among_best]
    order = numpy.lexsort((ids, -scores))[:limit]
    return dict(zip(ids[order].tolist(), scores[order].tolist(), strict=True))
