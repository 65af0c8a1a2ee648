from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from knowledge import access
from knowledge.actions.common import lock_library
from ragsite.accounts.identity import signed_in_user


class ManagedAdmin(admin.ModelAdmin):
    """An admin that collection managers may open too. `get_queryset` must limit each to their own rows."""

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if request.method == "POST":
            lock_library()  # Before the form locks the row: the lock order of every other write.
        return super().get_object(request, object_id, from_field)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_open_console(request)

    has_change_permission = has_view_permission


def may_open_console(request: HttpRequest) -> bool:
    """Return whether the user is an admin or a manager, cached on the request because Django asks many times."""
    if "opens_console" not in vars(request):
        vars(request)["opens_console"] = request.user.is_authenticated and access.opens_console(signed_in_user(request))
    return bool(vars(request)["opens_console"])


def is_admin(request: HttpRequest) -> bool:
    return access.is_admin_or_operator(signed_in_user(request))
