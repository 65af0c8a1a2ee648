"""One-time links with which a person sets their password: as an invitation, or because they forgot it."""

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import send_mail
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from ragsite.accounts import access, audit, limits
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import User
from ragsite.errors import Refusal
from ragsite.jobs import enqueue
from ragsite.text import clean_line
from ragsite.translation import gettext

MAIL_TASK = "accounts.mail_password_link"


def may_have_password(user: User) -> bool:
    """Not with single sign-on, where a password would outlast the person's account at the provider."""
    return user.is_active and not (settings.OIDC_ONLY or (settings.OIDC_URL and user.sso_subject))


def password_path(actor: Reader, user: User) -> str:
    """It works until the password changes or the person signs in, for `PASSWORD_RESET_TIMEOUT` at most."""
    access.require_admin(actor)
    if not may_have_password(user):
        raise Refusal(
            gettext("{user} is deactivated or uses single sign-on, so a password would not work.").format(user=user)
        )
    audit.record(actor, audit.Action.PASSWORD_LINK_MADE, user)
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[uid, default_token_generator.make_token(user)])


def queue_mail(user: User) -> bool:
    if can_be_mailed := bool(settings.EMAIL_HOST and user.email and may_have_password(user)):
        enqueue(MAIL_TASK, user_id=user.pk)
    return can_be_mailed


def request_link(name_or_address: str) -> None:
    """Mailed by a job, so that neither the reply nor its delay tells who has an account."""
    typed = clean_line(name_or_address)
    limits.count_link_request(typed)
    for user in User.objects.filter(Q(username=typed) | Q(email__iexact=typed)):
        queue_mail(user)


def mail_link(user_id: int) -> None:
    user = User.objects.get(pk=user_id)
    if may_have_password(user):
        context = {"person": user, "link": settings.PUBLIC_URL + password_path(OPERATOR, user)}
        send_mail(
            gettext("Set your Ragsite password"),
            render_to_string("accounts/link_mail.txt", context),
            None,
            [user.email],
        )
