import io
import re
import zipfile

import pytest
from django.db import connection, transaction
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from knowledge.actions.reading import INGEST_TASK
from knowledge.models import Extraction
from ragsite.console.workers import SLOTS, running_workers
from ragsite.jobs import Queue, enqueue
from tests.support.documents import PARKING, found, queue, state_of
from tests.support.processes import ROOT
from tests.support.waiting import wait_for
from tests.support.workers import real_worker

pytestmark = pytest.mark.usefixtures("database")

# Keeps each transaction that queues a reading open, so that a job which commits ahead of its rows finds none.
SLOW_COMMITS = """
import time
from knowledge.actions import reading
enqueue = reading.enqueue
reading.enqueue = lambda *arguments, **options: (enqueue(*arguments, **options), time.sleep(0.3))
"""


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def open_jobs():
    return ProcrastinateJob.objects.filter(queueing_lock=None)


def test_a_job_is_rolled_back_with_its_transaction():
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        enqueue(INGEST_TASK, extraction_id=1)
        assert ProcrastinateJob.objects.get().queue_name == Queue.INGESTION
        raise ZeroDivisionError
    assert not ProcrastinateJob.objects.exists()


def test_nothing_defers_a_job_but_enqueue():
    deferring = re.compile(r"configure_task|\.configure\(|batch_defer|defer_async|defer_job|\.defer\(\s*(\)|\w+=|\*\*)")
    sources = [path for package in ("ragsite", "knowledge", "chat") for path in (ROOT / package).rglob("*.py")]
    assert len(sources) > 100
    assert [path for path in sources if deferring.search(path.read_text())] == []


def test_every_task_is_in_a_queue_that_has_slots():
    declared = {task.queue for name, task in app.tasks.items() if "procrastinate" not in name}
    assert declared <= {name for queues in SLOTS for name in queues} == set(Queue)


def test_the_real_worker_runs_the_jobs_that_it_queues_and_those_of_an_earlier_release():
    archive = queue("notes.zip", zipped({f"{n}.md": f"# Note {n}\n\nLocker {n} is blue." for n in range(3)}))
    earlier = queue("parking.md", PARKING)
    with connection.cursor() as cursor:
        cursor.execute("UPDATE procrastinate_jobs SET queue_name = 'default'")
    with real_worker(SLOW_COMMITS) as worker:
        wait_for(lambda: not open_jobs().exists())
        assert running_workers() == 1
    assert (worker.returncode, running_workers()) == (0, 0)
    assert not Extraction.objects.filter(status__in=Extraction.PENDING).exists()
    assert (state_of(archive).status, state_of(earlier).status) == ("ready", "ready")
    assert found("blue locker").count("is blue") == 3
