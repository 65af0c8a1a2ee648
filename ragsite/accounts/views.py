from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from ragsite.accounts import actions, audit, forms, passwords
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.sessions import start_session
from ragsite.errors import Forbidden, NotFound


class SignInView(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = forms.SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "needs_first_admin": actions.needs_first_admin() and not settings.OIDC_ADMIN_GROUPS,
            "provider": settings.OIDC_URL and settings.OIDC_NAME,
            "takes_passwords": not settings.OIDC_ONLY,
        }

    def form_valid(self, form: Any) -> HttpResponse:
        start_session(self.request, form.get_user(), "password")
        return redirect(self.get_success_url())

    def form_invalid(self, form: Any) -> HttpResponse:
        error = {"status": form.error.status, "headers": form.error.headers} if form.error else {}
        return self.render_to_response(self.get_context_data(form=form), **error)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        audit.record(request.user, audit.Action.SIGNED_OUT, request.user)
    logout(request)
    return redirect("sign-in")


@never_cache
def set_up(request: HttpRequest, secret: str) -> HttpResponse:
    if not actions.is_setup_secret(secret):
        return _link_used(request)
    form = forms.FirstAdminForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "accounts/set_up.html", {"form": form})
    user = form.save(commit=False)
    try:
        actions.create_first_admin(secret, user)
    except NotFound:
        return _link_used(request)
    start_session(request, user, "the first admin's link")
    return redirect("admin:index")


@never_cache
def forgot_password(request: HttpRequest) -> HttpResponse:
    form = forms.ForgotForm(request.POST or None)
    if is_sent := form.is_valid():
        passwords.request_link(form.cleaned_data["name"])
    context = {"form": form, "is_sent": is_sent, "sends_mail": bool(settings.EMAIL_HOST)}
    return render(request, "accounts/forgot.html", context)


class SetPasswordView(auth_views.PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    token_generator = passwords.link_signer

    def get_user(self, uidb64: str) -> Any:
        user: Any = super().get_user(uidb64)
        return user if user and passwords.may_have_password(user) else None

    def form_valid(self, form: Any) -> HttpResponse:
        user = form.user
        actions.set_password(user, user, form.cleaned_data["new_password1"], by="link")
        self.request.session.flush()
        start_session(self.request, user, "link")
        return redirect("home")

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        return super().render_to_response(context, status=200 if self.validlink else 404)


@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, form, secret = signed_in_user(request), forms.TokenForm(request.POST or None), ""
    if form.is_valid():
        secret, form = actions.create_token_once(user, **form.cleaned_data), forms.TokenForm()
    context = {
        "form": form,
        "secret": secret,
        "tokens": user.tokens.order_by("-pk"),
        "idle_days": settings.TOKEN_IDLE_DAYS,
        "sign_in_days": settings.OIDC_TOKEN_DAYS if user.sso_subject else None,
        "has_password": passwords.may_have_password(user),
        "retention_days": settings.RETENTION_DAYS,
    }
    return render(request, "accounts/account.html", context)


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    actions.revoke_token(signed_in_user(request), token_id)
    messages.success(request, gettext("The token no longer works."))
    return redirect("account")


@login_required
@never_cache
def change_password(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    if not passwords.may_have_password(user):
        raise Forbidden(gettext("You use single sign-on, so your password is your provider's."))
    form = forms.ChangePasswordForm(user, request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/change_password.html", {"form": form})
    actions.set_password(user, user, form.cleaned_data["new_password1"])
    update_session_auth_hash(request, user)
    messages.success(request, gettext("Your password is changed. Your other sessions and your API tokens have ended."))
    return redirect("account")


def _link_used(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/link_used.html", status=404)
