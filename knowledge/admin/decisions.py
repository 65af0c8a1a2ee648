from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext, gettext_lazy, ngettext

from knowledge import access
from knowledge.actions.lifting import lift_decisions
from knowledge.admin.document_filters import CollectionFilter
from knowledge.admin.managed import ManagedAdmin
from knowledge.admin.widening import ConfirmsWidening, consent_in
from knowledge.models import Decision
from knowledge.readers.audiences import Audience
from ragsite.accounts.admin.base import ReadOnlyAdmin
from ragsite.accounts.identity import signed_in_user


@admin.register(Decision)
class DecisionAdmin(ConfirmsWidening, ManagedAdmin, ReadOnlyAdmin):
    list_display = ["file", "effect", "collection", "origin", "created_at"]
    list_display_links = None
    list_filter = ["kind", ("collection", CollectionFilter)]
    search_fields = ["path"]
    show_facets = admin.ShowFacets.NEVER
    actions = ["lift"]
    when_empty = gettext_lazy("If you move, narrow, withdraw or purge a document, that applies when its file returns.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Decision]:
        """Include inherited decisions, except an archive's removal, which is lifted from the archive's own row."""
        decisions = access.managed_decisions(signed_in_user(request))
        decisions = decisions.exclude(is_inherited=True, kind__in=Decision.REMOVALS)
        decisions = decisions.select_related("collection", "origin", "moved_to")
        return decisions.prefetch_related("readers__groups", "readers__users").order_by("-pk")

    def get_urls(self) -> list[Any]:
        return [url for url in super().get_urls() if url.name == "knowledge_decision_changelist"]

    @admin.display(description=gettext_lazy("file"), ordering="path")
    def file(self, decision: Decision) -> str:
        if decision.document_id is None:
            return decision.path
        url = reverse("admin:knowledge_document_change", args=[decision.document_id])
        return format_html('<a href="{}">{}</a>', url, decision.path)

    @admin.display(description=gettext_lazy("decision"), ordering="kind")
    def effect(self, decision: Decision) -> str:
        if decision.kind == Decision.Kind.MOVED and decision.moved_to:
            return gettext("Moved to {collection}").format(collection=decision.moved_to)
        if (readers := Audience.of(decision.readers)) is not None:
            return gettext("Narrowed to {names}").format(names=str(readers) or gettext("admins and managers"))
        return decision.get_kind_display()

    @admin.action(description=gettext_lazy("Lift the selected decisions"))
    def lift(self, request: HttpRequest, queryset: QuerySet[Decision]) -> None:
        ids = list(queryset.values_list("pk", flat=True))
        count = lift_decisions(signed_in_user(request), ids, consent_in(request))
        message = ngettext("Lifted {count:,} decision.", "Lifted {count:,} decisions.", count)
        self.message_user(request, message.format(count=count))
