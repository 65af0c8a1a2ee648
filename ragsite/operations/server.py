"""Runs the web server in this process, and watches over the embedded database."""

import asyncio
import errno
import ipaddress
import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from django.conf import settings
from django.utils.translation import gettext

from ragsite.errors import SetupError
from ragsite.operations.readiness import models_loaded
from ragsite.runtime.locks import open_lock, try_exclusively
from ragsite.runtime.postgres import embedded_postgres

logger = logging.getLogger(__name__)

WATCH_S = 3
# Longer than clients and proxies keep an idle connection, or a request could be sent just as it closes.
KEEP_ALIVE_S = 75


@contextmanager
def only_instance(address: str) -> Iterator[None]:
    """Refuse to start a second server on the embedded database. Any number may share an outside one."""
    with open_lock(settings.DATA_DIR / "serve.lock") as lock:
        if settings.EMBEDDED_DATABASE and not try_exclusively(lock):
            lock.seek(0)
            message = gettext("Ragsite is already running at {address} on the data in {data_dir}.")
            raise SetupError(message.format(address=lock.read(), data_dir=settings.DATA_DIR))
        lock.truncate(0)
        print(address, end="", file=lock, flush=True)
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = gettext("Port {port} is in use by another program; choose another with --port.")
            raise SetupError(message.format(port=port)) from error
        message = gettext("Ragsite cannot listen on {host}, port {port}: {reason}.")
        raise SetupError(message.format(host=host, port=port, reason=error.strerror)) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def local_address(host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def allow_host(host: str) -> None:
    """Add to ALLOWED_HOSTS. A site that listens beyond loopback and has no name may be reached by any name."""
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    settings.ALLOWED_HOSTS.append(host if is_loopback or settings.NAMED_HOSTS else "*")


def web_server() -> uvicorn.Server:
    config = uvicorn.Config(
        "ragsite.asgi:application",
        loop="asyncio",  # With uvloop, new sockets timed out under the load of benchmarks/load.py.
        lifespan="on",
        log_config=None,
        access_log=False,  # It would record the one-time link.
        server_header=False,
        forwarded_allow_ips=[str(network) for network in settings.TRUSTED_PROXIES] or None,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=3,
        ws_max_size=4096,
    )
    return uvicorn.Server(config)


def serve_until_stopped(listener: socket.socket, on_ready: Callable[[], None]) -> None:
    server = web_server()

    async def serve() -> None:
        watcher = asyncio.create_task(_watch(server, on_ready))
        await server.serve([listener])
        if watcher.done():
            watcher.result()

    with asyncio.Runner(loop_factory=server.config.get_loop_factory()) as runner:
        runner.run(serve())


async def _watch(server: uvicorn.Server, on_ready: Callable[[], None]) -> None:
    try:
        await asyncio.shield(asyncio.wrap_future(models_loaded))
    except Exception:
        server.should_exit = True
        raise
    on_ready()
    while settings.EMBEDDED_DATABASE:
        await asyncio.sleep(WATCH_S)
        try:
            await asyncio.to_thread(embedded_postgres(settings.DATA_DIR).ensure_running)
        except SetupError as error:
            logger.error("%s", error)
