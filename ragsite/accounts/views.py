from typing import Any

from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import BaseUserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from ragsite.accounts import actions
from ragsite.accounts.models import User
from ragsite.errors import NotFound


class SignInView(auth_views.LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"needs_first_admin": actions.needs_first_admin()}


class FirstAdminForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


@never_cache
def set_up(request: HttpRequest, secret: str) -> HttpResponse:
    if not actions.is_setup_secret(secret):
        return _link_used(request)
    form = FirstAdminForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "accounts/set_up.html", {"form": form})
    user = form.save(commit=False)
    try:
        actions.create_first_admin(secret, user)
    except NotFound:
        return _link_used(request)
    login(request, user)
    return redirect("/")


def _link_used(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/link_used.html", status=404)
