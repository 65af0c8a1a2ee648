"""Forms that apply only the fields that were edited, and report a conflict if those have changed meanwhile."""

import hashlib
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext

SHOWN = "shown_values"  # The hidden field's name.
MAX_LISTED = 20

_MULTIPLE = (forms.ModelMultipleChoiceField, forms.MultipleChoiceField)


class _MergedField(forms.BoundField):
    """A bound field that cleans and renders the stored value in place of a submitted one that was not edited."""

    form: "EditedFields"

    @property
    def data(self) -> Any:
        return self.initial if self.name in self.form.unedited else super().data

    def value(self) -> Any:
        if self.name == SHOWN:
            return self.form.signed_values()
        return self.field.prepare_value(self.initial) if self.name in self.form.unedited else super().value()


class EditedFields(forms.BaseForm):
    """A mixin for a form whose `initial` holds the currently stored values.

    A signed hidden field records what the page showed. Once bound, `changed_data` names the fields that the user edited
    and that still differ from what is stored; for the others, `cleaned_data` holds the stored values. An edit to a
    field that has changed since is an error, and the form that is rendered with the error can be saved.
    """

    bound_field_class = _MergedField
    # An edit to one field of a group conflicts with a change to any field of that group.
    conflict_groups: Sequence[Collection[str]] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._subject = self.subject()
        if self._subject is not None:
            self.initial = {**self.initial, **self.present_values()}
            self.fields[SHOWN] = forms.Field(required=False, widget=forms.HiddenInput)

    def subject(self) -> str | None:
        """Return a name for what is edited, or None if it is new. It keeps a hidden field from being used elsewhere."""
        return type(self).__name__

    def present_values(self) -> dict[str, Any]:
        """Return the stored values of fields that `initial` lacks. It is not called for a new object."""
        return {}

    def signed_values(self) -> str:
        return self._signer().sign_object(self._stored)

    @cached_property
    def unedited(self) -> set[str]:
        if not self.is_bound:
            return set()
        shown = self._stored if self._shown is None else self._shown
        # A field that the page lacked cannot have been edited.
        return {name for name, sent in self._sent.items() if sent in (shown.get(name, sent), self._stored[name])}

    @cached_property
    def changed_data(self) -> list[str]:
        return [
            name
            for name, field in self.fields.items()
            if name != SHOWN
            and name not in self.unedited
            and (name in self._stored or field.has_changed(self[name].initial, self[name].data))
        ]

    def full_clean(self) -> None:
        super().full_clean()
        if not self.is_bound or self._subject is None:
            return
        self.cleaned_data.pop(SHOWN, None)
        conflicts = self._conflicts()
        if self._shown is None:
            self.add_error(None, gettext("This page was out of date, so nothing was saved. Check it, and save again."))
        elif conflicts:
            message = gettext(
                "This has changed since you opened the page, so nothing was saved. Check it, and save again."
            )
            self.add_error(None, message)
        for name in conflicts:
            self.add_error(name, forms.ValidationError(self._conflict_message(name), code="conflict"))

    def _conflicts(self) -> list[str]:
        edited = set(self.changed_data)
        if self._shown is None:
            return sorted(edited.intersection(self._stored))
        watched = edited.union(*(group for group in self.conflict_groups if edited.intersection(group)))
        return [
            name
            for name, present in self._stored.items()
            if name in watched and present not in (self._shown.get(name), self._sent[name])
        ]

    def _conflict_message(self, name: str) -> str:
        field, present = self.fields[name], self[name].initial
        if isinstance(field, forms.BooleanField):
            return gettext("At present this is ticked.") if present else gettext("At present this is not ticked.")
        described = _display_value(field, present)
        if not described:
            message = gettext("At present this is empty.")
        else:
            message = gettext("At present this is: {value}.").format(value=described)
        if isinstance(field, _MULTIPLE):
            stored, sent = set(_keys(field, present)), set(_keys(field, self[name].data))
            if added := _display_value(field, list(sent - stored)):
                message += " " + gettext("Saving again adds {names}.").format(names=added)
            if removed := _display_value(field, list(stored - sent)):
                message += " " + gettext("Saving again removes {names}.").format(names=removed)
        return message

    @cached_property
    def _stored(self) -> dict[str, str]:
        if self._subject is None:
            return {}
        return {
            name: _digest(field, self[name].initial)
            for name, field in self.fields.items()
            # Passwords and files are never shown, so whatever is sent for them is an edit.
            if name != SHOWN and not isinstance(field.widget, forms.PasswordInput | forms.FileInput)
        }

    @cached_property
    def _sent(self) -> dict[str, str]:
        digests = {}
        for name, present in self._stored.items():
            field = self.fields[name]
            value = field.widget.value_from_datadict(self.data, self.files, self.add_prefix(name))
            digests[name] = present if field.disabled else _digest(field, value)
        return digests

    @cached_property
    def _shown(self) -> dict[str, str] | None:
        try:
            return self._signer().unsign_object(self.data.get(self.add_prefix(SHOWN), ""))
        except signing.BadSignature:
            return None

    def _signer(self) -> signing.Signer:
        return signing.Signer(salt=f"{__name__}:{self._subject}")


