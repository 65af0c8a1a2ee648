"""Embedding spaces. The settings choose the first; from then on the database says which model is used."""

from django.conf import settings
from django.db import IntegrityError, connection, transaction

from knowledge.encoders import Embedder, load_embedder
from knowledge.models import Embedding, EmbeddingSpace
from ragsite.errors import SetupError
from ragsite.runtime.hub import fetch_model

WIDEST_INDEXABLE = 4000


def active_space() -> EmbeddingSpace:
    return EmbeddingSpace.objects.filter(is_active=True).first() or _create_first_space()


def embedder_of(space: EmbeddingSpace) -> Embedder:
    return load_embedder(space.model, space.revision)


def _create_first_space() -> EmbeddingSpace:
    name = settings.EMBEDDING_MODEL
    embedder = load_embedder(name, fetch_model(name).revision)
    if embedder.width > WIDEST_INDEXABLE:
        raise SetupError(f"The vectors of {name} are wider than the {WIDEST_INDEXABLE} that can be indexed.")
    try:
        with transaction.atomic():
            space = EmbeddingSpace.objects.create(
                model=name,
                revision=embedder.revision,
                width=embedder.width,
                query_prefix=settings.EMBEDDING_QUERY_PREFIX,
                passage_prefix=settings.EMBEDDING_PASSAGE_PREFIX,
                is_active=True,
            )
            _create_index(space)
    except IntegrityError:  # Another process was first.
        return EmbeddingSpace.objects.get(is_active=True)
    return space


def _create_index(space: EmbeddingSpace) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE INDEX embedding_hnsw_{space.pk:d} ON {Embedding._meta.db_table} "
            f"USING hnsw ((vector::halfvec({space.width:d})) halfvec_cosine_ops) "
            f"WHERE space_id = {space.pk:d}"
        )
