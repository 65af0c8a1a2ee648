"""Embeds stored chunks that lack vectors: for a new embedding model, or for a version that serves again."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from django.db import DatabaseError, InterfaceError, transaction
from django.utils.translation import gettext

from knowledge.actions import embedding_models as actions
from knowledge.actions import waits
from knowledge.index.embedding_models import active_space, embedder_of, local_rerankers, measure_space
from knowledge.index.segments import mark_terms_changed
from knowledge.models import Chunk, Embedding, EmbeddingSpace
from ragsite.errors import Outage, SetupError, Throttled, UserError, first_line
from ragsite.inference.batching import embed_in_batches
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind
from ragsite.inference.networks.kinds import require_kind

logger = logging.getLogger(__name__)

CHUNKS_PER_JOB = 256


def fill_space(space_id: int, after: int) -> None:
    """Embed some of the chunks after `after`, and queue a job for the next ones."""
    row = EmbeddingSpace.objects.filter(pk=space_id, is_wanted=True)
    if (space := row.first()) is None:
        return
    waits.end_wait(row)
    try:
        if not space.width:
            if not space.is_remote:
                require_kind(Kind.EMBEDDER, fetch_model(space.model).folder, space.model)
            measure_space(space)
            for reranker in local_rerankers(space):
                require_kind(Kind.RERANKER, fetch_model(reranker.name).folder, reranker.name)
            space.save(update_fields=["revision", "width", "probe"])
        chunks = list(actions.chunks_missing_from(space).filter(pk__gt=after).order_by("pk")[:CHUNKS_PER_JOB])
        _embed(space, chunks)
    except (DatabaseError, InterfaceError):
        raise
    except Exception as error:
        # A server that has worked, or that says when to come back, is worth waiting for.
        if isinstance(error, Throttled) or (isinstance(error, Outage) and space.width):
            waits.record_wait(row, error)
            raise
        reason = str(error)
        if not isinstance(error, SetupError | UserError):
            logger.exception("Filling space %d failed", space_id)
            reason = gettext("The model failed ({reason}).").format(reason=first_line(error))
        actions.give_up_filling(space_id, reason)
        return
    with transaction.atomic():
        if chunks or not actions.activate_if_full(space):
            actions.queue_filling(space, after=chunks[-1].pk if chunks else 0)


def embed_extraction(extraction_id: int) -> None:
    """Embed the passages of an earlier version that serves again, and so needs the vectors that it had lost."""
    space = active_space()
    _embed(space, list(actions.chunks_missing_from(space).filter(extraction=extraction_id)))
    mark_terms_changed(extraction_id)  # Its segment may have been quantized without them.


def _embed(space: EmbeddingSpace, chunks: Sequence[Chunk]) -> None:
    """Embed the chunks, storing each batch as it comes so that none is paid for twice."""
    by_text = defaultdict(list)
    for chunk in chunks:
        by_text[chunk.searchable_text].append(chunk)
    for batch in embed_in_batches(embedder_of(space), list(by_text)):
        rows = [Embedding(space=space, chunk=chunk, vector=batch[text]) for text in batch for chunk in by_text[text]]
        Embedding.objects.bulk_create(rows, ignore_conflicts=True)
