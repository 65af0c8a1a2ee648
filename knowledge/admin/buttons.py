from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from knowledge.admin.widening import with_confirmation
from ragsite.errors import NotFound
from ragsite.request_context import is_local_url


class ButtonAdmin(admin.ModelAdmin):
    """An admin whose `buttons` are actions that any page can run on one row, returning to that page afterwards."""

    buttons: list[str] = []

    def get_urls(self) -> list[URLPattern]:
        name = f"{self.opts.app_label}_{self.opts.model_name}_do"
        view = self.admin_site.admin_view(require_POST(partial(with_confirmation, self.press)))
        return [path("<str:pk>/do/<slug:button>/", view, name=name), *super().get_urls()]

    def press(self, request: HttpRequest, pk: str, button: str) -> HttpResponse:
        try:
            rows = self.get_queryset(request).filter(pk=pk)
        except (ValueError, ValidationError):
            rows = self.get_queryset(request).none()
        if button not in self.buttons or not rows:
            raise NotFound(gettext("There is no such {verbose_name}.").format(verbose_name=self.opts.verbose_name))
        action: Callable[..., Any] = getattr(self, button)
        back = request.POST.get("next", "")
        return action(request, rows) or redirect(back if is_local_url(back) else "admin:index")
