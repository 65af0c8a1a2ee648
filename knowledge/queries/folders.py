"""Documents counted by collection, and by the folders that their paths name."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from django.db.models import Count, Exists, Func, Max, Min, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Lower, Substr

from knowledge.models import Document, Extraction, Status

_STANDS = Q(withdrawn_at=None)
_IS_PENDING = _STANDS & Q(newest_extraction__status__in=Extraction.PENDING)
_COUNTS = {
    "count": Count("pk", filter=_STANDS),
    "withdrawn": Count("pk", filter=~_STANDS),
    "pending": Count("pk", filter=_IS_PENDING),
    "failed": Count("pk", filter=_STANDS & Q(newest_extraction__status=Status.FAILED)),
}


@dataclass(frozen=True)
class Totals:
    count: int = 0  # Those that are not withdrawn, like `pending` and `failed`.
    withdrawn: int = 0
    pending: int = 0
    failed: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))

    @property
    def with_withdrawn(self) -> int:
        return self.count + self.withdrawn

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Totals":
        return cls(**{name: row[name] for name in _COUNTS})


@dataclass(frozen=True)
class Folder:
    """A folder, counted with all the folders inside it."""

    name: str
    totals: Totals
    updated_at: datetime.datetime
    restricted: int  # Documents that are narrowed, or that mirror a source's permissions.
    # The path of a document that has the readers of all the others, or "" if they differ.
    typical_path: str


def totals_of(documents: QuerySet[Document]) -> Totals:
    return Totals.of(documents.aggregate(**_COUNTS))


def totals_by_collection(documents: QuerySet[Document]) -> dict[int, Totals]:
    return {row["collection"]: Totals.of(row) for row in documents.order_by().values("collection").annotate(**_COUNTS)}


def count_read_meanwhile(documents: QuerySet[Document]) -> int:
    """Return how many of the documents have been read since the oldest pending one was queued."""
    since = documents.filter(_IS_PENDING).order_by("newest_extraction").values("newest_extraction__created_at")[:1]
    return documents.filter(_STANDS, newest_extraction__finished_at__gte=since).count()


def prefix_of(folder: str) -> str:
    """Return what the paths within the folder start with. The folder "" is a whole collection."""
    return f"{folder}/" if folder else ""


def within(documents: QuerySet[Document], folder: str) -> QuerySet[Document]:
    """Return the documents in the folder, at any depth."""
    return documents.filter(path__startswith=prefix_of(folder))


def directly_in(documents: QuerySet[Document], folder: str) -> QuerySet[Document]:
    return _with_relative_paths(documents, folder).exclude(relative_path__contains="/")


def folders_in(documents: QuerySet[Document], folder: str) -> list[Folder]:
    """Return the folders directly in this one, by name. The documents must be of one collection."""
    name = Func("relative_path", Value("/"), Value(1), function="split_part", output_field=TextField())
    is_mirrored = Q(Exists(Document.source_readers.through.objects.filter(document=OuterRef("pk"))))
    is_narrowed = Q(narrowed_to__isnull=False)
    rows = (
        _with_relative_paths(documents, folder)
        .filter(relative_path__contains="/")
        .values(name=name)
        .annotate(
            **_COUNTS,
            changed=Max("updated_at"),
            first_path=Min("path", filter=_STANDS),
            lists=Count("narrowed_to", filter=_STANDS, distinct=True),
            narrowed=Count("pk", filter=_STANDS & is_narrowed),
            mirrored=Count("pk", filter=_STANDS & is_mirrored),
            restricted=Count("pk", filter=_STANDS & (is_narrowed | is_mirrored)),
        )
        .order_by(Lower("name"), "name")
    )
    return [Folder(row["name"], Totals.of(row), row["changed"], row["restricted"], _typical_path(row)) for row in rows]


def _typical_path(row: dict[str, Any]) -> str:
    are_alike = row["lists"] <= 1 and {row["narrowed"], row["mirrored"]} <= {0, row["count"]}
    return row["first_path"] or "" if are_alike else ""


def _with_relative_paths(documents: QuerySet[Document], folder: str) -> QuerySet[Any]:
    return within(documents, folder).alias(relative_path=Substr("path", len(prefix_of(folder)) + 1))
