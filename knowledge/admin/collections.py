from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.translation import gettext_lazy

from knowledge.actions.documents import reprocess_document
from knowledge.actions.readers import CollectionChange, Consent, change_readers
from knowledge.admin.collection_deletion import obstacles_to_deleting
from knowledge.admin.locations import Location
from knowledge.admin.managed import ManagedAdmin, is_admin
from knowledge.admin.pickers import collection_choices, groups_field, users_field
from knowledge.admin.widening import ConfirmsWidening, consent_in
from knowledge.models import Collection
from knowledge.readers.audiences import NOBODY, Audience, collection_readers
from ragsite.accounts import audit
from ragsite.accounts.admin.audited import AuditedAdmin
from ragsite.accounts.identity import signed_in_user
from ragsite.forms import EditedFieldsAdmin, EditedFieldsForm

CHUNKING = ("style", "chunk_tokens", "overlap_tokens", "writes_context")
SHARING = ("everyone", "groups", "open_history")
MANAGERS = ("manager_groups", "manager_users")


class CollectionForm(EditedFieldsForm):
    conflict_groups = [("everyone", "groups"), MANAGERS]

    groups = groups_field(label=gettext_lazy("Groups"), help_text=gettext_lazy("Members of these groups may read it."))
    manager_groups = groups_field(label=gettext_lazy("Managing groups"))
    manager_users = users_field(label=gettext_lazy("Managing users"))

    def present_values(self) -> dict[str, Any]:
        managers = Audience.of(self.instance.managers) or NOBODY
        return {"manager_groups": list(managers.groups), "manager_users": list(managers.users)}

    def sharing(self) -> CollectionChange:
        edited = {name: self.cleaned_data[name] for name in SHARING if name in self.changed_data}
        if set(MANAGERS) & set(self.changed_data):
            edited["managers"] = Audience(*(self.cleaned_data[name] for name in MANAGERS))
        return CollectionChange(self.instance, **edited)


@admin.register(Collection)
class CollectionAdmin(ConfirmsWidening, ManagedAdmin, EditedFieldsAdmin, AuditedAdmin):
    audit_action = audit.Action.SETTINGS_CHANGED
    form = CollectionForm
    list_display = ["name", "readers", "managed_by", "contents"]
    search_fields = ["name"]
    actions = None  # Each is deleted on its own page, which says what still uses it.

    def get_queryset(self, request: HttpRequest) -> QuerySet[Collection]:
        collections = collection_choices(signed_in_user(request))
        collections = collections.prefetch_related("managers__groups", "managers__users")
        count = Count("documents", filter=Q(documents__withdrawn_at=None))
        return collections.annotate(document_count=count).order_by("name")

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        about_managers = gettext_lazy(
            "Managers can read, upload and withdraw its documents and set their readers. They manage nothing else."
        )
        about_passages = gettext_lazy("Changing these reprocesses the collection's documents.")
        fieldsets = [
            (None, {"fields": ["name", "description"]}),
            (gettext_lazy("Who can read it"), {"fields": SHARING}),
            (gettext_lazy("Managers"), {"fields": MANAGERS, "description": about_managers}),
            (gettext_lazy("Passages"), {"fields": CHUNKING, "description": about_passages}),
        ]
        return fieldsets if is_admin(request) else fieldsets[:2]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [] if is_admin(request) else ["name"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if not is_admin(request):
            kwargs["form"] = type("ManagersCollectionForm", (CollectionForm,), dict.fromkeys(MANAGERS))
        return super().get_form(request, obj, change, **kwargs)

    def save_model(self, request: HttpRequest, obj: Collection, form: Any, change: bool) -> None:
        """Save the edited fields, leaving the readers and managers to `change_readers`."""
        actor, sharing = signed_in_user(request), form.sharing()
        edited = [name for name in form.changed_data if name not in (*SHARING, *MANAGERS)]
        if not change:
            obj.everyone = obj.open_history = False
        obj.save(update_fields=edited if change else None)
        if edited:
            audit.record(actor, self.audit_action, f"collection {obj}", **{name: getattr(obj, name) for name in edited})
        # A new collection is empty, and its form has just named its readers.
        change_readers(actor, [sharing], consent_in(request) if change else Consent())
        if set(edited) & set(CHUNKING):
            for document in obj.documents.filter(withdrawn_at=None, is_archive=False):
                reprocess_document(actor, document)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Do nothing: `save_model` saves the relations."""

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().changelist_view(request, {"location": Location()})

    def response_post_save_add(self, request: HttpRequest, obj: Collection) -> Any:
        """Go on to the page that asked for the collection, with it chosen."""
        location = Location(obj)
        url = {"upload": location.upload_url, "library": location.url}.get(request.GET.get("then", ""))
        return redirect(url) if url else super().response_post_save_add(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Name what still uses the collection. Its decisions are deleted with it, though none may be deleted alone."""
        if obstacles := [each for collection in objs for each in obstacles_to_deleting(collection)]:
            return [], {}, set(), obstacles
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    @admin.display(description=gettext_lazy("who can read it"))
    def readers(self, collection: Collection) -> str:
        return collection_readers(collection)

    @admin.display(description=gettext_lazy("managers"))
    def managed_by(self, collection: Collection) -> str:
        return str(Audience.of(collection.managers) or "–")

    @admin.display(description=gettext_lazy("documents"), ordering="document_count")
    def contents(self, collection: Any) -> str:
        return format_html('<a href="{}">{}</a>', Location(collection).url, collection.document_count)
