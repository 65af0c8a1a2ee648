"""Loads the models as a web process starts, and tells when a question can be answered."""

import gc
import threading
from concurrent.futures import Future

from chat.answering.pipeline import warm_up
from knowledge.llm.factory import configured_model
from knowledge.llm.leases import lease
from ragsite.runtime.database import release_connection

models_loaded: Future[None] = Future()
_started = threading.Lock()


def start_loading_models() -> None:
    """Load the models in a thread, unless that has been started before."""
    if _started.acquire(blocking=False):
        threading.Thread(target=_load_models, name="warm-up", daemon=True).start()


def _load_models() -> None:
    try:
        lease.has_askers = True
        if model := configured_model():
            model.warm_up()
        warm_up()
        gc.freeze()  # What is loaded by now stays, and scanning it again would stall a question.
    except Exception as error:  # Whoever waits for the models reports it.
        models_loaded.set_exception(error)
    else:
        models_loaded.set_result(None)
    finally:
        release_connection()
