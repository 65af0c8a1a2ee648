"""The weekly mail to each owner. It holds counts and links, so nothing of a document or a question leaves the site."""

import datetime
import logging
from dataclasses import asdict
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import ngettext

from chat.health.findings import health_counts
from chat.models import HealthMail
from knowledge.access import owned_collections, owners_of
from knowledge.models import Collection
from ragsite.accounts.models import User
from ragsite.jobs import enqueue

logger = logging.getLogger(__name__)

MAIL_TASK = "chat.mail_health"
WEEK_STARTS = datetime.timedelta(hours=7)  # After Monday's midnight, in the site's time zone.


def wants_mail(user: User) -> bool:
    return not HealthMail.objects.filter(user=user, is_wanted=False).exists()


def queue_weekly_mails() -> None:
    """Queue a job for each owner who is due a mail. It runs hourly, so a mail that failed is tried again."""
    if not settings.EMAIL_HOST:
        return
    owners = {user.pk for listed in owners_of(Collection.objects.filter(owner=None)).values() for user in listed}
    settled = HealthMail.objects.filter(Q(is_wanted=False) | Q(week__gte=_this_week()))
    for user_id in sorted(owners - set(settled.values_list("user", flat=True))):
        enqueue(MAIL_TASK, user_id=user_id)


@transaction.atomic
def send_weekly_mail(user_id: int) -> None:
    """Mail the owner this week's counts, unless they are all zero or that has been done."""
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if not (settings.EMAIL_HOST and user and user.verified_email):
        return
    HealthMail.objects.get_or_create(user=user)
    # The update locks the row against a second job, and is rolled back if sending fails.
    due = HealthMail.objects.filter(user=user, is_wanted=True).exclude(week__gte=_this_week())
    if not due.update(week=_this_week()) or not (counts := health_counts(user, owned_collections(user))).total:
        return
    context = {"person": user, "page": settings.PUBLIC_URL + reverse("admin:health"), **asdict(counts)}
    subject = ngettext(
        "Content health: {count:,} thing to look at", "Content health: {count:,} things to look at", counts.total
    )
    message = EmailMessage(
        subject.format(count=counts.total),
        render_to_string("admin/health/mail.txt", context),
        to=[user.verified_email],
        headers={"Auto-Submitted": "auto-generated"},
    )
    try:
        message.send()
    except SMTPRecipientsRefused as error:
        if any(code < 500 for code, _ in error.recipients.values()):  # The server asks for another try.
            raise
        logger.warning("The mail server refused the address of user %s.", user.pk)


def _this_week() -> datetime.date:
    day = (timezone.localtime() - WEEK_STARTS).date()
    return day - datetime.timedelta(day.weekday())
