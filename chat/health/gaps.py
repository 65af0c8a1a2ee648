"""Knowledge gaps by collection. A job clusters the unanswered questions, so that no page has to embed them."""

import datetime
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from chat import access
from chat.models import Answer, AnswerSource, GapQuestion
from chat.reviewing.gaps import MAX_QUESTIONS, MIN_ASKERS, clusters_of, shared_topic
from knowledge.models import Collection, Document
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.text import shorten

PERIOD = datetime.timedelta(days=30)
MAX_SHOWN_QUESTIONS = 5
_QUERY, _ASKER = "answer__turn__query", "answer__turn__conversation__owner"


@dataclass(frozen=True)
class Gap:
    id: int
    topic: str  # Empty if no two people used the same word.
    asked: int
    people: int
    nearest: Document
    questions: list[str]  # Only for a reviewer.


def cluster_unanswered() -> None:
    """File each new refusal under its nearest document, and cluster anew the collections that got one."""
    since = timezone.now() - PERIOD
    GapQuestion.objects.filter(answer__created_at__lt=since).delete()
    best = AnswerSource.objects.filter(answer=OuterRef("pk")).order_by("rank")
    refusals = access.counted_answers(OPERATOR).filter(outcome=Answer.Outcome.NOT_FOUND, created_at__gte=since)
    new = refusals.filter(~Exists(GapQuestion.objects.filter(answer=OuterRef("pk"))))
    rows = new.values_list("pk", Subquery(best.values("chunk__extraction__version__document")[:1]))
    filed = (GapQuestion(answer_id=answer, document_id=document) for answer, document in rows if document)
    GapQuestion.objects.bulk_create(filed, batch_size=1000, ignore_conflicts=True)
    for collection in set(GapQuestion.objects.filter(gap=None).values_list("document__collection", flat=True)):
        _cluster(GapQuestion.objects.filter(document__collection=collection, is_dismissed=False))


def open_gaps(reader: Reader, collections: QuerySet[Collection]) -> QuerySet[Any, Any]:
    """Return each gap's id and counts, most widely asked first. What only one person asked stays theirs."""
    questions = access.gap_questions(reader).filter(document__collection__in=collections)
    counted = questions.values("gap").annotate(asked=Count("pk"), people=Count(_ASKER, distinct=True))
    return counted.filter(people__gte=MIN_ASKERS).order_by("-people", "-asked", "gap")


def described(reader: Reader, gaps: list[dict[str, Any]]) -> list[Gap]:
    """Add the topic and the nearest document to rows of `open_gaps`."""
    asked, nearest = defaultdict(list), defaultdict[int | None, Counter[Any]](Counter)
    questions = access.gap_questions(reader).filter(gap__in=[each["gap"] for each in gaps]).order_by("-pk")
    for gap, query, asker, document in questions.values_list("gap", _QUERY, _ASKER, "document"):
        asked[gap].append((shorten(query, 300), asker))
        nearest[gap][document] += 1
    commonest = {gap: counts.most_common(1)[0][0] for gap, counts in nearest.items()}
    documents = Document.objects.select_related("collection").in_bulk(commonest.values())
    shown = MAX_SHOWN_QUESTIONS if access.reads_unanswered_questions(reader) else 0
    return [
        Gap(
            id=row["gap"],
            topic=shared_topic(asked[row["gap"]]),
            asked=row["asked"],
            people=row["people"],
            nearest=documents[commonest[row["gap"]]],
            questions=list(dict.fromkeys(question for question, _ in asked[row["gap"]]))[:shown],
        )
        for row in gaps
        if commonest.get(row["gap"]) in documents
    ]


def _cluster(questions: QuerySet[GapQuestion]) -> None:
    rows = list(questions.order_by("-answer__created_at").values_list("pk", _QUERY))
    latest = [(shorten(query, 300), pk) for pk, query in reversed(rows[:MAX_QUESTIONS])]
    clusters = clusters_of(latest) + [[pk] for pk, _ in rows[MAX_QUESTIONS:]]
    placed = [GapQuestion(pk=pk, gap=min(members)) for members in clusters for pk in members]
    GapQuestion.objects.bulk_update(placed, ["gap"], batch_size=500)
