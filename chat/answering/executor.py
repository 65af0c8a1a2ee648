"""Runs answers on threads of the web process, behind a bounded queue, so that none depends on an open connection."""

import itertools
import logging
import math
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db import Error as DatabaseError
from django.utils.translation import gettext

from chat.actions import words
from chat.actions.answers import AnswerEnded, check_still_running, end_answer, keep_alive, record_step, store_words
from chat.answering.pipeline import produce_answer
from chat.answering.queue import AnswerQueue
from chat.answering.request import AnswerRequest
from chat.models import Answer
from ragsite.errors import QueueFull, first_line
from ragsite.inference.scheduler import on_behalf_of
from ragsite.request_context import RequestContext, current_request
from ragsite.runtime.database import release_connection

logger = logging.getLogger(__name__)

BATCH_S = 1  # How often the words that have been sent are stored.
BATCHES_PER_HEARTBEAT = 4
QUEUE_POLL_S = 0.25
ANNOUNCE_S = 2  # The least time between two notices of a place in the queue.

# Threads are cheap here: they mostly wait, for their turn, for a model or for an endpoint.
_executor = ThreadPoolExecutor(settings.ANSWERS_AT_ONCE + settings.ANSWERS_WAITING, thread_name_prefix="answer")
_queue = AnswerQueue()
_starting = threading.Lock()


def require_room() -> None:
    if len(_queue.ids()) >= settings.ANSWERS_AT_ONCE + settings.ANSWERS_WAITING:
        raise QueueFull


def start_answer(answer_id: UUID, request: AnswerRequest) -> Future[None]:
    with _starting:
        _queue.add(answer_id, request.reader)
        if _storer.ident is None:
            _storer.start()
        return _executor.submit(_run, answer_id, request, current_request.get())


def interrupt_answers() -> None:
    """End this process's answers before it exits. Their writers stop at their next tick."""
    for answer_id in _queue.ids():
        end_answer(answer_id, Answer.Status.INTERRUPTED)


def _run(answer_id: UUID, request: AnswerRequest, context: RequestContext | None) -> None:
    current_request.set(context)
    try:
        with suppress(AnswerEnded), on_behalf_of(request.reader):
            _wait_for_turn(answer_id)
            produce_answer(answer_id, request)
    finally:
        words.forget(answer_id)
        release_connection()
        _queue.remove(answer_id)


def _wait_for_turn(answer_id: UUID) -> None:
    announced, announced_at = 0, -math.inf
    while place := _queue.wait_for_turn(answer_id, QUEUE_POLL_S):
        if place == announced or time.monotonic() - announced_at < ANNOUNCE_S:
            check_still_running(answer_id)
        else:
            record_step(answer_id, gettext("Waiting: number {place} in the queue").format(place=place))
            announced, announced_at = place, time.monotonic()


def _store_progress() -> None:
    for batch in itertools.count(1):
        time.sleep(BATCH_S)
        if answer_ids := _queue.ids():
            try:
                if batch % BATCHES_PER_HEARTBEAT == 0:
                    keep_alive(answer_ids)
                store_words(answer_ids)
            except DatabaseError as error:
                logger.warning("The progress of answers could not be stored: %s", first_line(error))
            finally:
                release_connection()


_storer = threading.Thread(target=_store_progress, name="answer-progress", daemon=True)
