"""A search and its results."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Case, Model, Q, QuerySet, When
from django.db.models.functions import Lower

from ragsite.accounts.models import User

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Search:
    user: User
    routes: Collection[str]  # Of the sidebar's pages that the user may open.
    text: str
    limit: int

    def among(self, rows: QuerySet[Row], name: str, *others: str) -> QuerySet[Row]:
        """Return the first rows that have each word in one of the fields. Those whose `name` starts so lead."""
        for word in self.text.split():
            rows = rows.filter(Q.create([(f"{field}__icontains", word) for field in (name, *others)], connector=Q.OR))
        closeness = Case(
            When(Q((f"{name}__iexact", self.text)), then=0),
            When(Q((f"{name}__istartswith", self.text)), then=1),
            When(Q((f"{name}__icontains", self.text)), then=2),
            default=3,
        )
        return rows.order_by(closeness, Lower(name), "pk")[: self.limit]


@dataclass(frozen=True)
class Result:
    name: str
    url: str
    detail: str = ""
    badge: str = ""
    excerpt: Sequence[tuple[str, bool]] = ()  # Pieces of text, and whether each matches.
