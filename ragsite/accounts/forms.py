import secrets
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms
from django.core import signing
from django.utils.translation import gettext, gettext_lazy

from ragsite.accounts import audit, limits
from ragsite.accounts.actions import MAX_TOKEN_NAME_LENGTH, NONCE_LIFETIME_S
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.matching import account_signing_in_as
from ragsite.accounts.models import User
from ragsite.accounts.passwords import may_have_password
from ragsite.errors import TooMany

MAX_ADDRESS_LENGTH = 254


class SignInForm(auth_forms.AuthenticationForm):
    error: TooMany | None = None
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": gettext_lazy("The name, the address or the password is wrong."),
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        name: Any = self.fields["username"]
        name.label = gettext("Username or e-mail address")
        name.max_length = name.widget.attrs["maxlength"] = MAX_ADDRESS_LENGTH

    def clean(self) -> dict[str, Any]:
        if settings.OIDC_ONLY:
            raise forms.ValidationError(gettext("Passwords are turned off here; use single sign-on."))
        if self.errors:
            return self.cleaned_data
        typed = self.cleaned_data["username"]
        if known := account_signing_in_as(typed):
            self.cleaned_data["username"] = known.username
        try:
            with limits.password_attempt(known or typed):
                return super().clean()
        except TooMany as error:
            self.error = error
            raise forms.ValidationError(str(error)) from None
        except forms.ValidationError:
            # An unknown name may be a password, typed into the wrong field.
            audit.record(OPERATOR, audit.Action.SIGN_IN_REFUSED, known or "", reason="Wrong name or password.")
            raise

    def confirm_login_allowed(self, user: Any) -> None:
        if not may_have_password(user):
            raise forms.ValidationError(gettext("This account uses single sign-on."))


class FirstAdminForm(auth_forms.BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


class ChangePasswordForm(auth_forms.PasswordChangeForm):
    user: User

    def clean_old_password(self) -> str:
        with limits.password_attempt(self.user):
            return super().clean_old_password()


class ForgotForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Username or e-mail address"), max_length=MAX_ADDRESS_LENGTH)


def _new_nonce() -> str:
    return signing.TimestampSigner(salt=__name__).sign(secrets.token_urlsafe(32))


class TokenForm(forms.Form):
    nonce = forms.CharField(widget=forms.HiddenInput, initial=_new_nonce, required=False)
    name = forms.CharField(label=gettext_lazy("Token name"), max_length=MAX_TOKEN_NAME_LENGTH)
    days = forms.TypedChoiceField(
        label=gettext_lazy("Expires"),
        choices=[
            (7, gettext_lazy("In 7 days")),
            (30, gettext_lazy("In 30 days")),
            (90, gettext_lazy("In 90 days")),
            (365, gettext_lazy("In a year")),
            ("", gettext_lazy("When left unused")),
        ],
        initial=90,
        coerce=int,
        empty_value=None,
        required=False,
    )

    def clean_nonce(self) -> str:
        nonce = self.cleaned_data["nonce"] or _new_nonce()
        try:
            return signing.TimestampSigner(salt=__name__).unsign(nonce, max_age=NONCE_LIFETIME_S)
        except signing.BadSignature:
            self.data = {name: self.data.get(name) for name in self.fields} | {"nonce": _new_nonce()}
            self.add_error(None, gettext("The page was out of date, so no token was made; try again."))
            return ""
