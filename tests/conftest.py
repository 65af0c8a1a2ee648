import copy
import functools
import threading
import time
from types import SimpleNamespace

import pytest
from django.db import connections

from chat.answering import executor
from knowledge.llm.leases import lease
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.inference.judge import Judge
from ragsite.inference.managed.status import Stage
from ragsite.inference.networks.converted import Converted
from ragsite.operations import readiness, server
from tests.support.clients import PASSWORD
from tests.support.database import empty_database
from tests.support.endpoint import ScriptedEndpoint
from tests.support.local_model import TINY_MODEL, release, wait_until
from tests.support.opensearch import running_cluster
from tests.support.waiting import wait_for

# Folders with long tests go first, so that no process is left working alone at the end.
ORDER = {"release": -1, "operations": 0, "properties": 1, "upgrade": 2, "browser": 3, "accounts": 4}


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests that need a large download or a cluster")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]
    items.sort(key=lambda item: (ORDER.get(item.path.parent.name, len(ORDER)), item.path))


@pytest.fixture(scope="session", autouse=True)
def remembered_inference():
    """The real models run once for each input. Most tests give them the same few documents and questions."""
    remembered = functools.lru_cache(maxsize=2000)(Converted.run)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Converted, "run", lambda network, texts: copy.deepcopy(remembered(network, tuple(texts))))
        patch.setattr(Judge, "first_tokens", functools.lru_cache(maxsize=5000)(Judge.first_tokens))
        yield


@pytest.fixture
def transactional_db(django_db_setup, django_db_blocker):
    """In place of pytest-django's, for a quicker way of cleaning up."""
    with django_db_blocker.unblock():
        yield
        empty_database()
        connections.close_all()


@pytest.fixture
def database(transactional_db):
    """Committed rows, since answers are written by other threads."""
    yield
    executor.interrupt_answers()
    wait_for(lambda: not executor._queue.ids())


@pytest.fixture
def people(database):
    """The cast: an admin, someone in HR, an employee and a reviewer."""
    cast = {
        "admin": ("admin", []),
        "hana": ("employee", ["HR"]),
        "eli": ("employee", []),
        "rae": ("reviewer", []),
    }
    return SimpleNamespace(**{name: save_user(OPERATOR, name, *rights, PASSWORD)[0] for name, rights in cast.items()})


@pytest.fixture
def endpoint(settings):
    with ScriptedEndpoint() as scripted:
        settings.LLM_URL, settings.LLM_MODEL = scripted.url, "scripted"
        yield scripted


@pytest.fixture
def local_model(database, settings, monkeypatch):
    """The tiny model, running. Gives its status."""
    settings.LOCAL_MODEL = TINY_MODEL
    monkeypatch.setattr(lease, "has_askers", True)
    try:
        lease.follow_configuration()
        yield wait_until(Stage.READY)
    finally:
        release()


@pytest.fixture(scope="session")
def opensearch_node():
    with running_cluster() as [node]:
        yield node


@pytest.fixture
def opensearch(opensearch_node, database, settings):
    """The node, set as the search server. No worker runs, so a test calls `catch_up` to feed it."""
    settings.SEARCH_URLS, settings.SEARCH_TIMEOUT_S = [opensearch_node.url], 300
    yield opensearch_node
    opensearch_node.call("DELETE", "/ragsite-*")


@pytest.fixture(scope="session")
def web_server(django_db_setup, django_db_blocker):
    """The real ASGI application in a thread, so that tests share its database and its settings."""
    listener = server.listen("127.0.0.1", 0)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    web = server.web_server()
    thread = threading.Thread(target=web.run, args=[[listener]], daemon=True)
    with django_db_blocker.unblock():
        thread.start()
        readiness.models_loaded.result(timeout=600)
        while not web.started:
            time.sleep(0.01)
    yield address
    web.should_exit = True
    with django_db_blocker.unblock():
        thread.join()


@pytest.fixture
def site(web_server, database):
    return web_server
