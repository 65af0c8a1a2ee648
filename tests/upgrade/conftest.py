import json
import shutil
import tarfile
from types import SimpleNamespace

import pytest

from ragsite.runtime.postgres import EmbeddedPostgres
from tests.support.clients import api_client
from tests.support.console import Console
from tests.support.endpoint import FINISH, ScriptedEndpoint
from tests.support.processes import Installation
from tests.support.storage import Storage
from tests.upgrade.contents import IDS, STORED


@pytest.fixture(scope="module", params=["data folder", "backup"])
def upgraded(request, tmp_path_factory):
    """The released site under today's server, once its worker is idle. The tests of a module share it."""
    folder = tmp_path_factory.mktemp("upgrade")
    for name in ("share", "policies"):
        shutil.copytree(STORED / name, folder / name)
    # The stored tokens go unused for longer with every day that passes.
    ragsite = Installation(folder, RAGSITE_SOURCE_ROOTS=str(folder), RAGSITE_TOKEN_IDLE_DAYS="100000")
    if request.param == "backup":
        ragsite.run("restore", STORED / "backup.zip")
    else:
        with tarfile.open(STORED / "data.tar.xz") as packed:
            packed.extractall(folder, filter="tar")  # The `data` filter drops the modes that PostgreSQL insists on.
    database = EmbeddedPostgres(folder / "data")
    database.join()
    request.addfinalizer(database.leave)
    with Storage(ragsite) as storage, ScriptedEndpoint() as writer:
        writer.will(['The code word for the hotel is zuskorik. [1: "the hotel is zuskorik"]', FINISH])
        # The site knew its share and its language model at other addresses.
        storage.rows("UPDATE knowledge_modelserver SET url = %s RETURNING 1", writer.url)
        storage.rows("UPDATE knowledge_source SET settings = %s RETURNING 1", json.dumps({"folder": f"{folder}/share"}))
        with ragsite.serve() as server:
            storage.wait_until_idle()
            yield SimpleNamespace(
                ragsite=ragsite,
                storage=storage,
                writer=writer,
                api={name: api_client(server.address, token=token) for name, token in IDS["tokens"].items()},
                pages={name: Console(server.address, name) for name in ("ada", "hana", "eli", "rae")},
            )
