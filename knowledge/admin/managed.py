from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from knowledge import access
from knowledge.actions.common import lock_library
from ragsite.accounts.identity import signed_in_user


class ManagedAdmin(admin.ModelAdmin):
    """Open to collection managers too. Its `get_queryset` must keep each to their own rows."""

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if request.method == "POST":
            lock_library()  # Before a form locks the row, which is the order that every other write keeps.
        return super().get_object(request, object_id, from_field)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_open_console(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_open_console(request)


def may_open_console(request: HttpRequest) -> bool:
    """Asks the database once for each request, since Django's admin asks many times."""
    if "opens_console" not in vars(request):
        vars(request)["opens_console"] = request.user.is_authenticated and access.opens_console(signed_in_user(request))
    return bool(vars(request)["opens_console"])


def is_admin(request: HttpRequest) -> bool:
    return access.manages_documents(signed_in_user(request))
