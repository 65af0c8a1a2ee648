"""The admin site: who may enter it, and its own routes."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.autocomplete import AutocompleteJsonView
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.translation import gettext, gettext_lazy

from ragsite.errors import Forbidden

# The routes open to collection managers. Each limits them to their own collections.
MANAGER_ROUTES = {
    *("index", "logout", "jsi18n", "autocomplete"),
    "health",
    *(f"knowledge_document_{name}" for name in ("changelist", "add", "change", "do", "upload", "progress")),
    *(f"knowledge_document_{name}" for name in ("preview", "passages", "versions", "download", "editions")),
    *("knowledge_collection_changelist", "knowledge_collection_change", "knowledge_decision_changelist"),
}


class _Autocomplete(AutocompleteJsonView):
    def has_perm(self, request: HttpRequest, obj: Any = None) -> bool:
        """Let managers pick readers by name, though they may not open the lists of users and groups."""
        return self.source_field.model._meta.label == "knowledge.ReaderList" or super().has_perm(request, obj)

    def serialize_result(self, obj: Any, to_field_name: str) -> dict[str, str]:
        """Label each choice as its admin's `choice_label` does, if it has one."""
        label = getattr(self.model_admin, "choice_label", str)(obj)
        return super().serialize_result(obj, to_field_name) | {"text": label}


class ConsoleSite(admin.AdminSite):
    site_header = site_title = "Ragsite"
    index_title = gettext_lazy("Home")
    enable_nav_sidebar = False
    index_template = "admin/home.html"

    def has_permission(self, request: HttpRequest) -> bool:
        # Imports are deferred throughout, because the site is created before the models are loaded.
        from knowledge.admin.managed import may_open_console

        route = request.resolver_match and request.resolver_match.url_name
        return super().has_permission(request) or (route in MANAGER_ROUTES and may_open_console(request))

    def autocomplete_view(self, request: HttpRequest) -> Any:
        return _Autocomplete.as_view(admin_site=self)(request)

    def get_urls(self) -> list[Any]:
        from chat.health.views import health_page
        from ragsite.admin.audit_log import audit_log_page
        from ragsite.admin.checklist import hide_checklist_view
        from ragsite.admin.company import company_page
        from ragsite.admin.home import dismiss_mail_view
        from ragsite.admin.local_model import local_model_page
        from ragsite.admin.scim import revoke_scim_token_view, scim_page
        from ragsite.admin.servers import server_page
        from ragsite.admin.sign_in import begin_trial_view, sign_in_page
        from ragsite.admin.usage import usage_page

        first = self.admin_view(lambda request: redirect("admin:server", "writer"))
        own = [
            path("accounts/auditevent/", self.admin_view(audit_log_page), name="accounts_auditevent_changelist"),
            path("directory/", self.admin_view(sign_in_page), name="sign-in"),
            path("directory/test/", self.admin_view(begin_trial_view), name="test-sign-in"),
            path("directory/scim/", self.admin_view(scim_page), name="scim"),
            path("directory/scim/<int:token_id>/", self.admin_view(revoke_scim_token_view), name="revoke-scim-token"),
            path("health/", self.admin_view(health_page), name="health"),
            path("company/", self.admin_view(company_page), name="company"),
            path("checklist/hide/", self.admin_view(hide_checklist_view), name="hide-checklist"),
            path("mail/dismiss/", self.admin_view(dismiss_mail_view), name="dismiss-mail"),
            path("models/", first, name="models"),
            path("models/local/", self.admin_view(local_model_page), name="local-model"),
            path("models/usage/", self.admin_view(usage_page), name="usage"),
            path("models/<slug:purpose>/", self.admin_view(server_page), name="server"),
        ]
        return [*own, *super().get_urls()]

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        from ragsite.admin.home import home_context

        return super().index(request, home_context(request))

    def logout(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        from ragsite.accounts.views import sign_out

        return sign_out(request)

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return redirect("change-password")

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Redirect to the site's one sign-in page, or refuse a signed-in user who may not be here."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise Forbidden(gettext("Only admins may open this part of the console."))
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))
