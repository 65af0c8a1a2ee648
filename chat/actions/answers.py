"""Stores an answer's progress. Each change commits with a numbered event, and notifies the answer's streams.

Words are sent before they are stored (`words.py`). Every change first stores those that came before it.
"""

import datetime
import json
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext

from chat import access
from chat.actions import words
from chat.actions.citations import save_citations, save_closest
from chat.actions.queue import queue_for_review
from chat.models import Answer, AnswerDependency, AnswerEvent, AnswerSource, Conversation, Grid, Turn
from chat.models.answers import CALCULATING, QUOTING
from chat.text.drafts import Draft
from knowledge.models import Extraction
from knowledge.models.documents import ATTACHMENT
from knowledge.retrieval.passages import Passage
from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.errors import Conflict
from ragsite.runtime.database import release_connection

NOTIFY_CHANNEL = "ragsite_answers"
ABANDONED_AFTER = datetime.timedelta(seconds=20)

MAX_UNSTORED = 1000  # A writer sends fewer words than this beyond what is stored.
STOP_CHECK_S = 0.5

Kind = AnswerEvent.Kind
_STORE_WORDS = """
    WITH word AS (SELECT * FROM jsonb_to_recordset(%s::jsonb) AS word (answer uuid, number integer, text text)),
    event AS (
        INSERT INTO chat_answerevent (answer_id, number, kind, data)
        SELECT answer, number, 'append', jsonb_build_object('text', text) FROM word
    )
    UPDATE chat_answer SET text = chat_answer.text || added.text, event_count = added.number
    FROM (SELECT answer, max(number) AS number, string_agg(text, '' ORDER BY number) AS text FROM word GROUP BY answer)
    AS added WHERE id = added.answer
"""


class AnswerEnded(Exception):
    """Raised to the writer of an answer that was stopped, purged or otherwise ended."""


class _RunningAnswers:
    """The ids of all running answers, read at most once in `STOP_CHECK_S` for all of this process's writers."""

    def __init__(self) -> None:
        self._ids, self._read_at, self._reading = set[UUID](), -float("inf"), threading.Lock()

    def __contains__(self, answer_id: UUID) -> bool:
        if time.monotonic() - self._read_at > STOP_CHECK_S and self._reading.acquire(blocking=False):
            try:
                self._ids = set(_running_answers().values_list("pk", flat=True))
                self._read_at = time.monotonic()
            finally:
                self._reading.release()
        return answer_id in self._ids


_lately_running = _RunningAnswers()


def record_step(answer_id: UUID, step: str, is_search: bool = False) -> int:
    """Store the step, and return the last event's number."""
    with _running(answer_id) as answer:
        answer.step = step
        answer.searches += [step] if is_search else []
        _add_event(answer, Kind.STEP, step=step)
        return answer.event_count


def check_still_running(answer_id: UUID) -> None:
    """Raise `AnswerEnded` if the answer ended more than `STOP_CHECK_S` ago."""
    is_running = answer_id in _lately_running or _running_answers().filter(pk=answer_id).exists()
    release_connection()
    if not is_running:
        raise AnswerEnded


def record_dependencies(answer_id: UUID, extraction_ids: Collection[int]) -> None:
    """Tie the answer to these extractions. Call it before storing any step or text that may repeat them."""
    if extraction_ids:
        with _running(answer_id) as answer:
            _add_dependencies(answer, extraction_ids)
            _mark_used(answer, Q(extraction__in=extraction_ids))


def record_history(answer_id: UUID, extraction_ids: Collection[int]) -> None:
    """Tie the answer to what the answers in its history depend on."""
    if extraction_ids:
        with _running(answer_id) as answer:
            _add_dependencies(answer, extraction_ids)
            # In the chat, those answers are earlier turns, and record their own use. A program's may be from anywhere.
            if answer.turn.conversation.channel != Conversation.Channel.WEB:
                _mark_used(answer, Q(extraction__in=extraction_ids))


