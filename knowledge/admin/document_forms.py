from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelectMultiple
from django.contrib.auth.models import Group
from django.contrib.postgres.forms import SimpleArrayField
from django.db import transaction
from django.utils.translation import gettext_lazy

from knowledge.actions import details
from knowledge.actions.documents import Audience
from knowledge.admin.upload import CollectionField
from knowledge.models import Collection, Document
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import User
from ragsite.errors import Refusal
from ragsite.translation import gettext


class DateInput(forms.DateInput):
    input_type = "date"

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs, format="%Y-%m-%d")


class DocumentsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.title} ({obj.path})"


class DocumentForm(forms.ModelForm):
    effective_date = forms.DateField(
        widget=DateInput,
        help_text=gettext_lazy("When the newest version takes effect."),
        label=gettext_lazy("Effective date"),
    )
    supersedes = DocumentsField(
        Document.objects.filter(purged_at=None),
        required=False,
        widget=AutocompleteSelectMultiple(Document._meta.get_field("superseded_by"), admin.site),
        help_text=gettext_lazy("These drop out of search on the effective date."),
        label=gettext_lazy("Supersedes"),
    )

    class Meta:
        widgets = {"review_by": DateInput}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["effective_date"] = self.instance.versions.latest("number").effective_date
        self.initial["supersedes"] = list(self.instance.supersedes.values_list("pk", flat=True))

    def clean_supersedes(self) -> Any:
        try:
            details.check_succession(self.instance, {each.pk for each in self.cleaned_data["supersedes"]})
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        return self.cleaned_data["supersedes"]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if (data.get("allowed_groups") or data.get("allowed_users")) and not data.get("restricted"):
            self.add_error("restricted", gettext("Tick this to narrow the document, or remove the groups and people."))
        moving = Document.objects.filter(pk=self.instance.pk) | self.instance.members.all()
        neighbours = Document.objects.filter(path__in=moving.values("path")).exclude(pk__in=moving.values("pk"))
        if data.get("collection") and (clash := neighbours.filter(collection=data["collection"]).first()):
            self.add_error(
                "collection", gettext("That collection already has a document at {path}.").format(path=clash.path)
            )
        return data

    def apply(self, actor: Reader) -> None:
        """Only what was changed, since saving the whole row could undo a version published a moment ago."""
        document, data, changed = self.instance, self.cleaned_data, set(self.changed_data)
        if data["tags"] != self.initial["tags"]:
            details.retag_document(actor, document, data["tags"], set(self.initial["tags"]) - set(data["tags"]))
        if "review_by" in changed:
            details.set_review_date(actor, document, data["review_by"])
        if "effective_date" in changed:
            details.set_effective_date(actor, document, data["effective_date"])
        if "supersedes" in changed:
            details.set_superseded(actor, document, data["supersedes"])
        if "collection" in changed:
            details.move_document(actor, document, data["collection"])
        if changed & {"restricted", "allowed_groups", "allowed_users"}:
            audience = Audience(list(data["allowed_groups"]), list(data["allowed_users"]))
            details.narrow_document(actor, document, audience if data["restricted"] else None)


class BulkForm(forms.Form):
    """An empty field changes nothing."""

    add_tags = SimpleArrayField(
        forms.CharField(max_length=50),
        required=False,
        help_text=gettext_lazy("Separated by commas."),
        label=gettext_lazy("Add tags"),
    )
    remove_tags = SimpleArrayField(forms.CharField(max_length=50), required=False, label=gettext_lazy("Remove tags"))
    review_by = forms.DateField(widget=DateInput, required=False, label=gettext_lazy("Review by"))
    collection = CollectionField(
        Collection.objects.prefetch_related("groups"),
        required=False,
        label=gettext_lazy("Move to"),
        empty_label=gettext_lazy("Leave as it is"),
    )
    readers = forms.ChoiceField(
        choices=[
            ("", gettext_lazy("Leave as it is")),
            ("all", gettext_lazy("All the collection’s readers")),
            ("some", gettext_lazy("Only those below")),
        ],
        required=False,
        label=gettext_lazy("Readers"),
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, label=gettext_lazy("Groups")
    )
    users = forms.ModelMultipleChoiceField(
        User.objects.filter(is_active=True), required=False, label=gettext_lazy("People")
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if (data.get("groups") or data.get("users")) and data.get("readers") != "some":
            self.add_error("readers", gettext("Choose “Only those below”, or remove the groups and people."))
        return data

    @transaction.atomic
    def apply(self, actor: Reader, documents: list[Document]) -> None:
        data = self.cleaned_data
        audience = Audience(list(data["groups"]), list(data["users"])) if data["readers"] == "some" else None
        for document in documents:
            details.retag_document(actor, document, data["add_tags"], data["remove_tags"])
            if data["review_by"]:
                details.set_review_date(actor, document, data["review_by"])
            if data["collection"]:
                details.move_document(actor, document, data["collection"])
            if data["readers"]:
                details.narrow_document(actor, document, audience)
