"""Runs the worker process, and supervises one as a child."""

import asyncio
import datetime
import gc
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db.models.functions import Now
from django.utils.translation import gettext
from procrastinate import signals
from procrastinate.contrib.django import app
from procrastinate.contrib.django.django_connector import DjangoConnector
from procrastinate.contrib.django.models import ProcrastinateWorker

from chat import tasks as chat_tasks
from knowledge import tasks as knowledge_tasks
from knowledge.ingestion import scratch
from ragsite.inference import judge
from ragsite.jobs import Queue, enqueue, slot_queues
from ragsite.operations.preparation import connect_directly
from ragsite.runtime.children import child_environment, follow_parent
from ragsite.runtime.database import release_connection

HEARTBEAT_S = 3
POLL_S = 1  # For jobs that were scheduled for later. A new job wakes its slot at once.
GRACE_S = 5  # For the jobs in hand. One that takes longer is picked up again after the next start.
RESTART_PAUSE_S = 2
JUDGE_IDLE_S = 30  # Few jobs need its gigabyte, and it loads again in two seconds.
# The queues that share slots, and how many jobs they run at once.
SLOTS = {
    (Queue.UPLOADS,): 1,
    (Queue.UPLOADS, Queue.INGESTION): 2,  # While one waits for its parser, the other keeps the embedder busy.
    (Queue.SYNCING,): 2,
    (Queue.PERMISSIONS,): 2,
    (Queue.MODELS,): 2,
    (Queue.PURGES,): 1,
    (Queue.UPKEEP,): 3,
}
AT_START = [knowledge_tasks.SWEEP_TASK, knowledge_tasks.ORPHANS_TASK, chat_tasks.SWEEP_TASK]


def run_worker(exit_with_parent: bool) -> None:
    if exit_with_parent:
        follow_parent(GRACE_S)
    os.nice(15)  # Questions come first, even those of heavy users.
    gc.set_threshold(50_000)  # With the default of 700, a long file's blocks are scanned again and again.
    scratch.remove_unowned_folders()  # Here, since the sweep may run on another machine.
    for name in AT_START:
        enqueue(name)
    release_connection()
    threading.Thread(target=_unload_idle_judge, name="judge-keeper", daemon=True).start()
    with app.replace_connector(DjangoConnector().get_worker_connector()):
        asyncio.run(_work())


def _unload_idle_judge() -> None:
    while True:
        time.sleep(JUDGE_IDLE_S)
        judge.unload_if_unused()


async def _work() -> None:
    """Run a procrastinate worker for each entry of `SLOTS`, until a signal comes or one of them ends."""
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(sum(SLOTS.values()) + 2))  # The default may have too few threads.
    async with app.open_async():
        workers = [asyncio.create_task(_serve(queues, slots)) for queues, slots in SLOTS.items()]
        signalled = asyncio.Event()
        with signals.on_stop(signalled.set):
            await asyncio.wait([*workers, asyncio.create_task(signalled.wait())], return_when=asyncio.FIRST_COMPLETED)
            for worker in workers:
                worker.cancel()  # It finishes the jobs in hand.
            # When some slots have failed, a long job must not keep the process from being started again.
            _, busy = await asyncio.wait(workers, timeout=None if signalled.is_set() else GRACE_S)
            if busy:
                os._exit(1)
    for worker in workers:
        if not worker.cancelled():
            worker.result()


async def _serve(queues: tuple[Queue, ...], slots: int) -> None:
    slot_queues.set(queues)
    await app.run_worker_async(
        queues=list(map(str, queues)),
        concurrency=slots,
        delete_jobs="always",
        update_heartbeat_interval=HEARTBEAT_S,
        fetch_job_polling_interval=POLL_S,
        install_signal_handlers=False,
    )


def running_workers() -> int:
    """Return the number of worker processes. Each has a row for every entry of `SLOTS`."""
    recently = Now() - datetime.timedelta(seconds=3 * HEARTBEAT_S)
    return math.ceil(ProcrastinateWorker.objects.filter(last_heartbeat__gt=recently).count() / len(SLOTS))


@contextmanager
def running_here(task_name: str, key: object) -> Iterator[None]:
    """Keep the sweep from queueing work that this process does itself. The claim ends with the process."""
    with connect_directly() as direct:
        direct.execute("SELECT pg_advisory_lock(hashtext(%s), hashtext(%s))", [task_name, str(key)])
        yield


@contextmanager
def supervised_worker() -> Iterator[None]:
    """Run a worker during the block. It is started again when it dies, and does not outlive this process."""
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
            process_group=0,  # Ctrl-C would otherwise reach it too, and cut its orderly stop short.
        ) as worker:
            while worker.poll() is None and not leaving.wait(0.2):
                pass
        # Leaving the block closed the worker's input, and waited for it to exit.
        if leaving.wait(RESTART_PAUSE_S):
            return
        message = gettext("The worker stopped (status {status}); starting it again.")
        print(message.format(status=worker.returncode), file=sys.stderr)
