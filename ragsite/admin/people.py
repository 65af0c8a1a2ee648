"""The user and group admins, extended to confirm wider access to documents, which `accounts` knows nothing of."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest

from knowledge.actions.memberships import changing_rights_of
from knowledge.admin.widening import ConfirmsWidening, consent_in
from ragsite.accounts.admin import people
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User

admin.site.unregister(Group)


@admin.register(User)
class PersonAdmin(ConfirmsWidening, people.PersonAdmin):
    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Save an existing user's row and groups together, so that one comparison covers both."""
        affected = [form.instance] if change and {"role", "groups"} & set(form.changed_data) else []
        with changing_rights_of(signed_in_user(request), affected, consent_in(request)):
            if change:
                super().save_model(request, form.instance, form, change)
            super().save_related(request, form, formsets, change)


@admin.register(Group)
class GroupAdmin(ConfirmsWidening, people.GroupAdmin):
    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        joining = set(form.cleaned_data["members"]) - set(form.instance.members.all()) if change else ()
        with changing_rights_of(signed_in_user(request), list(joining), consent_in(request)):
            super().save_related(request, form, formsets, change)
