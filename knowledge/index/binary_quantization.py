"""Shortlists the nearest chunks by the signs of their vectors.

Unlike a graph index, this looks only at chunks in scope, so it finds as much for someone who may read little.
"""

from uuid import UUID

import numpy

from knowledge.index.corpus import Corpus
from knowledge.index.postings import Array
from knowledge.models import EmbeddingSpace, Sketch

BY_SIGNS = 12_000  # So many are kept by how many signs they share with the question,
SHORTLISTED = 1000  # and of those, so many by the question's own numbers.
_BITS = numpy.unpackbits(numpy.arange(256, dtype="u1")[:, None], axis=1).astype("f4")
_sketches: dict[tuple[UUID | None, int], Array] = {}


def shortlist(corpus: Corpus, space: EmbeddingSpace, vector: Array) -> list[int]:
    """With every chunk in scope that has no sketch yet."""
    sketches, ids = _sketches_for(corpus, space), []
    sketched = [
        (part, sketches[part.segment, space.pk]) for part in corpus.parts if (part.segment, space.pk) in sketches
    ]
    for part in corpus.parts:
        if (part.segment, space.pk) not in sketches:
            ids += part.directory.chunks[part.is_in_scope].tolist()
    if not sketched:
        return ids
    signs = _as_words(numpy.packbits(vector > 0)[None])
    distances = [numpy.bitwise_count(words ^ signs).sum(axis=0, dtype="u2") for _, words in sketched]
    in_scope = numpy.concatenate([each[part.is_in_scope] for each, (part, _) in zip(distances, sketched, strict=True)])
    furthest = numpy.searchsorted(numpy.bincount(in_scope).cumsum(), BY_SIGNS)
    chunks, codes = [], []
    for each, (part, words) in zip(distances, sketched, strict=True):
        near = numpy.flatnonzero((each <= furthest) & part.is_in_scope)
        chunks.append(part.directory.chunks[near])
        codes.append(words[:, near].T)
    best = numpy.argsort(-_products(numpy.concatenate(codes), vector))[:SHORTLISTED]
    return [*ids, *numpy.concatenate(chunks)[best].tolist()]


def _products(codes: Array, vector: Array) -> Array:
    """Of the vector with each row's bits, from a table of what each byte adds."""
    octets = numpy.ascontiguousarray(codes).view("u1")
    tables = numpy.pad(vector.astype("f4"), (0, 8 * octets.shape[1] - len(vector))).reshape(-1, 8) @ _BITS.T
    return numpy.sum([table.take(column) for table, column in zip(tables, octets.T, strict=True)], axis=0)


def _as_words(octets: Array) -> Array:
    """A row for each 64 bits, and a column for each vector."""
    return numpy.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view("u8").T.copy()


def _sketches_for(corpus: Corpus, space: EmbeddingSpace) -> dict[tuple[UUID | None, int], Array]:
    global _sketches  # Replaced, never changed, since other threads read it.
    known = _sketches
    if missing := [part.segment for part in corpus.parts if part.segment and (part.segment, space.pk) not in known]:
        stored = Sketch.objects.filter(space=space)
        known = {key: known[key] for key in stored.values_list("segment", "space") if key in known}
        for segment, size, data in stored.filter(segment__in=missing).values_list("segment", "segment__size", "data"):
            known[segment, space.pk] = _as_words(numpy.frombuffer(data, "u1").reshape(size, -1))
        _sketches = known
    return known