def record_method(answer_id: UUID, query: str, settings: dict[str, Any], runners_up: Sequence[Passage]) -> None:
    """Store what was searched for, with which models and options, and what ranked too low to be used."""
    with _running(answer_id) as answer:
        answer.settings = settings
        answer.runners_up = [[each.chunk_id, each.start, each.end] for each in runners_up]
        Turn.objects.filter(pk=answer.turn_id).update(query=query)


def record_grid(answer_id: UUID, grid_id: UUID) -> None:
    """Tie a grid to the answer that runs as it, and to that answer's conversation."""
    with _running(answer_id) as answer:
        answer.grid_id = grid_id
        Grid.objects.filter(pk=grid_id).update(conversation=answer.turn.conversation_id)


def append_sources(answer_id: UUID, passages: Sequence[Passage]) -> int:
    """Store these passages after the earlier sources, announce and audit them, and return the last event's number."""
    with _running(answer_id) as answer:
        _add_dependencies(answer, (each.extraction_id for each in passages))
        AnswerSource.objects.bulk_create(
            AnswerSource(
                answer=answer,
                rank=rank,
                chunk_id=each.chunk_id,
                start=each.start,
                end=each.end,
                scores=asdict(each.scores),
            )
            for rank, each in enumerate(passages, answer.sources.count())
        )
        sources = [
            {"document_id": str(passage.document_id), "title": passage.title, "page": passage.page}
            for passage in passages
        ]
        _add_event(answer, Kind.SOURCES, sources=sources)
        conversation = answer.turn.conversation
        if conversation.channel != Conversation.Channel.EVALUATION:  # Its user did not ask it, and never sees it.
            used = dict.fromkeys(
                (each.document_id, ATTACHMENT if each.is_attachment else each.path, each.version) for each in passages
            )
            documents = [dict(zip(("id", "path", "version"), each, strict=True)) for each in used]
            audit.record(conversation.owner or OPERATOR, audit.Action.ANSWERED, answer_id, documents=documents)
        return answer.event_count


def record_draft(answer_id: UUID, draft: Draft, passages: Sequence[Passage], writer: str) -> int:
    """Make the stored answer this draft, and return the last event's number."""
    with _running(answer_id) as answer:
        save_citations(answer, draft, passages)
        if writer not in (QUOTING, CALCULATING):  # A model may repeat whatever it was given.
            _mark_used(answer, Q())
        elif draft.citations:
            _mark_used(answer, Q(extraction__in={passages[cite.source].extraction_id for cite in draft.citations}))
        answer.writer = writer
        if not draft.text.startswith(answer.text):
            _add_event(answer, Kind.REPLACE, text=draft.text)
        elif draft.text != answer.text:
            _add_event(answer, Kind.APPEND, text=draft.text.removeprefix(answer.text))
        if (checks := [asdict(check) for check in draft.checks]) != answer.checks:
            _add_event(answer, Kind.VERDICT, checks=checks)
        answer.text, answer.notice, answer.checks, answer.withheld = draft.text, draft.notice, checks, draft.withheld
        answer.stance, answer.confidence, answer.is_unsure = draft.stance, draft.confidence, draft.is_unsure
        answer.is_provisional, answer.is_cut_off = draft.is_provisional, draft.is_cut_off
        answer.kind, answer.chart = draft.kind, draft.chart
        return answer.event_count


def store_words(answer_ids: Collection[UUID]) -> None:
    """Store the words that these answers have sent, in one transaction. One that is locked waits for the next."""
    if answer_ids := [each for each in answer_ids if words.last_number(each)]:
        with transaction.atomic():
            running = _running_answers().filter(pk__in=answer_ids).select_for_update(skip_locked=True)
            _store_words(running.values_list("pk", "event_count"))


def record_closest(answer_id: UUID, source: int, span: tuple[int, int], quote: str) -> None:
    """Store the nearest quote, which a refusal offers in place of an answer."""
    with _running(answer_id) as answer:
        save_closest(answer, source, span, quote)
        _mark_used(answer, Q(extraction__in=answer.sources.filter(rank=source).values("chunk__extraction")))


