"""Queues the checks of suggested questions, and stores their results."""

import datetime
from collections.abc import Collection

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from chat import access
from chat.models import Suggestion, SuggestionDependency
from knowledge.access import searchable_documents
from knowledge.models import Extraction
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from ragsite.jobs import enqueue

SUGGEST_TASK = "chat.check_suggestion"
DAY = datetime.timedelta(days=1)


def has_checks_left() -> bool:
    """Return whether the site has made fewer checks than it may in a day."""
    limit = settings.SUGGESTION_CHECKS
    return bool(limit) and Suggestion.objects.filter(checked_at__gt=Now() - DAY).count() < limit


def queue_check(user: User, delay_s: float = 0) -> None:
    """Queue a check with this user's rights, unless one is waiting already, for anyone."""
    if has_checks_left():
        enqueue(SUGGEST_TASK, delay_s=delay_s, user_id=user.pk)


@transaction.atomic
def save_suggestion(suggestion: Suggestion, extraction_ids: Collection[int]) -> None:
    """Store it with its dependencies, unless one of them has been purged meanwhile."""
    wanted = {suggestion.extraction_id, *extraction_ids}
    extractions = Extraction.objects.filter(pk__in=wanted, version__document__purged_at=None)
    if extractions.count() < len(wanted):
        return
    earlier = set[int]()
    if suggestion.kind == Suggestion.Kind.CHANGES:
        earlier = set(extractions.exclude(live_for__in=searchable_documents(OPERATOR)).values_list("pk", flat=True))
        earlier.discard(suggestion.extraction_id)
    suggestion.save()
    SuggestionDependency.objects.bulk_create(
        SuggestionDependency(suggestion=suggestion, extraction_id=pk, is_earlier_version=pk in earlier) for pk in wanted
    )


def delete_lapsed_suggestions() -> None:
    """Delete those that nobody can be shown, once they no longer count towards the day's limit."""
    is_current = Q(pk__in=access.suggestions_within(OPERATOR).values("pk"))
    Suggestion.objects.filter(~is_current, checked_at__lt=Now() - DAY).delete()
