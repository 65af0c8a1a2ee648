"""Ends the tokens, sessions and links that earlier releases let outlive a deactivation or a new password."""

from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q


def end_outlived_credentials(apps: Any, schema_editor: Any) -> None:
    User, ApiToken, AuditEvent = (apps.get_model("accounts", name) for name in ("User", "ApiToken", "AuditEvent"))
    deactivations = Q(action="person_changed", details__is_active=False)
    endings = AuditEvent.objects.filter(deactivations | Q(action="password_set"))

    ended_since = endings.filter(subject=OuterRef("user__username"), at__gt=OuterRef("created_at"))
    for token in ApiToken.objects.filter(Q(user__is_active=False) | Exists(ended_since)).select_related("user"):
        details = {"token": token.name or f"Token {token.pk}", "reason": "older than a deactivation or a password"}
        AuditEvent.objects.create(action="token_revoked", subject=token.user.username, details=details)
        token.delete()

    theirs = AuditEvent.objects.filter(subject=OuterRef("username"))
    User.objects.filter(Q(is_active=False) | Exists(theirs.filter(deactivations))).update(
        session_generation=1, link_generation=1
    )
    # Of several links that are still unused, the newest cannot be told from the others.
    links = AuditEvent.objects.filter(action="password_link_made").exclude(actor="")
    for user in User.objects.filter(username__in=links.values("subject")):
        if links.filter(subject=user.username, at__gt=user.last_login or user.date_joined).count() > 1:
            User.objects.filter(pk=user.pk).update(link_generation=1)


def mark_the_uninvited(apps: Any, schema_editor: Any) -> None:
    """Accounts that a first sign-in made were admitted without any rule, unless groups were named."""
    User, AuditEvent = (apps.get_model("accounts", name) for name in ("User", "AuditEvent"))
    for user in User.objects.exclude(sso_subject=""):
        first = AuditEvent.objects.filter(action="person_changed", subject=user.username).order_by("pk").first()
        was_made_by_hand = first is not None and first.details.get("by") != "single sign-on"
        was_made_admin_by_hand = user.role == "admin" and not settings.OIDC_ADMIN_GROUPS
        if not (was_made_by_hand or was_made_admin_by_hand):
            User.objects.filter(pk=user.pk).update(is_invited=False)
    if not (settings.OIDC_ALLOWED_GROUPS or settings.OIDC_ALLOW_ANYONE):
        User.objects.filter(is_invited=False).update(must_sign_in=True, session_generation=F("session_generation") + 1)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0006_lasting_revocation")]

    operations = [
        migrations.RunPython(end_outlived_credentials, migrations.RunPython.noop),
        migrations.RunPython(mark_the_uninvited, migrations.RunPython.noop),
    ]
