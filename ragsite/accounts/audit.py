"""The audit log. It holds who did what to which thing, and never a question, an answer or a document's text."""

import datetime
import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from ragsite.accounts.access import readable_audit_events
from ragsite.accounts.identity import Reader, user_of
from ragsite.accounts.models import AuditEvent
from ragsite.request_context import current_request
from ragsite.text import clean_line

Action = AuditEvent.Action
COLUMNS = ["id", "at", "actor", "action", "subject", "details", "address", "request_id"]


def record(actor: Reader, action: str, subject: object = "", /, **details: Any) -> None:
    """Add an event. Call it in the change's transaction, so that neither is stored without the other."""
    user, request = user_of(actor), current_request.get()
    AuditEvent.objects.create(
        actor=user.username if user else "",
        action=action,
        subject=clean_line(str(subject)),
        details=details,
        address=request.address if request else None,
        request_id=request.id if request else "",
    )


def differences(name: str, before: Iterable[object], after: Iterable[object]) -> dict[str, list[str]]:
    """Return the details `<name>_added` and `<name>_removed`, omitting empty ones."""
    old, new = set(map(str, before)), set(map(str, after))
    changes = {f"{name}_added": new - old, f"{name}_removed": old - new}
    return {key: sorted(names) for key, names in changes.items() if names}


def search_events(
    reader: Reader,
    words: str = "",
    actor: str = "",
    action: str | None = None,
    since: datetime.date | None = None,
    until: datetime.date | None = None,
) -> QuerySet[AuditEvent]:
    """Return the matching events, newest first."""
    events = readable_audit_events(reader).alias(text=Cast("details", TextField())).order_by("-pk")
    for word in clean_line(words).split():
        in_text = Q(subject__icontains=word) | Q(text__icontains=word) | Q(actor__icontains=word)
        events = events.filter(in_text | Q(address__startswith=word) | Q(request_id=word))
    wanted = {"actor": clean_line(actor), "action": action, "at__date__gte": since, "at__date__lte": until}
    return events.filter(**{name: value for name, value in wanted.items() if value})


def as_rows(events: list[AuditEvent]) -> Iterator[list[object]]:
    for event in events:
        details = json.dumps(event.details, ensure_ascii=False)
        when = event.at.isoformat()
        yield [event.pk, when, event.actor, event.action, event.subject, details, event.address, event.request_id]
