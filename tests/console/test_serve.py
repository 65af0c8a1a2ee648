import signal
import stat

import psutil

from tests.support.clients import api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION
from tests.support.processes import Installation, free_port, is_alive
from tests.support.waiting import wait_for


def workers_of(server):
    return [child for child in psutil.Process(server.pid).children() if is_alive(child) and "worker" in child.cmdline()]


def test_the_server_recovers_from_losing_each_of_its_processes_and_stops_them_all(tmp_path):
    ragsite = Installation(tmp_path)
    ragsite.run("adduser", "boss", "--role", "admin")
    with ragsite.serve() as server:
        api = api_client(server.address, token=ragsite.run("token", "boss").stdout.strip())
        assert "/setup/" not in server.output()
        assert stat.S_IMODE((tmp_path / "data/secret_key").stat().st_mode) == 0o600
        database = ragsite.database_process()
        assert database.uids().real != 0
        assert database.net_connections("tcp") == []

        second = ragsite.run("--port", str(free_port()), check=False)
        assert second.stderr.startswith(f"Ragsite is already running at {server.address}")

        workers_of(server)[0].kill()
        database.send_signal(signal.SIGINT)
        wait_for(lambda: not is_alive(database))
        wait_for(lambda: api.get(f"{server.address}/readyz").is_success)
        document = api.post("/documents", files={"file": ("leave.md", LEAVE.encode())}).json()
        wait_for(lambda: api.get(f"/documents/{document['id']}").json()["status"] == "ready")

        [worker] = workers_of(server)
        server.kill()
        wait_for(lambda: not is_alive(worker))

    with ragsite.serve() as server:
        api.base_url = f"{server.address}/api/v1"
        assert "27 days" in api.post("/ask", json={"question": LEAVE_QUESTION}).json()["answer"]
        others = [*workers_of(server), ragsite.database_process()]
        server.terminate()
        assert server.wait(60) == 0
        wait_for(lambda: not any(map(is_alive, others)))
        assert "Traceback" not in server.output()
