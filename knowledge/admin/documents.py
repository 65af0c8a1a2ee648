from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from knowledge import access
from knowledge.actions.documents import reprocess_document, restore_document, withdraw_document
from knowledge.admin import upload
from knowledge.admin.collections import readers_of
from knowledge.models import Document, Extraction, Status
from ragsite.accounts.identity import Reader, signed_in_user

WITHDRAWN = "withdrawn"


class StateFilter(admin.SimpleListFilter):
    title = "status"
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Status.choices, (WITHDRAWN, "Withdrawn")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> QuerySet[Document]:
        if self.value() == WITHDRAWN:
            return queryset.exclude(withdrawn_at=None)
        if self.value() in Status.values:
            return queryset.filter(withdrawn_at=None, newest_extraction__status=self.value())
        return queryset


class DocumentForm(forms.ModelForm):
    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if (data.get("allowed_groups") or data.get("allowed_users")) and not data.get("restricted"):
            self.add_error("restricted", "Tick this to narrow the document, or remove the groups and people.")
        neighbours = Document.objects.filter(path=self.instance.path).exclude(pk=self.instance.pk)
        if data.get("collection") and neighbours.filter(collection=data["collection"]).exists():
            self.add_error("collection", "That collection already has a document with this path.")
        return data


@admin.register(Document)
class DocumentAdmin(admin.ModelAdmin):
    form = DocumentForm
    list_display = ["title", "path", "collection", "readers", "state", "updated_at"]
    list_filter = [StateFilter, "collection"]
    search_fields = ["title", "path"]
    ordering = ["-updated_at"]
    show_facets = admin.ShowFacets.NEVER
    actions = ["reprocess", "withdraw", "restore"]
    readonly_fields = ["path", "state", "history"]
    filter_horizontal = ["allowed_groups", "allowed_users"]
    fieldsets = [
        (None, {"fields": ["path", "state", "history", "tags"]}),
        ("Who can read it", {"fields": ["collection", "restricted", "allowed_groups", "allowed_users"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return (
            access.citable_documents(signed_in_user(request))
            .select_related("collection", "newest_extraction")
            .defer(*Extraction.bulky_fields("newest_extraction"))
            .prefetch_related("collection__groups", "allowed_groups", "allowed_users")
        )

    def get_urls(self) -> list[URLPattern]:
        protect = self.admin_site.admin_view
        return [
            path("upload/", protect(upload.receive_file), name="knowledge_document_upload"),
            path("progress/", protect(upload.report_progress), name="knowledge_document_progress"),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return upload.upload_page(request)

    def view_on_site(self, document: Document) -> str | None:
        is_live = document.live_extraction_id and not document.withdrawn_at
        return reverse("document", args=[document.pk]) if is_live else None

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # Withdrawing takes its place, and keeps old citations whole.

    def save_model(self, request: HttpRequest, obj: Document, form: Any, change: bool) -> None:
        # Saving every field could undo a version that was published a moment ago.
        obj.save(update_fields=["collection", "restricted", "tags"])

    @admin.display(description="who can read it")
    def readers(self, document: Document) -> str:
        if not document.restricted:
            return readers_of(document.collection)
        names = [*map(str, document.allowed_groups.all()), *map(str, document.allowed_users.all())]
        return f"Only {', '.join(names) or 'admins'}"

    @admin.display(description="status", ordering="newest_extraction__status")
    def state(self, document: Document) -> str:
        if document.withdrawn_at or document.newest_extraction is None:
            return format_html('<span class="badge">{}</span>', "Withdrawn")
        return render_to_string("admin/knowledge/_status.html", {"extraction": document.newest_extraction})

    @admin.display(description="versions")
    def history(self, document: Document) -> str:
        extractions = Extraction.objects.filter(version__document=document).defer(*Extraction.BULKY)
        context = {"document": document, "extractions": extractions.select_related("version").order_by("-pk")}
        return render_to_string("admin/knowledge/_versions.html", context)

    @admin.action(description="Read again")
    def reprocess(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._apply(request, queryset.filter(withdrawn_at=None), reprocess_document, "Queued")

    @admin.action(description="Withdraw from search")
    def withdraw(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._apply(request, queryset, withdraw_document, "Withdrew")

    @admin.action(description="Restore to search")
    def restore(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._apply(request, queryset, restore_document, "Restored")

    def _apply(
        self,
        request: HttpRequest,
        queryset: QuerySet[Document],
        action: Callable[[Reader, Document], None],
        done: str,
    ) -> None:
        for document in queryset:
            action(signed_in_user(request), document)
            self.log_change(request, document, f"{done} the document.")
        self.message_user(request, f"{done} {len(queryset)} document{'' if len(queryset) == 1 else 's'}.")
