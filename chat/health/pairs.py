"""Pairs of documents as the page shows them: side by side, with what the reader may do to each."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from chat.models import DocumentPair
from knowledge.models import Document, DocumentVersion, Extraction

MAX_QUOTES = 5


@dataclass(frozen=True)
class Side:
    document: Document
    version: DocumentVersion
    quotes: list[tuple[str, int, int]]  # Each with its offsets.
    is_managed: bool


@dataclass(frozen=True)
class ShownPair:
    pair: DocumentPair
    sides: tuple[Side, Side]
    unlisted: int  # Further contradictions.

    @property
    def may_supersede(self) -> bool:
        return all(side.is_managed for side in self.sides)

    @property
    def is_same_file(self) -> bool:
        return len({side.version.sha256 for side in self.sides}) == 1

    @property
    def percent(self) -> int:
        return int(100 * (self.pair.overlap or 0))

    @property
    def may_differ_in_readers(self) -> bool:
        one, other = (side.document for side in self.sides)
        is_alike = one.collection_id == other.collection_id and one.narrowed_to_id == other.narrowed_to_id
        return not (is_alike and set(one.source_readers.all()) == set(other.source_readers.all()))


def with_documents(pairs: QuerySet[DocumentPair]) -> QuerySet[DocumentPair]:
    """Load what `shown_pairs` needs. Those that an answer has met come first, and then the newest."""
    documents = ["first__version__document", "second__version__document"]
    return (
        pairs.select_related(*(f"{each}__collection" for each in documents))
        .defer("first__page_starts", "second__page_starts", *Extraction.bulky_fields("first", "second"))
        .prefetch_related("contradictions", *(f"{each}__source_readers" for each in documents))
        .order_by("-was_in_answer", "-pk")
    )


def shown_pairs(pairs: Iterable[DocumentPair], managed: Collection[int]) -> list[ShownPair]:
    """`managed` holds the ids of the collections that the reader manages."""

    def side(extraction: Extraction, quotes: list[tuple[str, int, int]]) -> Side:
        document = extraction.version.document
        return Side(document, extraction.version, quotes[:MAX_QUOTES], document.collection_id in managed)

    shown = []
    for pair in pairs:
        found = list(pair.contradictions.all())
        first = side(pair.first, [(each.first_text, each.first_start, each.first_end) for each in found])
        second = side(pair.second, [(each.second_text, each.second_start, each.second_end) for each in found])
        shown.append(ShownPair(pair, (first, second), len(found[MAX_QUOTES:])))
    return shown
