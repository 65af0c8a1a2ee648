"""Checkpoints of an unfinished extraction's parsed text and vectors, from which a retry resumes."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from knowledge.actions.extractions import record_progress
from knowledge.models import Checkpoint, EmbeddingSpace, Extraction, PendingVector
from knowledge.parsing import ParsedFile
from knowledge.text.layout import Box, Kind, Layout, Span
from ragsite.text import clean_line


@transaction.atomic
def save_parsed(extraction: Extraction, parsed: ParsedFile) -> None:
    # The lock keeps a purge from passing between the check and the insert.
    if Extraction.objects.select_for_update().filter(pk=extraction.pk, status__in=Extraction.PENDING).exists():
        cleaned = replace(parsed, warnings=[clean_line(warning) for warning in parsed.warnings])
        Checkpoint.objects.get_or_create(extraction=extraction, defaults={"parsed": lambda: asdict(cleaned)})


def load_parsed(extraction: Extraction) -> ParsedFile | None:
    if (checkpoint := Checkpoint.objects.filter(extraction=extraction).first()) is None:
        return None
    stored = checkpoint.parsed["layout"]
    layout = Layout(
        stored["text"],
        [Span(Kind(kind), *rest) for kind, *rest in stored["spans"]],
        [(offset, page) for offset, page in stored["page_starts"]],
        [Box(*box) for box in stored["boxes"]],
    )
    return ParsedFile(**checkpoint.parsed | {"layout": layout})


@transaction.atomic
def save_vectors(extraction: Extraction, space: EmbeddingSpace, vectors: Mapping[str, Any], share: float) -> None:
    """Store vectors by their texts, and record `share` as the progress. Raise `ExtractionCancelled` after a purge."""
    record_progress(extraction, Extraction.Stage.EMBEDDING, share)
    PendingVector.objects.bulk_create(
        PendingVector(extraction=extraction, space=space, sha256=_sha256_of(text), vector=vector)
        for text, vector in vectors.items()
    )


def load_vectors(extraction: Extraction, space: EmbeddingSpace, texts: Iterable[str]) -> dict[str, Any]:
    stored = dict(PendingVector.objects.filter(extraction=extraction, space=space).values_list("sha256", "vector"))
    return {text: stored[sha256] for text in texts if (sha256 := _sha256_of(text)) in stored}


def discard_finished() -> None:
    """Delete the checkpoints and vectors of extractions that have been published or have failed."""
    for model in (Checkpoint, PendingVector):
        model.objects.exclude(extraction__status__in=Extraction.PENDING).delete()


def discard(extraction_id: int) -> None:
    for model in (Checkpoint, PendingVector):
        model.objects.filter(extraction=extraction_id).delete()


def _sha256_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
