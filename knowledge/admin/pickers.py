"""Form fields for choosing collections, documents, groups and users."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelectMultiple
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy

from knowledge import access
from knowledge.models import Collection, Document, ReaderList
from knowledge.readers.audiences import collection_readers
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import User


class CollectionField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.name} ({collection_readers(obj)})"


class DocumentField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return document_label(obj)


class PlacementForm(forms.Form):
    """The groups and users who may read documents, and the choices for the `collection` that a subclass declares."""

    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, label=gettext_lazy("Groups")
    )
    users = forms.ModelMultipleChoiceField(
        User.objects.filter(is_active=True), required=False, label=gettext_lazy("Users")
    )

    def __init__(self, actor: Reader, *args: Any) -> None:
        super().__init__(*args)
        self.actor, self.collections = actor, collection_choices(actor)
        cast(CollectionField, self.fields["collection"]).queryset = self.collections


def document_label(document: Document) -> str:
    return f"{document.title} ({document.collection} / {document.path})"


def collection_choices(actor: Reader) -> QuerySet[Collection]:
    return access.managed_collections(actor).prefetch_related("groups")


def groups_field(**options: Any) -> forms.ModelMultipleChoiceField:
    widget = AutocompleteSelectMultiple(ReaderList._meta.get_field("groups"), admin.site)
    return forms.ModelMultipleChoiceField(Group.objects.all(), required=False, widget=widget, **options)


def users_field(**options: Any) -> forms.ModelMultipleChoiceField:
    widget = AutocompleteSelectMultiple(ReaderList._meta.get_field("users"), admin.site)
    return forms.ModelMultipleChoiceField(User.objects.all(), required=False, widget=widget, **options)
