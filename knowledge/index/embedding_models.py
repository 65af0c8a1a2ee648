"""Embedding spaces. The settings choose the first; from then on the database says which model is used."""

import logging
from collections.abc import Sequence

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils.translation import gettext

from knowledge.index.hnsw import create_index
from knowledge.model_servers import Purpose, server_for
from knowledge.models import EmbeddingSpace
from ragsite.errors import SetupError, Unavailable
from ragsite.inference.embedders import Embedder, load_embedder, rerank
from ragsite.inference.hub import cached_model, fetch_model
from ragsite.inference.presets import ENGLISH, FIRST_PASS_RERANKERS
from ragsite.inference.rerankers import remote_embedder, rerank_if_possible

logger = logging.getLogger(__name__)

WIDEST_INDEXABLE = 4000


def active_space() -> EmbeddingSpace:
    return EmbeddingSpace.objects.filter(is_active=True).first() or _create_first_space()


def embedder_of(space: EmbeddingSpace) -> Embedder:
    if not space.is_remote:
        return load_embedder(space.model, space.revision)
    if (server := server_for(Purpose.EMBEDDER)) is None:
        raise Unavailable(gettext("The search model runs on an embedding server, and none is set up."))
    embedder = remote_embedder(server, space.model)
    if space.probe and not embedder.is_same_as(space.probe):
        remote_embedder.cache_clear()
        raise Unavailable(
            gettext("The server's {model} is not the model that the documents were indexed with.").format(
                model=space.model
            )
        )
    return embedder


def reranker_of(space: EmbeddingSpace) -> str:
    """The one that runs here. It stands in for a reranking server that fails."""
    return ("" if settings.RERANKER_URL else settings.RERANKER_MODEL) or space.reranker or ENGLISH.reranker


def first_pass_reranker_for(reranker: str) -> str:
    """Empty, if it has none or that is not in the cache. Search is then slower, and no worse."""
    return name if (name := FIRST_PASS_RERANKERS.get(reranker)) and cached_model(name) else ""


def fetch_reranker(space: EmbeddingSpace) -> None:
    fetch_model(reranker_of(space))
    try:
        if first_pass_reranker := FIRST_PASS_RERANKERS.get(reranker_of(space)):
            fetch_model(first_pass_reranker)
    except SetupError as error:
        logger.warning("Search will be slower. %s", error)


def reranker_in_use(space: EmbeddingSpace) -> str:
    server = server_for(Purpose.RERANKER)
    if server is None:
        return reranker_of(space)
    return (
        gettext("{model} on the reranking server").format(model=server.model)
        if server.model
        else gettext("A model on the reranking server")
    )


def rerank_in(space: EmbeddingSpace, query: str, passages: Sequence[str]) -> list[float]:
    if not passages:
        return []
    server = server_for(Purpose.RERANKER)
    return (server and rerank_if_possible(server, query, passages)) or rerank(reranker_of(space), query, passages)


def measure_space(space: EmbeddingSpace) -> None:
    space.revision = "" if space.is_remote else fetch_model(space.model).revision
    embedder = embedder_of(space)
    space.width, space.probe = embedder.width, embedder.probe.tolist() if space.is_remote else None
    if space.width > WIDEST_INDEXABLE:
        raise SetupError(
            gettext("The vectors of {model} are wider than the {widest_indexable} that can be indexed.").format(
                model=space.model, widest_indexable=WIDEST_INDEXABLE
            )
        )


def _create_first_space() -> EmbeddingSpace:
    space = EmbeddingSpace(
        model=settings.EMBEDDING_MODEL or settings.PRESET.embedder,
        reranker=settings.PRESET.reranker,
        query_prefix=settings.EMBEDDING_QUERY_PREFIX,
        passage_prefix=settings.EMBEDDING_PASSAGE_PREFIX,
        is_remote=bool(settings.EMBEDDING_URL and settings.EMBEDDING_MODEL),
        is_active=True,
    )
    measure_space(space)
    try:
        with transaction.atomic():
            space.save()
            create_index(space)
    except IntegrityError:  # Another process was first.
        return EmbeddingSpace.objects.get(is_active=True)
    return space
