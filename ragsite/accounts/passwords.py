"""One-time links for setting a password, for invitations and resets."""

from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import F, Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext

from ragsite.accounts import access, audit, limits, mail
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import User
from ragsite.errors import UserError
from ragsite.jobs import enqueue
from ragsite.text import clean_line

MAIL_TASK = "accounts.mail_password_link"
MAIL_KIND = "password link"


class _LinkSigner(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        generation = f" {user.link_generation}" if user.link_generation else ""  # Earlier releases signed none.
        return super()._make_hash_value(user, timestamp) + generation


link_signer = _LinkSigner()


def may_have_password(user: User) -> bool:
    """Return whether the user is active and without single sign-on: a password would outlast the provider's account."""
    if not user.is_active or settings.OIDC_ONLY:
        return False
    return not (settings.OIDC_URL and (user.sso_subject or (not user.has_usable_password() and user.is_provisioned)))


@transaction.atomic
def issue_password_link(actor: Reader, user: User) -> str:
    """Return a new link's path, and invalidate earlier links.

    It works until the password changes or the person signs in, for `PASSWORD_RESET_TIMEOUT` at most.
    """
    access.require_admin(actor)
    if not may_have_password(user):
        message = gettext("{user} is deactivated or uses single sign-on, so a password would not work.")
        raise UserError(message.format(user=user))
    _invalidate_links(user)
    mail.forget_failure(user, MAIL_KIND)
    return _signed_path(actor, user)


def _invalidate_links(user: User) -> None:
    User.objects.filter(pk=user.pk).update(link_generation=F("link_generation") + 1)
    user.refresh_from_db(fields=["link_generation"])


def _signed_path(actor: Reader, user: User) -> str:
    audit.record(actor, audit.Action.PASSWORD_LINK_MADE, user)
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[uid, link_signer.make_token(user)])


def queue_mail(user: User) -> bool:
    if can_be_mailed := bool(settings.EMAIL_HOST and user.email and may_have_password(user)):
        enqueue(MAIL_TASK, user_id=user.pk)
    return can_be_mailed


def request_link(name_or_address: str) -> None:
    """Queue a reset mail for each matching user. A job sends it, so that timing does not reveal who has an account."""
    typed = clean_line(name_or_address)
    limits.count_link_request(typed)
    for user in User.objects.filter(Q(username__iexact=typed) | Q(email__iexact=typed)):
        with transaction.atomic():
            if queue_mail(user):  # Otherwise a stranger could end an invitation, and no link would replace it.
                _invalidate_links(user)


def mail_link(user_id: int) -> None:
    """Mail the user a link. Earlier links stay valid, so that the one shown to the admin still works."""
    user = User.objects.get(pk=user_id)
    if may_have_password(user):
        context = {"person": user, "link": settings.PUBLIC_URL + _signed_path(OPERATOR, user)}
        body = render_to_string("accounts/link_mail.txt", context)
        mail.send_to(user, MAIL_KIND, EmailMessage(gettext("Set your Ragsite password"), body, to=[user.email]))
