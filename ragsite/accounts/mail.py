"""Sends mail to a user, and keeps each failure for admins to see, since the job that sends it has no page."""

from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import QuerySet

from ragsite.accounts import access, audit
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import MailFailure, User
from ragsite.errors import first_line
from ragsite.text import clean_line


def send_to(user: User, kind: str, message: EmailMessage) -> None:
    """Send the mail, or record the failure and raise it. Call it outside a transaction, which would undo the record.

    The user's next mail of the same `kind` replaces or clears the record. Admins see the subject, never the body.
    """
    try:
        message.send()
    except (OSError, ValueError) as error:  # The errors of SMTP and TLS are among these.
        facts = {"subject": message.subject, "error": clean_line(first_line(error))}
        MailFailure.objects.update_or_create(user=user, kind=kind, defaults=facts)
        raise
    forget_failure(user, kind)


def forget_failure(user: User, kind: str) -> None:
    MailFailure.objects.filter(user=user, kind=kind).delete()


def mail_failures(reader: Reader) -> QuerySet[MailFailure]:
    """Return the failures of mail to active users, newest first."""
    users = access.managed_users(reader).filter(is_active=True)
    return MailFailure.objects.filter(user__in=users).select_related("user").order_by("-failed_at")


@transaction.atomic
def dismiss_failures(actor: Reader) -> None:
    access.require_admin(actor)
    count, _ = MailFailure.objects.all().delete()
    audit.record(actor, audit.Action.SETTINGS_CHANGED, "failed mail", dismissed=count)
