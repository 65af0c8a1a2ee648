from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import date as format_date
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy, ngettext

from knowledge import access
from knowledge.actions.documents import reprocess_document, restore_document, withdraw_document
from knowledge.actions.purging import purge_documents, purged_along_with
from knowledge.actions.readers import DocumentChange, Widening, change_readers
from knowledge.admin import editions, inspection, preview, upload
from knowledge.admin.buttons import ButtonAdmin
from knowledge.admin.dates import MAX_ROWS, DatesForm
from knowledge.admin.document_filters import SourceFilter, StateFilter, TagFilter
from knowledge.admin.document_forms import BulkForm, DocumentForm
from knowledge.admin.hidden_content import HiddenContentActions
from knowledge.admin.library import Library
from knowledge.admin.locations import Location
from knowledge.admin.managed import ManagedAdmin, is_admin, may_open_console
from knowledge.admin.pickers import document_label
from knowledge.admin.selection import Selection
from knowledge.admin.widening import ConfirmsWidening, consent_in
from knowledge.models import Document, Extraction
from knowledge.readers.audiences import Membership, document_readers, is_out_of_reach
from ragsite.accounts.access import require_admin
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import UserError
from ragsite.forms import EditedFieldsAdmin
from ragsite.request_context import is_local_url

MAX_LISTED = 12
_ASK_FIRST = ("edit", "correct_dates", "purge")  # The actions that have a page of their own.
_AFFECTED = {
    "reprocess": Q(withdrawn_at=None),
    "withdraw": Q(withdrawn_at=None) | Q(is_missing=True),  # A missing one would otherwise return with its file.
    "restore": Q(withdrawn_at__isnull=False),
}


