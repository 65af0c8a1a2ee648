"""Limit and offset pagination for the API's lists."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from pydantic import BaseModel, Field

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    count: int = Field(description="The number of items on all pages together.")
    next_offset: int | None


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=10**9)

    def page_of(self, rows: QuerySet[Any] | list[Any], describe: Callable[[Any], Item]) -> Page[Item]:
        return self.page_in_bulk(rows, lambda page: list(map(describe, page)))

    def page_in_bulk(self, rows: QuerySet[Any] | list[Any], describe: Callable[[list[Any]], list[Item]]) -> Page[Item]:
        end, count = self.offset + self.limit, len(rows) if isinstance(rows, list) else rows.count()
        items = describe(list(rows[self.offset : end]))
        return Page(items=items, count=count, next_offset=end if end < count else None)
