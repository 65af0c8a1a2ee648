from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext_lazy

from knowledge import access
from knowledge.actions.documents import reprocess_document, restore_document, withdraw_document
from knowledge.actions.purging import purge_documents, purged_along_with
from knowledge.admin import inspection, upload
from knowledge.admin.buttons import ButtonAdmin
from knowledge.admin.collections import readers_of
from knowledge.admin.document_filters import SourceFilter, StateFilter, TagFilter
from knowledge.admin.document_forms import BulkForm, DocumentForm
from knowledge.models import Document, Extraction
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import Refusal
from ragsite.translation import gettext, ngettext

MOST_NAMED = 12
_SELECTION = ("action", "_selected_action", "select_across", "index")  # What a list posts, to be posted again.


@admin.register(Document)
class DocumentAdmin(ButtonAdmin):
    form = DocumentForm
    list_display = ["title", "path", "collection", "readers", "state", "updated_at"]
    list_filter = [StateFilter, "collection", SourceFilter, TagFilter]
    search_fields = ["title", "path"]
    ordering = ["-updated_at"]
    show_facets = admin.ShowFacets.NEVER
    actions = buttons = ["edit", "reprocess", "withdraw", "restore", "purge"]
    readonly_fields = ["people"]
    when_empty = gettext_lazy("Add your policies, handbooks and guides, and people can ask about them at once.")
    autocomplete_fields = ["allowed_groups", "allowed_users"]
    fieldsets = [
        (None, {"fields": ["tags", "effective_date", "review_by", "supersedes"]}),
        (
            gettext_lazy("Who can read it"),
            {"fields": ["people", "collection", "restricted", "allowed_groups", "allowed_users"]},
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return (
            access.citable_documents(signed_in_user(request))
            .select_related("collection", "newest_extraction")
            .defer(*Extraction.bulky_fields("newest_extraction"))
            .prefetch_related("collection__groups", "allowed_groups", "allowed_users")
            .order_by(*self.ordering)
        )

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, tuple[str, Callable[..., Any]]] = {
            "upload": ("upload/", upload.receive_file),
            "progress": ("progress/", upload.report_progress),
            "passages": ("<uuid:document_id>/passages/", inspection.passages_page),
            "versions": ("<uuid:document_id>/versions/", inspection.versions_page),
            "download": ("<uuid:document_id>/versions/<int:extraction_id>/", inspection.download),
        }
        protect = self.admin_site.admin_view
        own = [path(route, protect(view), name=f"knowledge_document_{name}") for name, (route, view) in views.items()]
        return own + super().get_urls()

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return upload.upload_page(request)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context |= inspection.header_context(request, context["original"], "details")
        return super().render_change_form(request, context | {"show_save_and_add_another": False}, *args, **kwargs)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # Withdrawing and purging take its place.

    def save_model(self, request: HttpRequest, obj: Document, form: Any, change: bool) -> None:
        form.apply(signed_in_user(request))

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """`DocumentForm.apply` has done it."""

    @admin.display(description=gettext_lazy("who can read it"))
    def readers(self, document: Document) -> str:
        if not document.restricted:
            return readers_of(document.collection)
        names = [*map(str, document.allowed_groups.all()), *map(str, document.allowed_users.all())]
        return gettext("Only {names}").format(names=", ".join(names)) if names else gettext("Only admins")

    @admin.display(description=gettext_lazy("at present"))
    def people(self, document: Document) -> str:
        people = access.people_who_read(document).order_by("username")
        count = people.count()
        more = gettext(" and {count:,} more").format(count=count - MOST_NAMED) if count > MOST_NAMED else ""
        names = ", ".join(map(str, people[:MOST_NAMED])) + more
        return ngettext("{count:,} person: {names}", "{count:,} people: {names}", count).format(
            count=count, names=names
        )

    @admin.display(description=gettext_lazy("status"), ordering="newest_extraction__status")
    def state(self, document: Document) -> str:
        if document.withdrawn_at or document.newest_extraction is None:
            return format_html('<span class="badge">{}</span>', gettext_lazy("Withdrawn"))
        return render_to_string("admin/knowledge/_status.html", {"extraction": document.newest_extraction})

    @admin.action(description=gettext_lazy("Change tags, collection or readers…"))
    def edit(self, request: HttpRequest, queryset: QuerySet[Document]) -> HttpResponse | None:
        form = BulkForm(request.POST if "confirmed" in request.POST else None)
        if form.is_valid():
            try:
                documents = list(queryset)
                form.apply(signed_in_user(request), documents)
                self._report(request, documents, "Changed")
                return None
            except Refusal as refusal:
                form.add_error(None, gettext("{refusal} Nothing was changed.").format(refusal=refusal))
        return self._ask(request, "edit", queryset, {"form": form})

    @admin.action(description=gettext_lazy("Read again"))
    def reprocess(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._apply(request, queryset.filter(withdrawn_at=None), reprocess_document, "Queued")

    @admin.action(description=gettext_lazy("Withdraw from search"))
    def withdraw(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._apply(request, queryset, withdraw_document, "Withdrew")

    @admin.action(description=gettext_lazy("Restore to search"))
    def restore(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._apply(request, queryset, restore_document, "Restored")

    @admin.action(description=gettext_lazy("Purge for good…"))
    def purge(self, request: HttpRequest, queryset: QuerySet[Document]) -> HttpResponse:
        if "confirmed" not in request.POST:
            return self._ask(request, "purge", purged_along_with(queryset), {})
        self._report(request, purge_documents(signed_in_user(request), queryset), "Purged")
        return redirect("admin:knowledge_document_changelist")

    def _ask(self, request: HttpRequest, action: str, documents: QuerySet[Document], context: dict[str, Any]) -> Any:
        count = documents.count()
        titles = {
            "edit": ngettext("Change {count:,} document", "Change {count:,} documents", count),
            "purge": ngettext("Purge {count:,} document", "Purge {count:,} documents", count),
        }
        context |= {
            "title": titles[action].format(count=count),
            "named": documents.order_by("path")[:MOST_NAMED],
            "unnamed": max(count - MOST_NAMED, 0),
            "selection": [(name, value) for name in _SELECTION for value in request.POST.getlist(name)],
        }
        return render(
            request, f"admin/knowledge/document/{action}.html", self.admin_site.each_context(request) | context
        )

    def _apply(
        self, request: HttpRequest, queryset: QuerySet[Document], action: Callable[[Reader, Document], None], done: str
    ) -> None:
        documents = list(queryset)
        for document in documents:
            action(signed_in_user(request), document)
        self._report(request, documents, done)

    def _report(self, request: HttpRequest, documents: list[Document], done: str) -> None:
        for document in documents:
            self.log_change(request, document, f"{done} the document.")
        count = len(documents)
        messages = {
            "Changed": ngettext("Changed {count:,} document.", "Changed {count:,} documents.", count),
            "Queued": ngettext("Queued {count:,} document.", "Queued {count:,} documents.", count),
            "Withdrew": ngettext("Withdrew {count:,} document.", "Withdrew {count:,} documents.", count),
            "Restored": ngettext("Restored {count:,} document.", "Restored {count:,} documents.", count),
            "Purged": ngettext("Purged {count:,} document.", "Purged {count:,} documents.", count),
        }
        self.message_user(request, messages[done].format(count=count))
