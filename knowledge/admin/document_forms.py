from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelectMultiple
from django.contrib.postgres.forms import SimpleArrayField
from django.db import transaction
from django.utils.html import format_html
from django.utils.translation import gettext, gettext_lazy

from knowledge import access
from knowledge.actions import details
from knowledge.actions.readers import KEEP, Consent, DocumentChange, change_readers
from knowledge.admin import pickers
from knowledge.models import Collection, Document
from knowledge.readers.audiences import NOBODY, Audience
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.forms import EditedFieldsForm

RESTRICTION_FIELDS = ("restricted", "allowed_groups", "allowed_users")
DATE_INPUT = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class DocumentsField(pickers.DocumentField, forms.ModelMultipleChoiceField):
    pass


class DocumentForm(EditedFieldsForm):
    actor: Reader  # Set on a subclass, for each request.
    conflict_groups = [("collection", *RESTRICTION_FIELDS)]

    collection = pickers.CollectionField(Collection.objects.none(), empty_label=None, label=gettext_lazy("Collection"))
    restricted = forms.BooleanField(
        required=False,
        label=gettext_lazy("Restricted"),
        help_text=gettext_lazy("Limit it to the groups and users below, among the collection’s readers."),
    )
    allowed_groups = pickers.groups_field(label=gettext_lazy("Allowed groups"))
    allowed_users = pickers.users_field(label=gettext_lazy("Allowed users"))
    effective_date = forms.DateField(widget=DATE_INPUT, label=gettext_lazy("Effective date"))
    supersedes = DocumentsField(
        Document.objects.none(),
        required=False,
        widget=AutocompleteSelectMultiple(Document._meta.get_field("superseded_by"), admin.site),
        help_text=gettext_lazy("These documents leave search on the effective date."),
        label=gettext_lazy("Supersedes"),
    )

    class Meta:
        widgets = {"review_by": DATE_INPUT}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["collection"].queryset = pickers.collection_choices(self.actor)
        fields["supersedes"].queryset = access.managed_documents(self.actor).select_related("collection")
        newest = self.instance.versions.latest("number")
        source = format_html("{}: <q>{}</q>", newest.get_date_source_display(), newest.date_evidence)
        fields["effective_date"].help_text = source if newest.date_evidence else f"{newest.get_date_source_display()}."

    def present_values(self) -> dict[str, Any]:
        audience = Audience.of(self.instance.narrowed_to)
        return {
            "effective_date": self.instance.versions.latest("number").effective_date,
            "supersedes": list(access.managed_documents(self.actor).filter(superseded_by=self.instance)),
            "restricted": audience is not None,
            "allowed_groups": list((audience or NOBODY).groups),
            "allowed_users": list((audience or NOBODY).users),
        }

    def clean_supersedes(self) -> Any:
        try:
            details.check_succession(self.instance, {each.pk for each in self.cleaned_data["supersedes"]})
        except UserError as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["supersedes"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if (data.get("allowed_groups") or data.get("allowed_users")) and not data.get("restricted"):
            self.add_error("restricted", gettext("Tick this to narrow the document, or remove the groups and users."))
        along = self.instance.members.filter(collection=self.instance.collection_id)
        moving = Document.objects.filter(pk=self.instance.pk) | along
        neighbours = Document.objects.filter(path__in=moving.values("path")).exclude(pk__in=moving.values("pk"))
        if data.get("collection") and (clash := neighbours.filter(collection=data["collection"]).first()):
            message = gettext("That collection already has a document at {path}.")
            self.add_error("collection", message.format(path=clash.path))
        return data

    def apply(self, consent: Consent | None) -> None:
        """Save the fields that were edited, and no others."""
        actor, document, data, changed = self.actor, self.instance, self.cleaned_data, set(self.changed_data)
        if "tags" in changed:
            details.retag_document(actor, document, data["tags"], set(self.initial["tags"]) - set(data["tags"]))
        if "review_by" in changed:
            details.set_review_date(actor, document, data["review_by"])
        if "effective_date" in changed:
            details.set_effective_date(actor, document, data["effective_date"])
        if "supersedes" in changed:
            details.set_superseded(actor, document, data["supersedes"])
        if changed & {"collection", *RESTRICTION_FIELDS}:
            audience = Audience(data["allowed_groups"], data["allowed_users"]) if data["restricted"] else None
            collection = data["collection"] if "collection" in changed else None
            change = DocumentChange(
                document, collection, audience if changed.intersection(RESTRICTION_FIELDS) else KEEP
            )
            change_readers(actor, [change], consent)


class BulkForm(pickers.PlacementForm):
    """Changes to many documents at once. An empty field changes nothing."""

    add_tags = SimpleArrayField(
        forms.CharField(max_length=50),
        required=False,
        help_text=gettext_lazy("Separated by commas."),
        label=gettext_lazy("Add tags"),
    )
    remove_tags = SimpleArrayField(forms.CharField(max_length=50), required=False, label=gettext_lazy("Remove tags"))
    review_by = forms.DateField(widget=DATE_INPUT, required=False, label=gettext_lazy("Review by"))
    collection = pickers.CollectionField(
        Collection.objects.none(),
        required=False,
        label=gettext_lazy("Move to"),
        empty_label=gettext_lazy("No change"),
    )
    readers = forms.ChoiceField(
        choices=[
            ("", gettext_lazy("No change")),
            ("all", gettext_lazy("All the collection’s readers")),
            ("some", gettext_lazy("Only those below")),
        ],
        required=False,
        label=gettext_lazy("Readers"),
    )
    field_order = ["add_tags", "remove_tags", "review_by", "collection", "readers"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if (data.get("groups") or data.get("users")) and data.get("readers") != "some":
            self.add_error("readers", gettext("Choose “Only those below”, or remove the groups and users."))
        return data

    @transaction.atomic
    def apply(self, documents: list[Document], consent: Consent | None) -> None:
        data = self.cleaned_data
        if data["collection"] or data["readers"]:
            audience = Audience(data["groups"], data["users"]) if data["readers"] == "some" else None
            changes = [
                DocumentChange(each, data["collection"], audience if data["readers"] else KEEP) for each in documents
            ]
            change_readers(self.actor, changes, consent)
        for document in documents:
            if data["add_tags"] or data["remove_tags"]:
                details.retag_document(self.actor, document, data["add_tags"], data["remove_tags"])
            if data["review_by"]:
                details.set_review_date(self.actor, document, data["review_by"])
