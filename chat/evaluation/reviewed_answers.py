"""Reviewed answers as labelled questions. Admins may not read them, so only numbers leave this module."""

import datetime
from uuid import UUID

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q

from chat.answering.request import AnswerRequest
from chat.evaluation.fitting import Example
from chat.evaluation.labelling import example_for
from chat.models import Answer, Evidence, Review, Turn, Verdict
from chat.models.answers import ABOUT_THE_PAST
from chat.queries.counted_verdicts import IS_UNANSWERABLE, counted_verdicts
from chat.queries.staleness import with_outdated
from chat.text.cases import Case
from chat.text.questions import question_key
from knowledge.retrieval.scope import Scope, extractions_in
from knowledge.retrieval.search import MAX_QUESTION_LENGTH
from ragsite.accounts.identity import Reader
from ragsite.errors import NotFound

GROUP = "Reviewed answers"
MAX_VERDICTS = 500  # The latest. Each takes a few seconds.


def labelled_verdicts(reader: Reader) -> dict[int, bool]:
    """Return the verdicts that say where a fact's answer is, or that there is none, with whether there is one.

    A question counts once, or its repeats would be scored by a fit that had seen it.
    """
    has_evidence = Exists(Evidence.objects.filter(verdicts=OuterRef("pk")))
    verdicts = counted_verdicts(reader).filter(
        IS_UNANSWERABLE | Q(has_evidence),
        review__answer__kind=Answer.Kind.FACT,
        review__answer__turn__conversation__owner__is_active=True,
    )
    current = with_outdated(verdicts.exclude(review__in=Review.objects.filter(ABOUT_THE_PAST))).filter(
        is_outdated=False
    )
    rows = current.values_list("pk", "review__answer__turn__query", ExpressionWrapper(IS_UNANSWERABLE, BooleanField()))
    latest: dict[str, tuple[int, bool]] = {}
    for pk, question, is_unanswerable in rows.order_by("-pk").iterator(MAX_VERDICTS):
        latest.setdefault(question_key(question), (pk, not is_unanswerable))
        if len(latest) == MAX_VERDICTS:
            break
    return dict(sorted(latest.values()))


def example_from_verdict(verdict_id: int) -> Example | None:
    """Ask the question again with its asker's rights and filters, since a verdict holds only for those documents.

    Return None if the verdict is gone, or if the asker could not find its evidence today.
    """
    verdicts = Verdict.objects.filter(pk=verdict_id)
    if (verdict := verdicts.select_related("review__answer__turn__conversation__owner").first()) is None:
        return None
    turn, is_answerable = verdict.review.answer.turn, not verdicts.filter(IS_UNANSWERABLE).exists()
    if (asker := turn.conversation.owner) is None:
        return None
    scope, evidence = _scope_of(turn), verdict.evidence.all() if is_answerable else Evidence.objects.none()
    try:
        searchable = extractions_in(scope, asker)
    except NotFound:  # A collection that they chose.
        return None
    findable = evidence.filter(chunk__extraction__version__document__live_extraction__in=searchable)
    if findable.count() < evidence.count():
        return None
    case = Case(
        turn.query[:MAX_QUESTION_LENGTH], is_answerable=is_answerable, evidence=[each.quote for each in evidence]
    )
    return example_for(AnswerRequest(asker, case.question, scope=scope), case, GROUP, labelled_at=verdict.created_at)


def _scope_of(turn: Turn) -> Scope:
    """Return the turn's filters, without its attachments."""
    stored = turn.scope
    first, last = (
        datetime.date.fromisoformat(stored[name]) if stored.get(name) else None
        for name in ("effective_from", "effective_to")
    )
    documents = [UUID(each) for each in stored.get("documents", ())]
    return Scope(stored.get("collections", ()), documents, stored.get("tags", ()), first, last)