class EditedFieldsForm(EditedFields, forms.ModelForm):
    """A ModelForm that saves only the edited fields. For a new row, it is a plain ModelForm."""

    def subject(self) -> str | None:
        return None if self.instance._state.adding else f"{self.instance._meta.label}:{self.instance.pk}"

    def _save_m2m(self) -> None:
        # The row's lock does not keep a relation from being changed at its other end.
        everything = self.cleaned_data
        self.cleaned_data = {name: value for name, value in everything.items() if name not in self.unedited}
        try:
            super()._save_m2m()  # type: ignore[misc]
        finally:
            self.cleaned_data = everything


class EditedFieldsAdmin(admin.ModelAdmin):
    """A ModelAdmin for a `form` that is an EditedFieldsForm. It locks the row while that is saved."""

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if request.method != "POST" or object_id is None:
            return super().changeform_view(request, object_id, form_url, extra_context)
        with transaction.atomic():
            self.lock_row(request, object_id)
            return super().changeform_view(request, object_id, form_url, extra_context)

    def lock_row(self, request: HttpRequest, object_id: str) -> None:
        # The admin's own queryset may have joins and aggregates, which cannot be locked.
        if row := self.get_object(request, unquote(object_id)):
            list(self.model._base_manager.select_for_update(no_key=True).filter(pk=row.pk).values("pk"))

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        page = context["adminform"]
        if SHOWN in page.form.fields:
            page.fieldsets = [*page.fieldsets, (None, {"fields": [SHOWN], "classes": ["hidden"]})]
        return super().render_change_form(request, context, *args, **kwargs)


def _digest(field: forms.Field, value: Any) -> str:
    """Return a digest that is the same for a stored value and for what a browser submits for it."""
    if isinstance(field, forms.ModelChoiceField | forms.ChoiceField):
        value = _keys(field, value)
    else:
        try:
            value = field.to_python(value)
        except forms.ValidationError:
            value = ["invalid", value]
    text = "" if value in field.empty_values else str(value).replace("\r\n", "\n")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _keys(field: forms.Field, value: Any) -> list[str]:
    prepared = field.prepare_value(value)
    chosen = prepared or [] if isinstance(field, _MULTIPLE) else [prepared]
    return sorted({str(key) for key in chosen if key not in field.empty_values})


def _display_value(field: forms.Field, value: Any) -> str:
    if not isinstance(field, forms.ModelChoiceField | forms.ChoiceField):
        return "" if value in field.empty_values else str(field.prepare_value(value))
    keys = set(_keys(field, value))
    choices: Any = field.choices
    labels = [str(label) for key, label in choices if str(key) in keys] if keys else []
    more = gettext(" and {count:,} more").format(count=len(labels) - MAX_LISTED) if len(labels) > MAX_LISTED else ""
    return ", ".join(labels[:MAX_LISTED]) + more
