"""The verdicts that count, for statistics and calibration."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from chat import access
from chat.models import Answer, Verdict
from ragsite.accounts.identity import Reader

_WAS_REFUSED = Q(review__answer__outcome=Answer.Outcome.NOT_FOUND)
IS_RIGHT = Q(result=Verdict.Result.RIGHT) | (Q(result=Verdict.Result.UNANSWERABLE) & _WAS_REFUSED)
IS_UNANSWERABLE = Q(result=Verdict.Result.UNANSWERABLE) | (Q(result=Verdict.Result.RIGHT) & _WAS_REFUSED)


def counted_verdicts(reader: Reader) -> QuerySet[Verdict]:
    """Return the latest verdict on each of everyone's answers. Use it to count them, never to show them."""
    later = Verdict.objects.filter(review=OuterRef("review"), pk__gt=OuterRef("pk"))
    return Verdict.objects.filter(~Exists(later), review__answer__in=access.counted_answers(reader))
