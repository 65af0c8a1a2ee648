"""Ragsite as its users run it: separate processes on a data folder of their own."""

import os
import random
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ragsite.runtime.postgres import EmbeddedPostgres
from tests.support.waiting import wait_for

ROOT = Path(__file__).resolve().parents[2]


def _own_ports():
    """Below those that the system hands out, and shared with no other test process, so that a free one stays free."""
    process = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(20000 + process, 32768, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
    return iter(random.SystemRandom().sample(ports, len(ports)))  # Another run on this machine takes another order.


_UNUSED_PORTS = _own_ports()


def free_port():
    for port in _UNUSED_PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def workers_of(server):
    return [child for child in psutil.Process(server.pid).children() if is_alive(child) and "worker" in child.cmdline()]


class Installation:
    def __init__(self, folder, program=(sys.executable, ROOT / "manage.py"), **environment):
        self.folder, self.program = folder, program
        self.environment = os.environ | {"RAGSITE_DATA_DIR": str(folder / "data")} | environment
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)

    def run(self, *arguments, stdin="", check=True, **environment):
        result = subprocess.run(
            [*self.program, *arguments],
            env=self.environment | environment,
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0 or not check, result.stderr
        return result

    def socket_folder(self):
        return EmbeddedPostgres(self.folder / "data").socket_folder

    def database_process(self):
        pid_file = self.folder / "data/database/cluster/postmaster.pid"
        return psutil.Process(int(pid_file.read_text().split()[0])) if pid_file.exists() else None

    @contextmanager
    def worker(self):
        with subprocess.Popen([*self.program, "worker"], env=self.environment, cwd=self.folder) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def serve(self, *arguments):
        port = free_port()
        log = self.folder / f"serve-{port}.log"
        command = [*self.program, "serve", "--port", str(port), *arguments]
        with (
            log.open("w") as output,
            subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdout=output, stderr=output, process_group=0
            ) as process,
        ):
            process.address, process.port, process.output = f"http://127.0.0.1:{port}", port, log.read_text
            try:
                wait_for(lambda: "is ready" in log.read_text() or process.poll() is not None, timeout=900)
                assert process.poll() is None, log.read_text()
                yield process
            finally:
                process.terminate()
