"""A socket follows one answer from an event number. It never owns the answer."""

import asyncio
import logging
from contextlib import suppress
from importlib import import_module
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from django.template.loader import render_to_string

from chat import access
from chat.actions.answers import interrupt_abandoned_answers
from chat.presentation import show_answer
from chat.wakeups import wakeups_for
from ragsite.accounts.models import User
from ragsite.errors import NotFound

logger = logging.getLogger(__name__)

LOOK_ANYWAY_S = 2
FINISHED, SIGNED_OUT, NO_SUCH_ANSWER, TRY_AGAIN = 1000, 4401, 4404, 4500


class AnswerConsumer(AsyncJsonWebsocketConsumer):
    """Each frame has the events since the last, and the answer as HTML once they are applied."""

    following: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        answer_id = self.scope["url_route"]["kwargs"]["answer_id"]
        after = parse_qs(self.scope["query_string"].decode(errors="replace")).get("after", ["0"])[0]
        if not (after.isdecimal() and len(after) < 10 and await self._may_follow(answer_id)):
            await self.close()
            return
        await self.accept()
        # In a task, because a consumer hears of no disconnect while one of its handlers runs.
        self.following = asyncio.create_task(self._follow(answer_id, int(after)))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any) -> None:
        """Asking and stopping are POST requests, which work while the socket is down."""

    async def disconnect(self, code: int) -> None:
        if self.following:
            self.following.cancel()

    async def _follow(self, answer_id: UUID, cursor: int) -> None:
        try:
            code = await self._send_frames(answer_id, cursor)
        except OSError:  # The browser has gone.
            return
        except Exception:
            logger.exception("Following answer %s failed", answer_id)
            code = TRY_AGAIN
        with suppress(OSError):
            await self.close(code)

    async def _send_frames(self, answer_id: UUID, cursor: int) -> int:
        with wakeups_for(answer_id) as woken:
            while True:
                woken.clear()
                try:
                    frame = await self._frame(answer_id, cursor)
                except NotFound:
                    return NO_SUCH_ANSWER
                if frame is None:
                    return SIGNED_OUT
                if frame["events"] or frame["finished"]:
                    await self.send_json(frame)
                if frame["finished"]:
                    return FINISHED
                cursor = max(cursor, frame["cursor"])
                try:
                    await asyncio.wait_for(woken.wait(), LOOK_ANYWAY_S)
                except TimeoutError:
                    await database_sync_to_async(interrupt_abandoned_answers)()

    @database_sync_to_async
    def _may_follow(self, answer_id: UUID) -> bool:
        user = self._current_user()
        return user is not None and access.own_answers(user).filter(pk=answer_id).exists()

    @database_sync_to_async
    def _frame(self, answer_id: UUID, cursor: int) -> dict[str, Any] | None:
        user = self._current_user()
        if user is None:
            return None
        shown = show_answer(user, answer_id)
        answer = shown.answer
        events = answer.events.filter(number__gt=cursor, number__lte=answer.event_count).order_by("number")
        return {
            "events": [] if shown.is_hidden else [{"number": e.number, "kind": e.kind, **e.data} for e in events],
            "cursor": answer.event_count,
            "finished": shown.is_hidden or not answer.is_running,
            "html": render_to_string("chat/_answer.html", {"shown": shown}),
        }

    def _current_user(self) -> User | None:
        """From the stored session each time, so that signing out reaches a socket that is open."""
        request = HttpRequest()
        session_key = self.scope["cookies"].get(settings.SESSION_COOKIE_NAME)
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
        user = auth.get_user(request)
        return user if isinstance(user, User) else None
