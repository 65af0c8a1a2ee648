"""What a web process does as it starts and stops, under any ASGI server."""

import asyncio
import threading
from concurrent.futures import Future

from channels.db import database_sync_to_async

from chat.answering.pipeline import warm_up
from chat.answering.runner import interrupt_answers
from chat.streaming import notifications
from ragsite.runtime.database import release_connection
from ragsite.web.guards import Message, Receive, Send

models_loaded: Future[None] = Future()


async def lifespan(scope: Message, receive: Receive, send: Send) -> None:
    await receive()
    threading.Thread(target=_load_models, name="warm-up", daemon=True).start()
    listener = asyncio.create_task(notifications.listen())
    await send({"type": "lifespan.startup.complete"})
    await receive()
    listener.cancel()
    await database_sync_to_async(interrupt_answers)()
    await send({"type": "lifespan.shutdown.complete"})


def _load_models() -> None:
    try:
        warm_up()
    except Exception as error:  # Whoever waits for the models reports it.
        models_loaded.set_exception(error)
    else:
        models_loaded.set_result(None)
    finally:
        release_connection()
