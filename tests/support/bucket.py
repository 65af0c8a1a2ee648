import os
import socket
import subprocess
from contextlib import contextmanager

from ragsite.runtime import programs
from tests.support.processes import free_port
from tests.support.waiting import wait_for

ACCESS_KEY, SECRET_KEY = "reader", "sesame-123"


@contextmanager
def s3_server(folder):
    """Run an S3 server on loopback, with each folder within `folder` as a bucket."""
    port = free_port()
    command = [programs.program("rclone", "rclone, an S3 server for the tests"), "serve", "s3", folder]
    command += ["--addr", f"127.0.0.1:{port}", "--auth-key", f"{ACCESS_KEY},{SECRET_KEY}", "--dir-cache-time", "0"]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env=os.environ | {"RCLONE_CONFIG": os.devnull}) as server:
        try:
            wait_for(is_listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
