"""Runs answers as tasks of the process, so that none depends on a socket or a request staying open."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db import Error as DatabaseError
from django.utils.translation import gettext

from chat.actions.answers import AnswerEnded, check_still_wanted, end_answer, keep_alive, record_step
from chat.answering.pipeline import produce_answer
from chat.answering.request import AnswerRequest
from chat.models import Answer
from ragsite.errors import Unavailable, first_line
from ragsite.request_context import RequestContext, current_request
from ragsite.runtime.database import release_connection

logger = logging.getLogger(__name__)

HEARTBEAT_S = 4
LOOK_AT_LINE_S = 1

# Threads are cheap here: they mostly wait, for their turn, for the inference thread or for an endpoint.
_executor = ThreadPoolExecutor(settings.ANSWERS_AT_ONCE + settings.ANSWERS_WAITING, thread_name_prefix="answer")
_line_moved = threading.Condition()
_line: list[UUID] = []  # The first `ANSWERS_AT_ONCE` are being written.


def require_room() -> None:
    if len(_line) >= settings.ANSWERS_AT_ONCE + settings.ANSWERS_WAITING:
        raise Unavailable(gettext("Ragsite is busy and its queue is full; try again in a minute."))


def start_answer(answer_id: UUID, request: AnswerRequest) -> Future[None]:
    with _line_moved:
        _line.append(answer_id)
        if _heart.ident is None:
            _heart.start()
        return _executor.submit(_run, answer_id, request, current_request.get())


def interrupt_answers() -> None:
    """For a process that is about to exit. Its writers stop at their next tick."""
    for answer_id in _snapshot():
        end_answer(answer_id, Answer.Status.INTERRUPTED)


def _run(answer_id: UUID, request: AnswerRequest, visit: RequestContext | None) -> None:
    current_request.set(visit)
    try:
        with suppress(AnswerEnded):
            _wait_in_line(answer_id)
            produce_answer(answer_id, request)
    finally:
        release_connection()
        with _line_moved:
            _line.remove(answer_id)
            _line_moved.notify_all()


def _wait_in_line(answer_id: UUID) -> None:
    def place() -> int:
        with _line_moved:
            return _line.index(answer_id) + 1 - settings.ANSWERS_AT_ONCE

    told = 0
    while (now := place()) > 0:
        if now == told:
            check_still_wanted(answer_id)
        else:
            record_step(answer_id, gettext("Waiting: number {now} in the queue").format(now=now))
        told = now
        with _line_moved:
            _line_moved.wait_for(lambda: place() <= 0, LOOK_AT_LINE_S)


def _snapshot() -> list[UUID]:
    with _line_moved:
        return list(_line)


def _beat() -> None:
    while True:
        time.sleep(HEARTBEAT_S)
        if answer_ids := _snapshot():
            try:
                keep_alive(answer_ids)
            except DatabaseError as error:
                logger.warning("Answers in progress could not be kept alive: %s", first_line(error))
            finally:
                release_connection()


_heart = threading.Thread(target=_beat, name="answer-heartbeat", daemon=True)
