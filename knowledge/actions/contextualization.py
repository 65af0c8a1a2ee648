"""Stores the chunk contexts that a language model writes. They follow publishing, so a slow model delays nothing."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext

from knowledge.actions.embedding_models import lock_spaces
from knowledge.index.chunk_terms import set_terms
from knowledge.index.segments import mark_terms_changed
from knowledge.models import Chunk, Embedding, EmbeddingSpace, Extraction
from ragsite.jobs import enqueue

CONTEXTUALIZE_TASK = "knowledge.contextualize"


@transaction.atomic
def queue_contextualization(extraction_id: int) -> None:
    """Queue the next chunks that lack a context, or record that there are none."""
    extraction = Extraction.objects.filter(pk=extraction_id)
    if chunks_without_context(extraction_id).exists():
        extraction.filter(awaits_context=False).update(awaits_context=True)
        enqueue(CONTEXTUALIZE_TASK, extraction_id=extraction_id)
    else:  # A withdrawn document gets the rest of its contexts if it is restored.
        extraction.filter(version__document__withdrawn_at=None).update(awaits_context=False)


def chunks_without_context(extraction_id: int) -> QuerySet[Chunk]:
    is_wanted = {"extraction__live_for__collection__writes_context": True, "extraction__live_for__withdrawn_at": None}
    return Chunk.objects.filter(extraction=extraction_id, generated_context="", **is_wanted).order_by("position")


@transaction.atomic
def save_generated_context(chunk: Chunk, space: EmbeddingSpace, vector: Sequence[float]) -> None:
    lock_spaces(shared=True)
    if EmbeddingSpace.objects.filter(pk=space.pk, is_active=True).exists():
        mark_terms_changed(chunk.extraction_id)
        # Read under the index's lock, which a renaming takes too.
        extraction = Extraction.objects.filter(pk=chunk.extraction_id)
        for path, title in extraction.values_list("version__document__path", "title"):
            set_terms(chunk, path, title, chunk.extraction.text if chunk.position == 0 else "")
        if Chunk.objects.filter(pk=chunk.pk).update(
            generated_context=chunk.generated_context, terms=chunk.terms, term_count=chunk.term_count
        ):
            chunk.embeddings.all().delete()  # Other spaces embed it again when they are next filled.
            Embedding.objects.create(space=space, chunk=chunk, vector=vector)


@transaction.atomic
def warn_of_missing_context(extraction_id: int, reason: str) -> None:
    warning = gettext("Some passages have no written context. {reason} Read the document again to retry.")
    for extraction in Extraction.objects.select_for_update().filter(pk=extraction_id).only("warnings"):
        extraction.warnings = list(dict.fromkeys([*extraction.warnings, warning.format(reason=reason)]))
        extraction.awaits_context = False
        extraction.save(update_fields=["warnings", "awaits_context"])
