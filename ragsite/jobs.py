"""The job queue. `enqueue` is the only way in, so that a job commits or rolls back with the rows it is about."""

import json
from enum import StrEnum
from typing import Any

from django.db import connection
from procrastinate.contrib.django import app


class Queue(StrEnum):
    """Each has slots of its own in every worker, so a backlog in one delays no other."""

    UPLOADS = "uploads"  # Small files that were uploaded singly.
    INGESTION = "ingestion"
    SYNCING = "syncing"
    MODELS = "models"
    PURGES = "purges"
    UPKEEP = "upkeep"


def enqueue(
    name: str, *, delay_s: float = 0, queue: Queue | None = None, priority: int | None = None, **arguments: Any
) -> None:
    """Adds a job in the caller's transaction. Queue and priority default to those of the task's declaration.

    If the task has a queueing lock and such a job is waiting already, nothing is added.
    """
    task = app.tasks[name]
    # Inside a worker, procrastinate's own `defer` would write through another connection, and commit at once.
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO procrastinate_jobs (task_name, queue_name, priority, lock, queueing_lock, args, scheduled_at) "
            "VALUES (%s, %s, %s, %s, %s, %s, clock_timestamp() + make_interval(secs => %s)) ON CONFLICT DO NOTHING",
            [
                name,
                str(queue or task.queue),
                task.priority if priority is None else priority,
                task.lock,
                task.queueing_lock,
                json.dumps(arguments),
                delay_s or None,
            ],
        )


def adopt_stray_jobs() -> None:
    """Moves jobs from queues that no worker serves, such as an earlier release's, to those of their tasks."""
    declared = {name: task.queue for name, task in app.tasks.items() if task.queue in list(Queue)}
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE procrastinate_jobs SET queue_name = coalesce(%s::jsonb ->> task_name, %s) "
            "WHERE queue_name <> ALL(%s)",
            [json.dumps(declared), str(Queue.UPKEEP), list(map(str, Queue))],
        )
