from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext, gettext_lazy

from knowledge.actions.collections import ensure_collection
from knowledge.actions.common import lock_library
from knowledge.actions.permission_sweeps import request_sweep
from knowledge.actions.sources import request_sync, save_source
from knowledge.admin import source_testing
from knowledge.admin.buttons import ButtonAdmin
from knowledge.admin.pickers import collection_choices
from knowledge.admin.source_forms import MIRRORING_FIELDS, settings_field_names, source_form_class
from knowledge.admin.widening import ConfirmsWidening, consent_in
from knowledge.models import Collection, Source
from knowledge.queries.principals import granting_nothing
from knowledge.sources import CONNECTORS
from knowledge.sources.connector import Connector, MirroringConnector
from ragsite.accounts import audit
from ragsite.accounts.admin.audited import AuditedAdmin
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.forms import EditedFieldsAdmin


@admin.register(Source)
class SourceAdmin(ConfirmsWidening, EditedFieldsAdmin, AuditedAdmin, ButtonAdmin):
    audit_action = audit.Action.SETTINGS_CHANGED
    list_display = ["name", "location", "collection", "files", "interval", "state", "synced_at"]
    when_empty = gettext_lazy(
        "Connect the place where your documents are, and they are kept in sync without uploading."
    )
    actions = ["sync"]
    buttons = ["sync", "confirm_removals", "sweep"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Source]:
        sources = super().get_queryset(request).select_related("collection")
        return sources.annotate(file_count=Count("items__document")).order_by("name")

    def get_urls(self) -> list[URLPattern]:
        views = {"preview": source_testing.preview, "places": source_testing.places}
        protect = self.admin_site.admin_view
        own = [
            path(f"{name}/<slug:kind>/", protect(view), name=f"knowledge_source_{name}") for name, view in views.items()
        ]
        return own + super().get_urls()

    def lock_row(self, request: HttpRequest, object_id: str) -> None:
        lock_library()  # Before the row: the lock order of a sync.
        super().lock_row(request, object_id)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if connector := CONNECTORS.get(request.GET.get("kind", "")):
            if not Collection.objects.filter(owner=None).exists():
                ensure_collection(signed_in_user(request))
            title = gettext("Add a source: {label}").format(label=connector.label)
            return super().add_view(request, form_url, {"title": title})
        kinds = [(each.kind, each.label, each.description) for each in CONNECTORS.values()]
        context = {"title": gettext("Add a source"), "kinds": kinds}
        return render_page(request, "admin/knowledge/source/kinds.html", context)

    def get_fields(self, request: HttpRequest, obj: Source | None = None) -> list[Any]:
        connector = _connector(request, obj)
        mirroring = MIRRORING_FIELDS if issubclass(connector, MirroringConnector) else []
        return ["name", *settings_field_names(connector, obj), "collection", "interval", *mirroring]

    def get_readonly_fields(self, request: HttpRequest, obj: Source | None = None) -> list[str]:
        return ["collection"] if obj else []

    def get_form(self, request: HttpRequest, obj: Source | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = source_form_class(_connector(request, obj), obj)
        return super().get_form(request, obj, change, **kwargs | {"form": form})

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs["queryset"] = collection_choices(signed_in_user(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if source := context["original"]:
            unmapped = granting_nothing(source.origin.principals.all())
            context |= {"title": source.name, "subtitle": None, "unmapped_count": unmapped.count()}
        context["kind"] = _connector(request, source).kind
        return super().render_change_form(request, context | {"show_save_and_add_another": False}, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Source, form: Any, change: bool) -> None:
        obj.kind, obj.settings = form.connector.kind, form.settings()
        save_source(signed_in_user(request), obj, form.secrets(), consent_in(request))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        message = gettext("{name}: its documents stay in {collection}, and are no longer synced.")
        closed = gettext("Only admins and managers can then read them, since their permissions are no longer read.")
        lines = [
            f"{message.format(name=each.name, collection=each.collection)} {closed if each.mirrors_permissions else ''}"
            for each in objs
        ]
        return lines, {}, set(), []

    @admin.display(description=gettext_lazy("location"))
    def location(self, source: Source) -> str:
        connector = CONNECTORS[source.kind](source.settings)
        first = next(iter(connector.Settings.base_fields))
        address = "" if first == "places" else str(source.settings.get(first, ""))
        return Truncator(": ".join(filter(None, [address, ", ".join(each.name for each in connector.picked)]))).chars(
            120
        )

    @admin.display(description=gettext_lazy("files"), ordering="file_count")
    def files(self, source: Any) -> str:
        url = reverse("admin:knowledge_document_changelist", query={"source": source.name})
        return format_html('<a href="{}">{}</a>', url, source.file_count)

    @admin.display(description=gettext_lazy("status"), ordering="health")
    def state(self, source: Source) -> str:
        return render_to_string("admin/knowledge/_health.html", {"source": source})

    @admin.action(description=gettext_lazy("Sync now"))
    def sync(self, request: HttpRequest, queryset: QuerySet[Source], accept_removals: bool = False) -> None:
        for source in queryset:
            is_queued = request_sync(signed_in_user(request), source, source.held_removals if accept_removals else 0)
            message = gettext("{name} will be synced now.") if is_queued else gettext("{name} is being synced already.")
            self.message_user(request, message.format(name=source))

    def sweep(self, request: HttpRequest, queryset: QuerySet[Source]) -> None:
        is_queued = request_sweep(signed_in_user(request), queryset.get())
        queued, running = (
            gettext("Its permissions will be read now."),
            gettext("Its permissions are being read already."),
        )
        self.message_user(request, queued if is_queued else running)

    def confirm_removals(self, request: HttpRequest, queryset: QuerySet[Source]) -> None:
        source = queryset.get()
        audit.record(signed_in_user(request), self.audit_action, f"source {source}", confirmed=source.held_removals)
        self.sync(request, queryset, accept_removals=True)


def _connector(request: HttpRequest, source: Source | None) -> type[Connector]:
    return CONNECTORS[source.kind if source else request.GET["kind"]]
