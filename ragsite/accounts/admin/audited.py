from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from ragsite.accounts import audit
from ragsite.accounts.identity import signed_in_user


class AuditedAdmin(admin.ModelAdmin):
    """An admin that writes each save and deletion to the audit log, with the new values."""

    audit_action: str

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if form.changed_data:
            values = {name: _value_of(form, name) for name in form.changed_data}
            for name in form.changed_data:
                if isinstance(form.fields[name], forms.ModelMultipleChoiceField):
                    values |= audit.differences(name, form.initial.get(name, ()), form.cleaned_data[name])
            audit.record(signed_in_user(request), self.audit_action, self._subject(form.instance), **values)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        details = self.deletion_details(obj)
        audit.record(signed_in_user(request), self.audit_action, self._subject(obj), deleted=True, **details)
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for each in queryset:
            self.delete_model(request, each)

    def deletion_details(self, obj: Any) -> dict[str, Any]:
        """Return further details for a deletion's audit event."""
        return {}

    def _subject(self, obj: Any) -> str:
        return str(obj) if self.audit_action == audit.Action.PERSON_CHANGED else f"{self.opts.verbose_name_raw} {obj}"


def _value_of(form: forms.BaseForm, name: str) -> object:
    value = form.cleaned_data.get(name)
    if isinstance(form.fields[name].widget, forms.PasswordInput):
        return "(hidden)"
    if isinstance(value, QuerySet | list):
        return sorted(map(str, value))
    return value if isinstance(value, bool | int | None) else str(value)
