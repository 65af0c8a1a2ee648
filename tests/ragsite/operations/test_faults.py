"""Real processes, struck while they read documents and write an answer."""

import os
import signal
import threading
from contextlib import ExitStack, suppress

import httpx
import psutil
import psycopg
import pytest

from tests.support.clients import DIRECT, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION
from tests.support.endpoint import FINISH, ScriptedEndpoint
from tests.support.processes import Installation, is_alive, workers_of
from tests.support.waiting import wait_for

# Spares the half minute for which a silent process is given the benefit of the doubt.
AGE_THE_DEAD = """
    UPDATE procrastinate_workers SET last_heartbeat = '2020-01-01' WHERE id = ANY(%(workers)s);
    UPDATE chat_answer SET heartbeat_at = '2020-01-01' WHERE heartbeat_at < now() - interval '6 seconds'
"""


class Scene:
    def __init__(self, folder, endpoint):
        self.ragsite = Installation(folder, RAGSITE_LLM_URL=endpoint.url, RAGSITE_LLM_MODEL="scripted")
        self.endpoint, self.running = endpoint, ExitStack()

    def start(self):
        self.running.close()
        self.server = self.running.enter_context(self.ragsite.serve())

    def sql(self, statement, **values):
        host = str(self.ragsite.socket_folder())
        with psycopg.connect(host=host, user="ragsite", autocommit=True, cursor_factory=psycopg.ClientCursor) as direct:
            cursor = direct.execute(statement, values)
            return cursor.fetchall() if cursor.description else None

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.server.address}/readyz", **DIRECT).is_success


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with ScriptedEndpoint() as endpoint, (scene := Scene(tmp_path_factory.mktemp("faults"), endpoint)).running:
        (scene.ragsite.folder / "leave.md").write_text(LEAVE)
        scene.start()
        scene.ragsite.run("adduser", "boss", "--role", "admin")
        scene.token = scene.ragsite.run("token", "boss").stdout.strip()
        scene.ragsite.run("ingest", "leave.md")
        yield scene


def kill_worker(scene):
    workers_of(scene.server)[0].kill()


def kill_web_process(scene):
    [worker] = workers_of(scene.server)
    scene.server.kill()
    wait_for(lambda: not is_alive(worker))
    scene.start()


def kill_process_group(scene):
    os.killpg(scene.server.pid, signal.SIGKILL)
    scene.start()


def kill_everything(scene):
    database = scene.ragsite.database_process()
    family = [database, *database.children()]
    os.killpg(scene.server.pid, signal.SIGKILL)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(process.is_running() for process in family))
    scene.start()


def restart_database(scene):
    (database := scene.ragsite.database_process()).send_signal(signal.SIGINT)
    wait_for(lambda: not is_alive(database))


@pytest.mark.parametrize(
    "strike", [kill_worker, kill_web_process, kill_process_group, kill_everything, restart_database]
)
def test_every_upload_and_answer_comes_to_an_end_once(scene, strike):
    api, name, gate = api_client(scene.server.address, token=scene.token), strike.__name__, threading.Event()
    scene.endpoint.will(["You get 27", gate, " days [1].", FINISH])
    with api.stream("POST", "/ask/stream", json={"question": LEAVE_QUESTION}) as stream:
        assert any("You get 27" in line for line in stream.iter_lines())
    sections = "\n\n".join(f"## Room {number}\n\nIt has {number} chairs for {name}." for number in range(80))
    files = {f"{name}-{number}.md": f"# Floor {number}\n\n{sections}".encode() for number in range(3)}
    for each in (files | {f"{name}.pdf": b"%PDF-1.4 and no more"}).items():
        api.post("/documents", files={"file": each}).raise_for_status()
    wait_for(lambda: scene.sql("SELECT 1 FROM knowledge_extraction WHERE status = 'processing'"))
    workers = [pk for (pk,) in scene.sql("SELECT id FROM procrastinate_workers")]

    strike(scene)

    gate.set()
    wait_for(scene.is_ready)
    api.base_url = f"{scene.server.address}/api/v1"

    def is_at_rest():
        scene.sql(AGE_THE_DEAD, workers=workers if strike is not restart_database else [0])
        return not scene.sql(
            "SELECT 1 FROM chat_answer WHERE status = 'running' "
            "UNION SELECT 1 FROM procrastinate_jobs WHERE task_name = 'knowledge.ingest'"
        )

    wait_for(is_at_rest, timeout=180)
    documents = api.get("/documents", params={"q": name}).json()["items"]
    assert [(each["status"], each["version"], each["chunks"]) for each in documents] == [
        *[("ready", 1, 80)] * 3,
        ("failed", 1, 0),
    ]
    assert scene.sql(
        "SELECT count(*), count(vector) FROM knowledge_chunk LEFT JOIN knowledge_embedding ON chunk_id = "
        "knowledge_chunk.id WHERE text LIKE %(name)s",
        name=f"%{name}%",
    ) == [(240, 240)]
    answer = api.get(f"/answers/{stream.headers['X-Answer-Id']}").json()
    assert (answer["status"], answer["answer"]["answer"]) in [
        ("done", "You get 27 days [1]."),
        ("interrupted", "You get 27"),
        ("failed", "You get 27"),
    ]
    report = scene.ragsite.run("doctor", RAGSITE_LLM_URL="").stdout
    assert "No job is stuck" in report
    assert "No fault found" in report
