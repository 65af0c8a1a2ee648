"""Following an answer from an event number, for sockets and streamed replies alike."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from channels.db import database_sync_to_async
from django.utils import timezone

from chat.actions.answers import ABANDONED_AFTER, interrupt_abandoned_answers
from chat.presentation import ShownAnswer, show_answer
from chat.wakeups import wakeups_for
from ragsite.accounts.models import User
from ragsite.errors import Refusal

LOOK_ANYWAY_S = 2

Rendered = TypeVar("Rendered")
_looks_not_begun: dict[Hashable, asyncio.Future[Any]] = {}


class SignedOut(Refusal):
    status = 401


@dataclass(frozen=True)
class Frame:
    shown: ShownAnswer
    events: list[dict[str, Any]]  # Since the last frame.
    cursor: int
    is_last: bool


async def follow(
    answer_id: UUID,
    cursor: int,
    credential: str,
    identify: Callable[[str], User | None],
    render: Callable[[Frame], Rendered],
) -> AsyncGenerator[Rendered | None, None]:
    """Yields None while nothing happens. Who is asking, and what they may see, is decided anew for each frame."""

    @database_sync_to_async
    def look(cursor: int, key: Hashable) -> tuple[Frame, Rendered | None]:
        _looks_not_begun.pop(key, None)
        if (user := identify(credential)) is None:
            raise SignedOut("The session or the token is no longer valid.")
        frame = _frame(user, answer_id, cursor)
        return frame, render(frame) if frame.events or frame.is_last else None

    with wakeups_for(answer_id) as woken:
        while True:
            woken.clear()
            # The tabs of one browser share a look, if it has not begun and so will miss nothing.
            key = (answer_id, cursor, credential, identify, render)
            if (looking := _looks_not_begun.get(key)) is None:
                looking = _looks_not_begun[key] = asyncio.ensure_future(look(cursor, key))
            frame, rendered = await asyncio.shield(looking)
            yield rendered
            if frame.is_last:
                return
            cursor = max(cursor, frame.cursor)
            try:
                await asyncio.wait_for(woken.wait(), LOOK_ANYWAY_S)
            except TimeoutError:
                if timezone.now() - frame.shown.answer.heartbeat_at > ABANDONED_AFTER:
                    await database_sync_to_async(interrupt_abandoned_answers)()


def _frame(user: User, answer_id: UUID, cursor: int) -> Frame:
    shown = show_answer(user, answer_id)
    answer = shown.answer
    stored = answer.events.filter(number__gt=cursor, number__lte=answer.event_count).order_by("number")
    events = [] if shown.is_hidden else [{"number": each.number, "kind": each.kind, **each.data} for each in stored]
    return Frame(shown, events, answer.event_count, shown.is_hidden or not answer.is_running)
