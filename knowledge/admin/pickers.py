"""Form fields for choosing collections, documents, groups and users."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelectMultiple
from django.contrib.auth.models import Group
from django.db.models import QuerySet

from knowledge import access
from knowledge.models import Collection, ReaderList
from knowledge.readers.audiences import collection_readers
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import User


class CollectionField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.name} ({collection_readers(obj)})"


class DocumentField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.title} ({obj.path})"


def collection_choices(actor: Reader) -> QuerySet[Collection]:
    return access.managed_collections(actor).filter(owner=None).prefetch_related("groups")


def groups_field(**options: Any) -> forms.ModelMultipleChoiceField:
    widget = AutocompleteSelectMultiple(ReaderList._meta.get_field("groups"), admin.site)
    return forms.ModelMultipleChoiceField(Group.objects.all(), required=False, widget=widget, **options)


def users_field(**options: Any) -> forms.ModelMultipleChoiceField:
    widget = AutocompleteSelectMultiple(ReaderList._meta.get_field("users"), admin.site)
    return forms.ModelMultipleChoiceField(User.objects.all(), required=False, widget=widget, **options)
