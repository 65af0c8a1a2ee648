"""Nearest chunks by cosine similarity."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Cast
from pgvector import HalfVector
from pgvector.django import CosineDistance, HalfVectorField

from knowledge.index.binary_quantization import shortlist
from knowledge.index.corpus import Corpus
from knowledge.index.embedding_models import embedder_of
from knowledge.models import Chunk, Embedding, EmbeddingSpace
from ragsite.runtime.database import IsAmong

# Comparing with each of some chunks costs their number. The graph index costs about this many comparisons, times the
# number of chunks that it passes over for each one in scope.
INDEX_COST = 5000
SEARCH_BREADTH = 400


def vector_search(corpus: Corpus, space: EmbeddingSpace, vector: Any, limit: int) -> dict[int, float]:
    if embedder_of(space).supports_binary_quantization:
        ids = shortlist(corpus, space, vector)
    else:
        ids = [pk for part in corpus.parts for pk in part.directory.chunks[part.is_in_scope].tolist()]
    rows: list[Any] = []
    if len(ids) > INDEX_COST * corpus.stored_size / corpus.size:
        rows = nearest_by_index(corpus.chunks, space, vector, limit)
    # The rights filter applies after the index scan, which may give up before it has found enough.
    if len(rows) < min(limit, corpus.size):
        listed = Embedding.objects.filter(IsAmong(F("chunk"), ids), space=space)
        rows = list(_by_distance(listed, "vector", vector)[:limit])
    return {chunk_id: 1 - distance for chunk_id, distance in rows}


def nearest(chunks: QuerySet[Chunk], space: EmbeddingSpace, vector: Sequence[float]) -> QuerySet[Embedding, Any]:
    """Exactly: the index is on a cast, which this leaves out."""
    return _by_distance(Embedding.objects.filter(space=space, chunk__in=chunks), "vector", vector)


def nearest_by_index(chunks: QuerySet[Chunk], space: EmbeddingSpace, vector: Sequence[float], limit: int) -> list[Any]:
    # A subquery for each row that the index yields. Given a join, the planner may list the whole scope first.
    in_scope = Subquery(chunks.filter(pk=OuterRef("chunk")).values("pk")[:1])
    rows = Embedding.objects.alias(in_scope=in_scope).filter(space=space, in_scope__isnull=False)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            f"SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {SEARCH_BREADTH}; "
            "SET LOCAL hnsw.scan_mem_multiplier = 4; SET LOCAL enable_sort = off; SET LOCAL jit = off"
        )
        return list(_by_distance(rows, Cast("vector", HalfVectorField(dimensions=space.width)), vector)[:limit])


def _by_distance(rows: QuerySet[Embedding], column: Any, vector: Sequence[float]) -> QuerySet[Embedding, Any]:
    distance = CosineDistance(column, HalfVector([float(value) for value in vector]))
    return rows.annotate(distance=distance).order_by("distance").values_list("chunk_id", "distance")
