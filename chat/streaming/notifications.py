"""Wake an answer's followers by PostgreSQL's LISTEN/NOTIFY, whichever process is writing it.

A notification is only a hint: the events are in the database, and followers also poll.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

import psycopg
from asgiref.sync import sync_to_async

from chat.actions.answers import NOTIFY_CHANNEL
from ragsite.errors import first_line
from ragsite.runtime.database import direct_connection_parameters

logger = logging.getLogger(__name__)

RECONNECT_S = 2
_followers: defaultdict[str, set[asyncio.Event]] = defaultdict(set)


@contextmanager
def subscribe(answer_id: UUID) -> Iterator[asyncio.Event]:
    key, event = str(answer_id), asyncio.Event()
    _followers[key].add(event)
    try:
        yield event
    finally:
        _followers[key].discard(event)
        if not _followers[key]:
            del _followers[key]


async def listen() -> None:
    """Relay notifications to subscribers, on one connection, for the life of the web process."""
    while True:
        try:
            parameters = await sync_to_async(direct_connection_parameters)()
            async with await psycopg.AsyncConnection.connect(**parameters, autocommit=True) as connection:
                await connection.execute(f"LISTEN {NOTIFY_CHANNEL}")
                async for notification in connection.notifies():
                    for event in _followers.get(notification.payload, ()):
                        event.set()
        except psycopg.Error as error:
            logger.warning("Lost the database's notifications: %s", first_line(error))
        await asyncio.sleep(RECONNECT_S)
