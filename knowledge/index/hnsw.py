"""Creates an embedding space's HNSW index."""

from django.db import connection

from knowledge.models import Embedding, EmbeddingSpace


def create_index(space: EmbeddingSpace) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE INDEX IF NOT EXISTS embedding_hnsw_{space.pk:d} ON {Embedding._meta.db_table} "
            f"USING hnsw ((vector::halfvec({space.width:d})) halfvec_cosine_ops) "
            f"WHERE space_id = {space.pk:d}"
        )
