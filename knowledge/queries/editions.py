"""Suggests which documents are editions of one, for a manager to confirm."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, pairwise

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Left

from knowledge import access
from knowledge.models import Document, Extraction
from knowledge.parsing import title_from_filename
from knowledge.text.editions import edition_of
from knowledge.text.terms import terms_of
from ragsite.accounts.identity import Reader

MAX_SUGGESTIONS = 100
MAX_EDITIONS = 30  # More documents of one name are a run of minutes or reports, of which none replaces another.
COMPARED_CHARACTERS = 20_000
MIN_SHARED_TERMS = 0.5  # Of the shorter text's.


@dataclass(frozen=True)
class Suggestion:
    older: Document
    newer: Document


def suggested_editions(reader: Reader, document: Document | None = None) -> list[Suggestion]:
    """Return pairs in one collection whose titles differ only by a year or a version, and whose texts are alike."""
    documents = access.managed_documents(reader).filter(withdrawn_at=None, live_extraction__series__gt="")
    if document:
        series = Extraction.objects.filter(pk=document.live_extraction_id or 0).values("series")
        documents = documents.filter(collection=document.collection_id, live_extraction__series__in=series)
    groups = defaultdict(list)
    for each in _with_namesakes(documents):
        groups[each.collection_id, each.live_extraction and each.live_extraction.series].append(each)
    pairs = (pair for group in groups.values() if len(group) <= MAX_EDITIONS for pair in _successive(group))
    wanted = (pair for pair in pairs if document in (None, pair.older, pair.newer) and _is_likely(pair))
    return list(islice(wanted, MAX_SUGGESTIONS))


def _with_namesakes(documents: QuerySet[Document]) -> QuerySet[Document]:
    others = documents.filter(
        collection=OuterRef("collection"), live_extraction__series=OuterRef("live_extraction__series")
    )
    namesakes = documents.filter(Exists(others.exclude(pk=OuterRef("pk"))))
    loaded = namesakes.select_related("collection", "live_extraction__version").order_by("title", "path")
    return loaded.defer("live_extraction__page_starts", *Extraction.bulky_fields("live_extraction"))


def _successive(group: list[Document]) -> Iterator[Suggestion]:
    """Yield each document with the next edition. Those that nothing puts in order are left out."""
    later = {(older.pk, newer.pk) for pair in combinations(group, 2) for older, newer in _in_order(*pair)}
    ordered = [each for each in group if any(each.pk in pair for pair in later)]
    ordered.sort(key=lambda each: sum(newer == each.pk for _, newer in later))
    for older, newer in pairwise(ordered):
        if (older.pk, newer.pk) in later and older.superseded_by_id is None and newer.superseded_by_id != older.pk:
            yield Suggestion(older, newer)


def _in_order(one: Document, other: Document) -> list[tuple[Document, Document]]:
    """Return the pair as older and newer, by the first that tells of their years, versions and dates, or no pair."""
    for ours, theirs in zip(_marks_of(one), _marks_of(other), strict=True):
        if ours and theirs and ours != theirs:
            return [(one, other) if ours < theirs else (other, one)]
    return []


def _marks_of(document: Document) -> list[tuple[int, ...]]:
    version = document.live_extraction.version if document.live_extraction else None
    edition = edition_of(document.title, title_from_filename(document.filename))
    date = version.effective_date if version and version.is_dated else None
    year = edition.year or (date.year if date else 0)
    return [(year,) * bool(year), edition.version, (date.toordinal(),) if date else ()]


def _is_likely(pair: Suggestion) -> bool:
    if pair.newer.distinct_from.filter(pk=pair.older.pk).exists():
        return False
    both = Extraction.objects.filter(live_for__in=[pair.older, pair.newer])
    terms = [set(terms_of(text)) for text in both.values_list(Left("text", COMPARED_CHARACTERS), flat=True)]
    return len(terms) == 2 and len(terms[0] & terms[1]) >= MIN_SHARED_TERMS * max(min(map(len, terms)), 1)
