"""Says how far deleted conversations have changed the statistics, which count only what is still stored."""

import datetime

from django.conf import settings
from django.db.models import IntegerField, Sum
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from ragsite.accounts.models import AuditEvent


def deletions_notice(first_day: datetime.date) -> str:
    """Return what a page that counts answers from this day on should say, or "" if none can be missing."""
    events = AuditEvent.objects.filter(action=AuditEvent.Action.CONVERSATIONS_DELETED)
    since = timezone.make_aware(datetime.datetime.combine(first_day, datetime.time()))
    by_owners = events.filter(at__gte=since).exclude(actor="")
    sentences = []
    if count := by_owners.aggregate(count=Sum(Cast(KT("details__count"), IntegerField())))["count"]:
        deleted = ngettext(
            "{count:,} conversation was deleted by its owner in this period, and is no longer counted.",
            "{count:,} conversations were deleted by their owners in this period, and are no longer counted.",
            count,
        )
        sentences.append(deleted.format(count=count))
    if 0 < settings.RETENTION_DAYS <= (timezone.localdate() - first_day).days:
        expired = gettext("Conversations are deleted after {days:,} days, so earlier days are incomplete.")
        sentences.append(expired.format(days=settings.RETENTION_DAYS))
    return " ".join(sentences)
