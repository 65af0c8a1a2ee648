"""The open findings of each kind, and their counts."""

from dataclasses import astuple, dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from chat import access
from chat.health.gaps import open_gaps
from chat.models import DocumentPair, Referral
from knowledge.access import managed_collections, searchable_documents
from knowledge.models import Collection
from knowledge.models.documents import REVIEW_DUE
from ragsite.accounts.identity import Reader


@dataclass(frozen=True)
class Counts:
    """The open findings. Each field's name is that of its tab: `?show=questions`."""

    questions: int
    gaps: int
    contradictions: int
    duplicates: int
    overdue: int

    @property
    def total(self) -> int:
        return sum(astuple(self))


def health_counts(reader: Reader, collections: QuerySet[Collection] | None = None) -> Counts:
    """Count the open findings in these collections, or else in all that the reader manages. It runs no model."""
    collections = managed_collections(reader) if collections is None else collections
    pairs = dict(open_pairs(reader, collections).values_list("kind").annotate(Count("pk")))
    return Counts(
        questions=referrals_in(reader, collections).filter(closed_at=None).count(),
        gaps=open_gaps(reader, collections).count(),
        contradictions=pairs.get(DocumentPair.Kind.CONTRADICTION, 0),
        duplicates=pairs.get(DocumentPair.Kind.DUPLICATE, 0),
        overdue=overdue_documents(reader, collections).count(),
    )


def referrals_in(reader: Reader, collections: QuerySet[Collection]) -> QuerySet[Referral]:
    return access.referrals_to(reader).filter(collection__in=collections)


def open_pairs(reader: Reader, collections: QuerySet[Collection]) -> QuerySet[DocumentPair]:
    return access.document_pairs(reader).filter(_has_side_in(collections, is_dismissed=False))


def dismissed_pairs(reader: Reader, collections: QuerySet[Collection]) -> QuerySet[DocumentPair]:
    dismissed = access.document_pairs(reader).filter(_has_side_in(collections, is_dismissed=True))
    return dismissed.exclude(_has_side_in(collections, is_dismissed=False))


def overdue_documents(reader: Reader, collections: QuerySet[Collection]) -> QuerySet[Any]:
    """Return the documents in search whose review is due, with that day as `due`."""
    documents = searchable_documents(reader).filter(collection__in=collections).annotate(due=REVIEW_DUE)
    return documents.filter(due__lte=timezone.localdate())


def _has_side_in(collections: QuerySet[Collection], is_dismissed: bool) -> Q:
    first = Q(first__version__document__collection__in=collections, is_first_dismissed=is_dismissed)
    return first | Q(second__version__document__collection__in=collections, is_second_dismissed=is_dismissed)
