"""One of the web processes of `serve --processes`.

Its standard input is a socket to the parent. It sends a byte when it has loaded the models, and accepts connections
only when it has had one too, so none reaches a process that cannot answer. It stops when the socket closes, as that
does however the parent ends.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

import django

from ragsite.errors import SetupError
from ragsite.runtime.children import follow_parent

GRACE_S = 60


def main(listener: socket.socket, host: str) -> None:
    may_serve = threading.Event()
    follow_parent(GRACE_S, may_serve.set)
    django.setup()
    from ragsite.operations import readiness, server  # These import models.

    server.allow_host(host)
    web = server.loaded_web_server()
    readiness.start_loading_models()
    readiness.models_loaded.result()
    os.write(sys.stdin.fileno(), b".")
    may_serve.wait()
    web.run([listener])


if __name__ == "__main__":
    # Leaving by an exception runs the exit handlers, one of which stops the embedded database.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt, BrokenPipeError):
            main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
    except SetupError as error:
        sys.exit(str(error))
