import socket
import stat

import psutil

from ragsite.operations.server import listen
from tests.support.clients import api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION
from tests.support.endpoint import FINISH, ScriptedEndpoint
from tests.support.processes import Installation, free_port, is_alive, workers_of
from tests.support.waiting import wait_for


def test_the_server_is_private_runs_once_and_stops_all_its_processes(tmp_path):
    ragsite = Installation(tmp_path)
    ragsite.run("adduser", "boss", "--role", "admin")
    with ragsite.serve() as server:
        assert "/setup/" not in server.output()
        assert stat.S_IMODE((tmp_path / "data/secret_key").stat().st_mode) == 0o600
        database = ragsite.database_process()
        assert database.uids().real != 0
        assert database.net_connections("tcp") == []

        second = ragsite.run("--port", str(free_port()), check=False)
        assert second.stderr.startswith(f"Ragsite is already running at {server.address}")

        [worker] = workers_of(server)
        server.terminate()
        assert server.wait(60) == 0
        wait_for(lambda: not (is_alive(worker) or is_alive(database)))
        assert "Traceback" not in server.output()


def test_the_web_process_answers_and_checks_without_pytorch(tmp_path):
    (tmp_path / "leave.md").write_text(LEAVE)
    with ScriptedEndpoint() as endpoint:
        ragsite = Installation(tmp_path, RAGSITE_LLM_URL=endpoint.url, RAGSITE_LLM_MODEL="scripted")
        endpoint.will(["Each employee has 27 days of paid leave a year [1].", FINISH], (400, {}))
        with ragsite.serve() as server:
            ragsite.run("adduser", "ana")
            ragsite.run("ingest", "leave.md")
            api = api_client(server.address, token=ragsite.run("token", "ana").stdout.strip())
            written, quoted = (api.post("/ask", json={"question": LEAVE_QUESTION}).json() for _ in range(2))
            libraries = " ".join(each.path for each in psutil.Process(server.pid).memory_maps())
    assert (written["writer"], written["sentences"][0]["confirmed"], quoted["writer"]) == ("endpoint", True, "quoting")
    assert ("onnxruntime" in libraries, "libtorch" in libraries) == (True, False)


def test_small_writes_are_sent_at_once():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
    with accepted:
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
