import datetime
from collections.abc import Iterable
from uuid import UUID

from django.utils import timezone

from chat import access
from chat.models import Citation, Conversation, Notice
from chat.queries.staleness import DOCUMENT, with_staleness
from knowledge.models import Document
from ragsite.accounts.identity import Reader

CATCH_UP = datetime.timedelta(days=30)  # For a server that was off on the day that a document was superseded.


def notify_askers(document_ids: Iterable[UUID]) -> None:
    """Create a notice for each answer whose citation of these documents is stale. Idempotent."""
    citations = Citation.objects.filter(
        is_closest=False,
        answer__turn__conversation__channel=Conversation.Channel.WEB,
        **{f"{DOCUMENT}__in": document_ids},
    )
    stale = with_staleness(citations).exclude(staleness="").values_list("answer", "staleness").distinct()
    notices = (Notice(answer_id=answer, kind=kind) for answer, kind in stale)
    Notice.objects.bulk_create(notices, batch_size=1000, ignore_conflicts=True)


def notify_of_superseded() -> None:
    today = timezone.localdate()
    superseded = Document.objects.filter(superseded_from__range=(today - CATCH_UP, today))
    notify_askers(superseded.values_list("pk", flat=True))


def mark_seen(reader: Reader, conversation: Conversation | None = None) -> None:
    unseen = access.unseen_notices(reader)
    (unseen.filter(answer__turn__conversation=conversation) if conversation else unseen).update(is_seen=True)
