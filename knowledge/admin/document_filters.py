from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy

from knowledge import access
from knowledge.models import DateSource, Document, Source, Status
from knowledge.models.documents import REVIEW_DUE
from knowledge.queries.duplicates import with_duplicates
from knowledge.queries.tags import tags_of
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.text import clean

WITHDRAWN, UNDATED = "withdrawn", "undated"
HOLDS_MORE = Q(newest_extraction__hidden__len__gt=0) | Q(newest_extraction__covered__len__gt=0)
ISSUES = {
    "warnings": gettext_lazy("Processed with warnings"),
    "hidden": gettext_lazy("With hidden content"),
    "review": gettext_lazy("Due for review"),
    "duplicates": gettext_lazy("Duplicates"),
}


def filter_by_issue(reader: Reader, documents: QuerySet[Document], issue: str) -> QuerySet[Document]:
    documents = documents.filter(withdrawn_at=None)
    if issue == "warnings":
        return documents.filter(newest_extraction__warnings__len__gt=0)
    if issue == "review":
        return documents.alias(due=REVIEW_DUE).filter(due__lte=timezone.localdate())
    if issue == "hidden":
        return documents.filter(HOLDS_MORE)
    return with_duplicates(reader, documents)


class StateFilter(admin.SimpleListFilter):
    title = gettext_lazy("status")
    unset_label = gettext_lazy("Any status")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [
            *Status.choices,
            (WITHDRAWN, gettext_lazy("Withdrawn")),
            *ISSUES.items(),
            (UNDATED, gettext_lazy("With no date of their own")),
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> QuerySet[Document]:
        value = self.value() or ""
        if value == WITHDRAWN:
            return queryset.exclude(withdrawn_at=None)
        if value == UNDATED:
            return queryset.filter(withdrawn_at=None, newest_extraction__version__date_source=DateSource.UPLOAD)
        if value in Status.values:
            return queryset.filter(withdrawn_at=None, newest_extraction__status=value)
        return filter_by_issue(signed_in_user(request), queryset, value) if value in ISSUES else queryset


class CollectionFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        return list(access.managed_collections(signed_in_user(request)).values_list("pk", "name"))

    def has_output(self) -> bool:
        return super().has_output() or bool(self.lookup_val)


class _OptionalFilter(admin.SimpleListFilter):
    def has_output(self) -> bool:
        # Django ignores a filter that has no choices, and "select all" would then take every document.
        return super().has_output() or bool(self.value())


class SourceFilter(_OptionalFilter):
    title = gettext_lazy("source")
    unset_label = gettext_lazy("Any source")
    parameter_name = "source"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        sources = Source.objects.filter(collection__in=access.managed_collections(signed_in_user(request)))
        return [(name, name) for name in sources.values_list("name", flat=True)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> QuerySet[Document]:
        return queryset.filter(origin__source__name=clean(name)) if (name := self.value()) else queryset


class TagFilter(_OptionalFilter):
    title = gettext_lazy("tag")
    unset_label = gettext_lazy("Any tag")
    parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(tag, tag) for tag in tags_of(access.managed_documents(signed_in_user(request)))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> QuerySet[Document]:
        return queryset.filter(tags__contains=[clean(tag)]) if (tag := self.value()) else queryset
