import socket
import stat

from ragsite.operations.server import listen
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


def test_small_writes_are_sent_at_once():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
    with accepted:
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
