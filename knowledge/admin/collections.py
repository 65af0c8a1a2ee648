from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy

from knowledge import access
from knowledge.actions.documents import reprocess_document
from knowledge.models import Collection
from ragsite.accounts import audit
from ragsite.accounts.admin.audited import AuditedAdmin
from ragsite.accounts.identity import signed_in_user
from ragsite.translation import gettext

CHUNKING = ("style", "chunk_tokens", "overlap_tokens", "writes_context")


def readers_of(collection: Collection) -> str:
    if collection.everyone:
        return gettext("Everyone")
    return ", ".join(group.name for group in collection.groups.all()) or gettext("Admins only")


@admin.register(Collection)
class CollectionAdmin(AuditedAdmin):
    audit_action = audit.Action.PERMISSIONS_CHANGED
    list_display = ["name", "readers", "contents"]
    search_fields = ["name"]
    fieldsets = [
        (None, {"fields": ["name", "description", "everyone", "groups"]}),
        (
            gettext_lazy("Passages"),
            {"fields": CHUNKING, "description": gettext_lazy("Changing these reads the collection's documents again.")},
        ),
    ]
    autocomplete_fields = ["groups"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Collection]:
        collections = access.readable_collections(signed_in_user(request)).prefetch_related("groups")
        count = Count("documents", filter=Q(documents__withdrawn_at=None))
        return collections.annotate(document_count=count).order_by("name")

    def save_model(self, request: HttpRequest, obj: Collection, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if set(form.changed_data) & set(CHUNKING):
            for document in obj.documents.filter(withdrawn_at=None, is_archive=False):
                reprocess_document(signed_in_user(request), document)

    @admin.display(description=gettext_lazy("who can read it"))
    def readers(self, collection: Collection) -> str:
        return readers_of(collection)

    @admin.display(description=gettext_lazy("documents"), ordering="document_count")
    def contents(self, collection: Any) -> str:
        url = reverse("admin:knowledge_document_changelist", query={"collection__id__exact": collection.pk})
        return format_html('<a href="{}">{}</a>', url, collection.document_count)