@admin.register(Document)
class DocumentAdmin(ConfirmsWidening, ManagedAdmin, EditedFieldsAdmin, ButtonAdmin, HiddenContentActions):
    list_filter = [StateFilter, SourceFilter, TagFilter]
    search_fields = ["title", "path"]
    ordering = ["-updated_at"]
    show_facets = admin.ShowFacets.NEVER
    actions = ["edit", "withdraw", "restore", "reprocess", "correct_dates", "read_hidden", "leave_hidden_out", "purge"]
    buttons = [*actions, "release_versions", "open_original", "close_original"]
    readonly_fields = ["people"]
    fieldsets = [
        (None, {"fields": ["tags", "effective_date", "review_by", "supersedes"]}),
        (
            gettext_lazy("Who can read it"),
            {"fields": ["people", "collection", "restricted", "allowed_groups", "allowed_users"]},
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return (
            access.managed_documents(signed_in_user(request))
            .select_related("collection", "newest_extraction__version")
            .defer(*Extraction.bulky_fields("newest_extraction"))
            .prefetch_related("collection__groups", "narrowed_to__groups", "narrowed_to__users", "source_readers")
            .order_by(*self.ordering)
        )

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[Library]:
        return Library

    def response_action(self, request: HttpRequest, queryset: QuerySet[Document], *args: Any, **kwargs: Any) -> Any:
        """Run an action on the ticked documents and folders. Ask first if it reaches documents that were not listed."""
        name, selection = request.POST.get("action", ""), Selection(request)
        if (action := self.get_actions(request).get(name)) is None:
            self.message_user(request, gettext("That action is not available."), messages.WARNING)
            return None
        run, _, description = action
        documents = selection.among(queryset)
        if selection.has_unseen and name not in _ASK_FIRST and "confirmed" not in request.POST:
            affected = documents.filter(_AFFECTED.get(name, Q()))
            return self._confirmation_page(request, "confirm", affected, {"title": description})
        return run(self, request, documents) or redirect(request.get_full_path())

    def response_post_save_change(self, request: HttpRequest, obj: Document) -> Any:
        return redirect(Location.of(obj).url)

    def choice_label(self, document: Document) -> str:
        return document_label(document)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        kwargs["form"] = type("DocumentForm", (DocumentForm,), {"actor": signed_in_user(request)})
        return super().get_form(request, obj, change, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, tuple[str, Callable[..., Any]]] = {
            "upload": ("upload/", upload.receive_file),
            "progress": ("progress/", upload.report_progress),
            "editions": ("editions/", editions.editions_page),
            "preview": ("<uuid:document_id>/preview/", preview.preview_page),
            "passages": ("<uuid:document_id>/passages/", inspection.passages_page),
            "access": ("<uuid:document_id>/access/", inspection.access_page),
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

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may_open_console(request)

    def has_purge_permission(self, request: HttpRequest) -> bool:
        return is_admin(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # Withdrawing and purging take its place.

    def save_model(self, request: HttpRequest, obj: Document, form: Any, change: bool) -> None:
        form.apply(consent_in(request))
        self._warn_of_unreadable(request, [obj])

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        """Skip Django's log, which would keep a purged title. The audit log has the change."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Do nothing: `DocumentForm.apply` saves the relations."""

    @admin.display(description=gettext_lazy("current readers"))
    def people(self, document: Document) -> str:
        people = access.people_who_read(document).order_by("username")
        count = people.count()
        more = gettext(" and {count:,} more").format(count=count - MAX_LISTED) if count > MAX_LISTED else ""
        names = ", ".join(map(str, people[:MAX_LISTED])) + more
        message = ngettext("{count:,} person: {names}", "{count:,} people: {names}", count)
        return message.format(count=count, names=names)

    @admin.action(description=gettext_lazy("Change tags, collection or readers…"))
    def edit(self, request: HttpRequest, queryset: QuerySet[Document]) -> HttpResponse | None:
        form = BulkForm(signed_in_user(request), request.POST if "confirmed" in request.POST else None)
        if form.is_valid():
            try:
                documents = list(queryset)
                form.apply(documents, consent_in(request))
                self._report(request, documents, "Changed")
                self._warn_of_unreadable(request, documents)
                return None
            except Widening:
                raise
            except UserError as error:
                form.add_error(None, gettext("{error} Nothing was changed.").format(error=error))
        return self._confirmation_page(request, "edit", queryset, {"form": form})

    @admin.action(description=gettext_lazy("Correct dates…"))
    def correct_dates(self, request: HttpRequest, queryset: QuerySet[Document]) -> HttpResponse | None:
        form = DatesForm(queryset, request.POST if "confirmed" in request.POST else None)
        if form.is_valid():
            self._report(request, form.apply(signed_in_user(request)), "Changed")
            return None
        context = {"form": form, "unlisted": max(queryset.count() - MAX_ROWS, 0)}
        return self._confirmation_page(request, "dates", queryset, context)

    @admin.action(description=gettext_lazy("Read again"))
    def reprocess(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        self._apply(request, queryset.filter(_AFFECTED["reprocess"]), reprocess_document, "Queued")

    @admin.action(description=gettext_lazy("Withdraw from search"))
    def withdraw(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        superseded = list(Document.objects.filter(superseded_by__in=queryset).exclude(superseded_from=None))
        self._apply(request, queryset.filter(_AFFECTED["withdraw"]), withdraw_document, "Withdrew")
        back = access.managed_documents(signed_in_user(request)).filter(superseded_from=None, withdrawn_at=None)
        for older in back.filter(pk__in=[each.pk for each in superseded])[:MAX_LISTED]:
            message = gettext("“{path}”, which it superseded, is in search again.")
            self.message_user(request, message.format(path=older.path), messages.WARNING)

    @admin.action(description=gettext_lazy("Restore to search"))
    def restore(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        chosen = Document.objects.filter(pk__in=[each.pk for each in queryset])
        self._apply(request, chosen.filter(_AFFECTED["restore"]), restore_document, "Restored")
        for document in chosen.filter(superseded_from__lte=timezone.localdate())[:MAX_LISTED]:
            message = gettext("“{path}” stays out of search, because another document has superseded it since {date}.")
            message = message.format(path=document.path, date=format_date(document.superseded_from))
            self.message_user(request, message, messages.WARNING)

    def release_versions(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        """Give the earlier versions the document's current readers."""
        changes = [DocumentChange(document, releases_versions=True) for document in queryset]
        change_readers(signed_in_user(request), changes, consent_in(request))
        self.message_user(request, gettext("Its earlier versions now have its current readers."))

    @admin.action(description=gettext_lazy("Purge permanently…"), permissions=["purge"])
    def purge(self, request: HttpRequest, queryset: QuerySet[Document]) -> HttpResponse:
        require_admin(signed_in_user(request))
        if "confirmed" not in request.POST:
            return self._confirmation_page(request, "purge", purged_along_with(queryset), {})
        self._report(request, purge_documents(signed_in_user(request), queryset), "Purged")
        return redirect(Location.named_in(request).url)

    def _confirmation_page(
        self, request: HttpRequest, action: str, documents: QuerySet[Document], context: dict[str, Any]
    ) -> Any:
        count = documents.count()
        titles = {
            "edit": ngettext("Change {count:,} document", "Change {count:,} documents", count),
            "dates": ngettext(
                "Correct the date of {count:,} document", "Correct the dates of {count:,} documents", count
            ),
            "purge": ngettext("Purge {count:,} document", "Purge {count:,} documents", count),
        }
        back = request.POST.get("next", "")
        context |= {
            "title": context.get("title") or titles[action].format(count=count),
            "count": count,
            "back": back if is_local_url(back) else Location.named_in(request).url,
            "named": documents.order_by("path")[:MAX_LISTED],
            "unnamed": max(count - MAX_LISTED, 0),
            "selection": Selection(request).fields,
        }
        return render_page(request, f"admin/knowledge/document/{action}.html", context)

    def _apply(
        self, request: HttpRequest, queryset: QuerySet[Document], action: Callable[[Reader, Document], None], done: str
    ) -> None:
        documents = list(queryset)
        for document in documents:
            action(signed_in_user(request), document)
        self._report(request, documents, done)

    def _warn_of_unreadable(self, request: HttpRequest, documents: list[Document]) -> None:
        membership, narrowed = Membership(), self.get_queryset(request).exclude(narrowed_to=None)
        changed = narrowed.filter(pk__in=[document.pk for document in documents])
        for document in [each for each in changed if is_out_of_reach(each, membership)][:MAX_LISTED]:
            message = gettext("Nobody can read “{path}”. {readers}.")
            readers = document_readers(document, membership)
            self.message_user(request, message.format(path=document.path, readers=readers), messages.WARNING)

    def _report(self, request: HttpRequest, documents: list[Document], done: str) -> None:
        count = len(documents)
        wordings = {
            "Changed": ngettext("Changed {count:,} document.", "Changed {count:,} documents.", count),
            "Queued": ngettext("Queued {count:,} document.", "Queued {count:,} documents.", count),
            "Withdrew": ngettext("Withdrew {count:,} document.", "Withdrew {count:,} documents.", count),
            "Restored": ngettext("Restored {count:,} document.", "Restored {count:,} documents.", count),
            "Purged": ngettext("Purged {count:,} document.", "Purged {count:,} documents.", count),
        }
        self.message_user(request, wordings[done].format(count=count))
