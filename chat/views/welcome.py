"""What a new conversation offers before its first question."""

from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from chat.actions.suggestions import queue_check
from chat.suggesting.choosing import MAX_SUGGESTIONS, suggestions_for
from knowledge.access import searchable_documents
from ragsite.accounts.models import User

MAX_RECENT = 4
CHECK_DELAY_S = 10  # So that a question which is asked at once has the processor to itself.
QUEUED_ON = "suggestions_queued_on"


def welcome(request: HttpRequest, user: User) -> dict[str, Any]:
    """Return the page's context, and queue a check: on each visit while suggestions are few, and else once a day."""
    documents = searchable_documents(user)
    if not (count := documents.count()):
        return {}
    suggestions, today = suggestions_for(user), timezone.localdate().isoformat()
    are_few = len(suggestions) < MAX_SUGGESTIONS
    if are_few or request.session.get(QUEUED_ON) != today:
        queue_check(user, CHECK_DELAY_S)
        if not are_few:
            request.session[QUEUED_ON] = today
    recent = documents.filter(live_extraction__chunk_count__gt=0).order_by("-updated_at").only("title")[:MAX_RECENT]
    return {"document_count": count, "suggestions": suggestions, "recent": recent if are_few else []}
