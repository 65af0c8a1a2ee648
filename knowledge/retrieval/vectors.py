"""Nearest chunks by cosine similarity."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Cast
from pgvector import HalfVector
from pgvector.django import CosineDistance, HalfVectorField

from knowledge.models import Chunk, Embedding, EmbeddingSpace

EXACT_UP_TO = 2000  # Chunks in scope. Comparing with each of so few is as quick as the index.
SEARCH_BREADTH = 200


def match_vectors(
    chunks: QuerySet[Chunk], size: int, space: EmbeddingSpace, vector: Sequence[float], limit: int
) -> dict[int, float]:
    rows: list[Any] = []
    if size > EXACT_UP_TO:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL hnsw.iterative_scan = relaxed_order")
            cursor.execute(f"SET LOCAL hnsw.ef_search = {SEARCH_BREADTH}")
            rows = list(nearest(chunks, space, vector, indexed=True)[:limit])
    # The rights filter applies after the index scan, which may give up before it has found enough.
    if len(rows) < min(limit, size):
        rows = list(nearest(chunks, space, vector, indexed=False)[:limit])
    return {chunk_id: 1 - distance for chunk_id, distance in rows}


def nearest(
    chunks: QuerySet[Chunk], space: EmbeddingSpace, vector: Sequence[float], indexed: bool
) -> QuerySet[Embedding, Any]:
    # The index is on the cast, so leaving the cast out makes the search exact.
    column = Cast("vector", HalfVectorField(dimensions=space.width)) if indexed else "vector"
    return (
        Embedding.objects.filter(space=space, chunk__in=chunks)
        .annotate(distance=CosineDistance(column, HalfVector([float(value) for value in vector])))
        .order_by("distance")
        .values_list("chunk_id", "distance")
    )