def end_answer(answer_id: UUID, status: str, **fields: Any) -> None:
    """End the answer with this status, unless it has ended already."""
    with suppress(AnswerEnded), _running(answer_id) as answer:
        if status != Answer.Status.DONE and answer.text:
            # Words may have been sent that will never be stored. This takes them back, under a number beyond theirs.
            answer.event_count += MAX_UNSTORED
            _add_event(answer, Kind.REPLACE, text=answer.text)
        for name, value in {**fields, "status": status, "step": "", "finished_at": timezone.now()}.items():
            setattr(answer, name, value)
        _add_event(answer, Kind.END, status=status, outcome=answer.outcome)
        queue_for_review(answer)


def end_answers(answers: QuerySet[Answer], status: str) -> None:
    for answer_id in answers.filter(status=Answer.Status.RUNNING).values_list("pk", flat=True):
        end_answer(answer_id, status)


def stop_hidden_answers(reader: Reader) -> None:
    """Stop the reader's running answers that are now hidden from them, since they have no Stop button."""
    running = set(access.own_answers(reader).filter(status=Answer.Status.RUNNING).values_list("pk", flat=True))
    if running:
        visible = access.visible_answers(reader).filter(pk__in=running).values_list("pk", flat=True)
        for answer_id in running - set(visible):
            end_answer(answer_id, Answer.Status.STOPPED)


def keep_alive(answer_ids: Collection[UUID]) -> None:
    _running_answers().filter(pk__in=answer_ids).update(heartbeat_at=Now())


def interrupt_abandoned_answers() -> None:
    """End the running answers whose process has died."""
    end_answers(Answer.objects.filter(heartbeat_at__lt=Now() - ABANDONED_AFTER), Answer.Status.INTERRUPTED)


def _running_answers() -> QuerySet[Answer]:
    return Answer.objects.filter(status=Answer.Status.RUNNING)


def _store_words(counts: Iterable[tuple[UUID, int]]) -> list[str]:
    """Store and return the words that follow each of these locked answers' last event."""
    rows = [
        {"answer": str(answer_id), "number": number, "text": text}
        for answer_id, count in counts
        for number, text in enumerate(words.after(answer_id, count), count + 1)
    ]
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(_STORE_WORDS, [json.dumps(rows)])
    return [str(row["text"]) for row in rows]


@contextmanager
def _running(answer_id: UUID) -> Iterator[Answer]:
    try:
        with transaction.atomic():
            answer = Answer.objects.select_for_update().filter(pk=answer_id).first()
            if answer is None or not answer.is_running:
                raise AnswerEnded
            sent = _store_words([(answer_id, answer.event_count)])
            answer.text, answer.event_count = answer.text + "".join(sent), answer.event_count + len(sent)
            yield answer
            answer.save()
    finally:
        release_connection()


def _add_dependencies(answer: Answer, extraction_ids: Iterable[int]) -> None:
    wanted = set(extraction_ids)
    if Extraction.objects.filter(pk__in=wanted, version__document__purged_at=None).count() < len(wanted):
        raise Conflict(gettext("A document was purged while the answer was being written; ask again."))
    rows = (AnswerDependency(answer=answer, extraction_id=pk, is_only_retrieved=True) for pk in wanted)
    AnswerDependency.objects.bulk_create(rows, ignore_conflicts=True)


def _mark_used(answer: Answer, which: Q) -> None:
    """Record that the asker may have been shown words of these dependencies, even if a later draft drops them."""
    answer.dependencies.filter(which, is_only_retrieved=True).update(is_only_retrieved=False)


def _add_event(answer: Answer, kind: str, **data: Any) -> None:
    answer.event_count += 1
    AnswerEvent.objects.create(answer=answer, number=answer.event_count, kind=kind, data=data)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [NOTIFY_CHANNEL, str(answer.pk)])
