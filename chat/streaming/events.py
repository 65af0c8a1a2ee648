"""Follow an answer's events from a cursor, for websockets and server-sent events alike."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from channels.db import database_sync_to_async
from django.utils import timezone
from django.utils.translation import gettext

from chat.actions.answers import ABANDONED_AFTER, interrupt_abandoned_answers
from chat.presentation.answers import ShownAnswer, show_streaming
from chat.streaming.notifications import subscribe
from ragsite.accounts.models import User
from ragsite.errors import UserError

POLL_INTERVAL_S = 5  # In case a notification is lost. Longer than a step takes on a busy server.

Rendered = TypeVar("Rendered")
_pending_reads: dict[Hashable, asyncio.Future[Any]] = {}
# Channels gives all sockets one thread, which the many threads of answers and requests would starve.
in_stream_thread = partial(
    database_sync_to_async, thread_sensitive=False, executor=ThreadPoolExecutor(4, thread_name_prefix="follower")
)


class SignedOut(UserError):
    status = 401


@dataclass(frozen=True)
class Frame:
    shown: ShownAnswer
    events: list[dict[str, Any]]  # Since the last frame.
    cursor: int
    is_last: bool
    made_at: float = field(default_factory=time.monotonic)


async def follow(
    answer_id: UUID,
    cursor: int,
    credential: str,
    identify: Callable[[str], User | None],
    render: Callable[[Frame], Rendered],
) -> AsyncGenerator[Rendered | None, None]:
    """Yield rendered frames until the answer ends, and None while idle. Each frame checks identity and access anew."""

    @in_stream_thread
    def read_frame(cursor: int, earlier: ShownAnswer | None, key: Hashable) -> tuple[Frame, Rendered | None]:
        _pending_reads.pop(key, None)
        if (user := identify(credential)) is None:
            raise SignedOut(gettext("The session or the token is no longer valid."))
        frame = _frame(show_streaming(user, answer_id, earlier), cursor)
        return frame, render(frame) if frame.events or frame.is_last else None

    shown = None
    with subscribe(answer_id) as woken:
        while True:
            woken.clear()
            # The tabs of one browser share a read, if it has not begun and so will miss nothing.
            key = (answer_id, cursor, credential, identify, render)
            if (reading := _pending_reads.get(key)) is None:
                reading = _pending_reads[key] = asyncio.ensure_future(read_frame(cursor, shown, key))
            frame, rendered = await asyncio.shield(reading)
            yield rendered
            if frame.is_last:
                return
            cursor, shown = max(cursor, frame.cursor), frame.shown
            try:
                # Counted from the frame, so that followers who shared this read share the next.
                await asyncio.wait_for(woken.wait(), frame.made_at + POLL_INTERVAL_S - time.monotonic())
            except TimeoutError:
                if timezone.now() - frame.shown.answer.heartbeat_at > ABANDONED_AFTER:
                    await in_stream_thread(interrupt_abandoned_answers)()


def _frame(shown: ShownAnswer, cursor: int) -> Frame:
    answer = shown.answer
    stored = answer.events.filter(number__gt=cursor, number__lte=answer.event_count).order_by("number")
    events = [] if shown.is_hidden else [{"number": each.number, "kind": each.kind, **each.data} for each in stored]
    return Frame(shown, events, answer.event_count, shown.is_hidden or not answer.is_running)
