"""Runs answers as tasks of the process, so that none depends on a socket or a request staying open."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from uuid import UUID

from django.db import Error as DatabaseError

from chat.actions.answers import end_answer, keep_alive
from chat.answering.inquiry import Inquiry
from chat.answering.pipeline import produce_answer
from chat.models import Answer
from ragsite.errors import first_line
from ragsite.runtime.database import release_connection

logger = logging.getLogger(__name__)

MOST_AT_ONCE = 64  # They mostly wait: for the inference thread, or for an endpoint.
HEARTBEAT_S = 4

_executor = ThreadPoolExecutor(MOST_AT_ONCE, thread_name_prefix="answer")
_lock = threading.Lock()
_in_progress: set[UUID] = set()


def start_answer(answer_id: UUID, inquiry: Inquiry) -> Future[None]:
    with _lock:
        _in_progress.add(answer_id)
        if _heart.ident is None:
            _heart.start()
    return _executor.submit(_run, answer_id, inquiry)


def interrupt_answers() -> None:
    """For a process that is about to exit. Its writers stop at their next tick."""
    for answer_id in _snapshot():
        end_answer(answer_id, Answer.Status.INTERRUPTED)


def _run(answer_id: UUID, inquiry: Inquiry) -> None:
    try:
        produce_answer(answer_id, inquiry)
    finally:
        release_connection()
        with _lock:
            _in_progress.discard(answer_id)


def _snapshot() -> list[UUID]:
    with _lock:
        return list(_in_progress)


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
