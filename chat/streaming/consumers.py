"""The websocket that streams one answer from an event number. Closing it does not stop the answer."""

import asyncio
import logging
from contextlib import aclosing, suppress
from importlib import import_module
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from django.template.loader import render_to_string

from chat import access
from chat.streaming.events import Frame, SignedOut, follow, in_stream_thread
from ragsite.accounts.models import User
from ragsite.errors import NotFound
from ragsite.text import whole_number_in

logger = logging.getLogger(__name__)

FINISHED, SIGNED_OUT, NO_SUCH_ANSWER, TRY_AGAIN = 1000, 4401, 4404, 4500


class AnswerConsumer(AsyncJsonWebsocketConsumer):
    """Sends frames that hold the events since the last frame, and the answer's HTML with them applied."""

    following: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        answer_id = self.scope["url_route"]["kwargs"]["answer_id"]
        after = parse_qs(self.scope["query_string"].decode(errors="replace")).get("after", ["0"])[0]
        self.session_key = self.scope["cookies"].get(settings.SESSION_COOKIE_NAME, "")
        if (cursor := whole_number_in(after)) is None or not await self._may_follow(answer_id):
            await self.close()
            return
        await self.accept()
        # In a task, because a consumer is not told of a disconnect while one of its handlers runs.
        self.following = asyncio.create_task(self._follow(answer_id, cursor))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any) -> None:
        """Ignore messages: asking and stopping are POST requests, which work while the socket is down."""

    async def disconnect(self, code: int) -> None:
        if self.following:
            self.following.cancel()

    async def _follow(self, answer_id: UUID, cursor: int) -> None:
        try:
            async with aclosing(follow(answer_id, cursor, self.session_key, _user_of, _with_html)) as frames:
                async for frame in frames:
                    if frame:
                        await self.send_json(frame)
            code = FINISHED
        except NotFound:
            code = NO_SUCH_ANSWER
        except SignedOut:
            code = SIGNED_OUT
        except OSError:  # The browser has gone.
            return
        except Exception:
            logger.exception("Following answer %s failed", answer_id)
            code = TRY_AGAIN
        with suppress(OSError):
            await self.close(code)

    @in_stream_thread
    def _may_follow(self, answer_id: UUID) -> bool:
        user = _user_of(self.session_key)
        return user is not None and access.own_answers(user).filter(pk=answer_id).exists()


def _user_of(session_key: str) -> User | None:
    """Load the user from the stored session. Called for each frame, so that signing out closes an open socket."""
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key or None)
    user = auth.get_user(request)
    return user if isinstance(user, User) else None


def _with_html(frame: Frame) -> dict[str, Any]:
    html = render_to_string("chat/_answer.html", {"shown": frame.shown})
    return {"events": frame.events, "cursor": frame.cursor, "finished": frame.is_last, "html": html}
