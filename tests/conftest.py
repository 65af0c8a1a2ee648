import threading
import time
from types import SimpleNamespace

import pytest
import uvicorn
from django.db import connection

from chat.answering import runner
from ragsite.accounts.actions import save_user
from ragsite.console import server
from ragsite.runtime.hub import fetch_model
from ragsite.runtime.presets import ENGLISH, SCREENERS
from tests.support.clients import PASSWORD
from tests.support.endpoint import ScriptedEndpoint
from tests.support.waiting import wait_for


@pytest.fixture(scope="session")
def screener():
    """Search goes without one that is not in the cache, so results would depend on which tests had run before."""
    fetch_model(SCREENERS[ENGLISH.reranker])


@pytest.fixture
def database(transactional_db, screener):
    """Committed rows, since answers are written by other threads."""
    yield
    runner.interrupt_answers()
    wait_for(lambda: not runner._snapshot())
    with connection.cursor() as cursor:  # Django's flush knows of neither.
        cursor.execute("DELETE FROM procrastinate_jobs")
        cursor.execute("SELECT indexname FROM pg_indexes WHERE indexname LIKE 'embedding_hnsw_%'")
        for (index,) in cursor.fetchall():
            cursor.execute(f"DROP INDEX {index}")


@pytest.fixture
def people(database):
    """The cast: an admin, someone in HR, an employee and a reviewer."""
    cast = {
        "admin": ("admin", []),
        "hana": ("employee", ["HR"]),
        "eli": ("employee", []),
        "rae": ("reviewer", []),
    }
    return SimpleNamespace(**{name: save_user(name, *rights, PASSWORD)[0] for name, rights in cast.items()})


@pytest.fixture
def endpoint(settings):
    with ScriptedEndpoint() as scripted:
        settings.LLM_URL, settings.LLM_MODEL = scripted.url, "scripted"
        yield scripted


@pytest.fixture(scope="session")
def web_server(django_db_setup, django_db_blocker):
    """The real ASGI application in a thread, so that tests share its database and its settings."""
    listener = server.listen("127.0.0.1", 0)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    web = uvicorn.Server(uvicorn.Config("ragsite.asgi:application", lifespan="on", log_config=None))
    thread = threading.Thread(target=web.run, args=[[listener]], daemon=True)
    with django_db_blocker.unblock():
        thread.start()
        server.models_loaded.result(timeout=600)
        while not web.started:
            time.sleep(0.01)
    yield address
    web.should_exit = True
    with django_db_blocker.unblock():
        thread.join()


@pytest.fixture
def site(web_server, database):
    return web_server
