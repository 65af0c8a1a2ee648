"""Trace a text to documents by the keyword terms that it shares with them."""

from collections.abc import Iterable
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db.models import Func, QuerySet, TextField

from knowledge.models import Chunk
from knowledge.text.terms import terms_of

_TERMS = Func("terms", function="tsvector_to_array", output_field=ArrayField(TextField()))


def terms_in(chunks: QuerySet[Chunk]) -> set[str]:
    each = Func(_TERMS, function="unnest", output_field=TextField())
    return set(chunks.annotate(term=each).values_list("term", flat=True).distinct())


def has_all_terms(chunks: QuerySet[Chunk], text: str) -> bool:
    """Return whether one of the chunks holds every term of the text."""
    return bool(_with_terms(chunks).filter(listed__contains=terms_of(text)).exists())


def undeclared_sources(text: str, declared: Iterable[int], candidates: Iterable[int]) -> set[int]:
    """Return the candidate extractions that hold a term of the text which no declared extraction holds."""
    unexplained = set(terms_of(text)) - terms_in(Chunk.objects.filter(extraction__in=list(declared)))
    chunks = _with_terms(Chunk.objects.filter(extraction__in=list(candidates)))
    return set(chunks.filter(listed__overlap=list(unexplained)).values_list("extraction", flat=True))


def _with_terms(chunks: QuerySet[Chunk]) -> Any:
    return chunks.alias(listed=_TERMS)
