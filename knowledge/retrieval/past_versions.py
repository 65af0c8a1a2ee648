"""Vector search over past versions. They keep no vectors, so their likeliest passages are embedded for each query."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from knowledge.index.embedding_models import embedder_of
from knowledge.index.vectors import nearest
from knowledge.models import Chunk, EmbeddingSpace
from ragsite.inference.embedders import Vector

FROM_EACH = 25  # Passages, by keywords and by their successors.


def match_past_versions(
    chunks: QuerySet[Chunk], by_keyword: Sequence[int], space: EmbeddingSpace, vector: Vector
) -> dict[int, float]:
    """Return the cosine similarity to `vector` of the likeliest chunks of past versions."""
    retired = chunks.filter(extraction__live_for=None).defer("terms")
    likely = list(retired[: 2 * FROM_EACH + 1])
    if len(likely) > 2 * FROM_EACH:
        hits = retired.in_bulk(by_keyword)
        likely = [hits[pk] for pk in by_keyword if pk in hits][:FROM_EACH] + _by_successors(retired, space, vector)
    likely = list(dict.fromkeys(likely))
    vectors = embedder_of(space).embed_passages([chunk.searchable_text for chunk in likely])
    length = float(vector @ vector) ** 0.5
    return {chunk.pk: float(each @ vector) / length for chunk, each in zip(likely, vectors, strict=True)}


def _by_successors(retired: QuerySet[Chunk], space: EmbeddingSpace, vector: Vector) -> list[Chunk]:
    """Return the past chunks that stand where the live versions' nearest chunks do, by heading and position."""
    today = Chunk.objects.filter(extraction__live_for__in=retired.values("extraction__version__document"))
    found: list[Chunk] = []
    for pk, _ in nearest(today, space, vector)[: FROM_EACH // 3]:
        for document, headings, position in today.filter(pk=pk).values_list(
            "extraction__version__document", "headings", "position"
        ):
            near = Q(headings=headings) | Q(position__range=(position - 1, position + 1))
            places = list(retired.filter(near, extraction__version__document=document).values_list("pk", "position"))
            closest = sorted(places, key=lambda place: abs(place[1] - position))[:3]
            found += retired.filter(pk__in=[place[0] for place in closest])
    return found
