"""The form that narrows a question's scope. It offers only what the reader may see."""

from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from knowledge import access
from knowledge.queries.tags import tags_of
from knowledge.retrieval.scope import Scope
from ragsite.accounts.identity import Reader
from ragsite.errors import UserError
from ragsite.text import clean_line, shorten

MAX_NAMESAKES, MAX_NAME_CHARS = 3, 100  # In an error.


class FilterForm(forms.Form):
    collection = forms.MultipleChoiceField(
        required=False, label=gettext_lazy("Collections"), widget=forms.CheckboxSelectMultiple
    )
    tag = forms.ChoiceField(required=False, label=gettext_lazy("Tag"))
    document = forms.CharField(
        required=False,
        label=gettext_lazy("One document"),
        widget=forms.TextInput({"list": "document-choices", "autocomplete": "off"}),
    )
    effective_from = forms.DateField(
        required=False, label=gettext_lazy("Effective from"), widget=forms.DateInput({"type": "date"})
    )
    effective_to = forms.DateField(
        required=False, label=gettext_lazy("Effective until"), widget=forms.DateInput({"type": "date"})
    )
    as_of = forms.DateField(required=False, label=gettext_lazy("As of"), widget=forms.DateInput({"type": "date"}))
    deep = forms.NullBooleanField(
        required=False,
        label=gettext_lazy("Deep mode"),
        widget=forms.Select(
            choices=[
                ("", gettext_lazy("When needed")),
                ("true", gettext_lazy("Always")),
                ("false", gettext_lazy("Never")),
            ]
        ),
    )

    def __init__(self, reader: Reader, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        self.reader, self.documents = reader, access.searchable_documents(reader)
        self.has_lapsed = False  # The stored scope names something that can no longer be searched.
        fields: Any = self.fields
        names = access.readable_collections(reader).values_list("name", flat=True)
        fields["collection"].choices = [(name, name) for name in names]
        fields["tag"].choices = [("", gettext("All")), *((tag, tag) for tag in tags_of(self.documents))]

    @classmethod
    def from_scope(cls, reader: Reader, scope: dict[str, Any]) -> "FilterForm":
        """Return an unbound form whose initial values are a turn's stored scope."""
        named, tag = set(scope.get("documents", ())), next(iter(scope.get("tags", ())), "")
        # A withdrawn document stays in the field, so that the next question is refused, and not put to all documents.
        documents = access.citable_documents(reader).filter(pk__in=named, collection__owner=None)
        path = next(iter(documents.values_list("path", flat=True)), "")
        form = cls(reader, initial=scope | {"collection": scope.get("collections"), "tag": tag, "document": path})
        fields: Any = form.fields
        available = access.readable_documents(reader).filter(pk__in=named)
        if not scope.get("as_of"):
            available = available.exclude(superseded_from__lte=timezone.localdate())
        form.has_lapsed = (
            available.count() < len(named)
            or not all(map(fields["collection"].valid_value, scope.get("collections", ())))
            or not fields["tag"].valid_value(tag)
        )
        return form

    def scope(self) -> Scope:
        if not self.is_valid():
            field, errors = next(iter(self.errors.items()))
            raise UserError(f"{self[field].label}: {errors[0]}")
        data = self.cleaned_data
        tags = [data["tag"]] if data["tag"] else []
        documents = self._documents_named(clean_line(data["document"])) if data["document"] else []
        return Scope(data["collection"], documents, tags, data["effective_from"], data["effective_to"], data["as_of"])

    def _documents_named(self, name: str) -> list[UUID]:
        """Return the document that has this path, or else this title or file name."""
        choices = access.readable_documents(self.reader) if self.cleaned_data["as_of"] else self.documents
        choices = choices.filter(collection__owner=None)
        if collections := self.cleaned_data["collection"]:
            choices = choices.filter(collection__name__in=collections)
        if at_path := list(choices.filter(path=name).values_list("pk", flat=True)):
            return at_path
        # Or a namesake in another folder would take its place.
        if access.citable_documents(self.reader).filter(path=name, withdrawn_at__isnull=False).exists():
            message = gettext("“{name}” has been withdrawn; clear the “One document” filter, or choose another.")
            raise UserError(message.format(name=name))
        is_named = Q(title__iexact=name) | Q(path__iexact=name) | Q(path__iendswith=f"/{name}")
        found = dict(choices.filter(is_named).order_by("path").values_list("pk", "path")[:MAX_NAMESAKES])
        if not found:
            message = gettext("You can search no document named “{name}” here; choose one from the list.")
            raise UserError(message.format(name=shorten(name, MAX_NAME_CHARS)))
        if len(found) > 1:
            message = gettext("Several documents are named “{name}”; give the path of one, such as {paths}.")
            raise UserError(message.format(name=name, paths=", ".join(found.values())))
        return list(found)
