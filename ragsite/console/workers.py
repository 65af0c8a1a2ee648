"""The worker process: running as one, and keeping one running."""

import asyncio
import datetime
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models.functions import Now
from procrastinate.contrib.django import app
from procrastinate.contrib.django.django_connector import DjangoConnector
from procrastinate.contrib.django.models import ProcrastinateWorker

from ragsite.runtime.children import child_environment
from ragsite.translation import gettext

HEARTBEAT_S = 3
JOBS_AT_ONCE = 2  # While one waits for the parser or the database, the other keeps the embedder busy.
GRACE_S = 5  # For the job in hand. One that takes longer is picked up again after the next start.
RESTART_PAUSE_S = 2


def run_worker(exit_with_parent: bool) -> None:
    if exit_with_parent:
        threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    os.nice(10)  # Questions come first.

    async def work() -> None:
        async with app.open_async():
            await app.run_worker_async(
                concurrency=JOBS_AT_ONCE, delete_jobs="always", update_heartbeat_interval=HEARTBEAT_S
            )

    with app.replace_connector(DjangoConnector().get_worker_connector()):
        asyncio.run(work())


def running_workers() -> int:
    recently = Now() - datetime.timedelta(seconds=3 * HEARTBEAT_S)
    return ProcrastinateWorker.objects.filter(last_heartbeat__gt=recently).count()


@contextmanager
def supervised_worker() -> Iterator[None]:
    """A worker that is started again when it dies, and that does not outlive this process."""
    leaving = threading.Event()
    keeper = threading.Thread(target=_keep_worker, args=[leaving], name="worker-keeper")
    keeper.start()
    try:
        yield
    finally:
        leaving.set()
        keeper.join()


def _keep_worker(leaving: threading.Event) -> None:
    while True:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "ragsite", "worker", "--exit-with-parent"],
            stdin=subprocess.PIPE,
            env=child_environment(),
        ) as worker:
            while worker.poll() is None and not leaving.wait(0.2):
                pass
        # Leaving the block closed the worker's input, and waited for it to exit.
        if leaving.wait(RESTART_PAUSE_S):
            return
        print(
            gettext("The worker stopped (status {status}); starting it again.").format(status=worker.returncode),
            file=sys.stderr,
        )


def _exit_when_input_closes() -> None:
    """The pipe closes however the parent ends, SIGKILL included."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_S)
    os._exit(0)
