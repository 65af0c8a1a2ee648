import re

import pytest
from django.db import transaction
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from knowledge.actions.purging import purge_documents
from knowledge.actions.reading import BURST, INGEST_TASK, TooSlowForUploadSlot
from knowledge.ingestion import pipeline
from knowledge.models import Document, Extraction
from ragsite.accounts.identity import OPERATOR
from ragsite.jobs import Queue, enqueue
from ragsite.operations.workers import SLOTS, running_workers
from tests.support.archives import zipped
from tests.support.clients import api_client
from tests.support.documents import PARKING, found, publish, queue, state_of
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


def open_jobs():
    return ProcrastinateJob.objects.filter(queueing_lock=None)


def test_a_job_is_rolled_back_with_its_transaction():
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        enqueue(INGEST_TASK, extraction_id=1)
        assert ProcrastinateJob.objects.get().queue_name == Queue.INGESTION
        raise ZeroDivisionError
    assert not ProcrastinateJob.objects.exists()


def test_nothing_defers_a_job_but_enqueue():
    deferring = re.compile(
        r"configure_task|(?<!settings)\.configure\(|batch_defer|defer_async|defer_job|\.defer\(\s*(\)|\w+=|\*\*)"
    )
    sources = [path for package in ("ragsite", "knowledge", "chat") for path in (ROOT / package).rglob("*.py")]
    assert len(sources) > 100
    assert [path for path in sources if deferring.search(path.read_text())] == []


def test_every_task_is_in_a_queue_that_has_slots():
    declared = {task.queue for name, task in app.tasks.items() if "procrastinate" not in name}
    assert declared <= {name for queues in SLOTS for name in queues} == set(Queue)


def test_the_real_worker_runs_the_jobs_that_it_queues_and_those_that_were_waiting():
    archive = queue("notes.zip", zipped({f"{n}.md": f"# Note {n}\n\nLocker {n} is blue." for n in range(3)}))
    earlier = queue("parking.md", PARKING)
    with real_worker(SLOW_COMMITS) as worker:
        wait_for(lambda: not open_jobs().exists())
        assert running_workers() == 1
    assert (worker.returncode, running_workers()) == (0, 0)
    assert not Extraction.objects.filter(status__in=Extraction.PENDING).exists()
    assert (state_of(archive).status, state_of(earlier).status) == ("ready", "ready")
    assert found("blue locker").count("is blue") == 3


def upload(site, user, name, content):
    reply = api_client(site, user).post("/documents", files={"file": (name, content)})
    return Document.objects.get(pk=reply.raise_for_status().json()["id"])


def place_of(document):
    job = ProcrastinateJob.objects.get(task_name=INGEST_TASK, args__extraction_id=document.newest_extraction_id)
    return job.queue_name, job.priority


def test_of_a_burst_of_uploads_only_the_latest_stay_in_front(site, people):
    burst = [upload(site, people.admin, f"{n}.txt", f"Note {n}".encode()) for n in range(BURST + 2)]
    large = upload(site, people.admin, "large.txt", b"word " * 300_000)
    assert [place_of(each) for each in burst] == [("ingestion", 0)] * 2 + [("uploads", 3)] * BURST
    small = upload(site, people.admin, "small.txt", b"word " * 10_000)
    assert (place_of(small), place_of(large)) == (("uploads", 2), ("ingestion", 1))


def test_a_single_purge_goes_ahead_of_a_bulk_one():
    *_, last = [queue(f"{n}.txt", f"Note {n}".encode()) for n in range(22)]
    purge_documents(OPERATOR, Document.objects.exclude(pk=last.pk))
    purge_documents(OPERATOR, Document.objects.filter(pk=last.pk))
    first = ProcrastinateJob.objects.filter(queue_name=Queue.PURGES).order_by("-priority", "id").first()
    assert first.args == {"document_id": str(last.pk)}


def test_a_small_archive_of_many_files_leaves_the_kept_slot_before_it_adds_any():
    archive = queue("many.zip", zipped({f"{n}.txt": f"Note {n}" for n in range(pipeline.QUICK_MEMBERS + 1)}))
    with pytest.raises(TooSlowForUploadSlot):
        pipeline.ingest(archive.newest_extraction_id, must_be_quick=True)
    assert (state_of(archive).status, Document.objects.count()) == ("queued", 1)


# The parser of a file named scan-… waits for ever on a pipe, as it would for hours on a long scan.
ENDLESS_SCANS = """
import os
from knowledge.ingestion import pipeline
pipeline.QUICK_S = 0
parse = pipeline.parser.parse
def parse_for_ever(request, on_progress):
    if request.filename.startswith("scan"):
        request.path.rename(request.scratch / "copy")
        os.mkfifo(request.path)
    return parse(request, on_progress)
pipeline.parser.parse = parse_for_ever
"""


def test_an_upload_and_a_purge_pass_endless_scans_and_a_purged_scan_leaves_no_copy(site, people, settings):
    def copies():
        return {path.read_text() for path in (settings.DATA_DIR / "scratch").glob("*/copy")}

    def purge(document):
        purge_documents(OPERATOR, Document.objects.filter(pk=document.pk))
        wait_for(lambda: not Document.objects.filter(pk=document.pk).exists())

    parking = publish("parking.md", PARKING)
    scans = [upload(site, people.admin, f"scan-{n}.txt", f"Scan {n}".encode()) for n in range(3)]
    with real_worker(ENDLESS_SCANS):
        wait_for(lambda: Extraction.objects.filter(status="processing").count() == 3)  # Every slot for reading.
        note = upload(site, people.admin, "note.txt", b"The gate code is on the fridge.")
        wait_for(lambda: state_of(note).status == "ready")
        assert sorted(state_of(scan).status for scan in scans) == ["processing", "processing", "queued"]
        purge(parking)
        assert len(copies()) == 2
        for scan in scans:
            purge(scan)
        wait_for(lambda: not list((settings.DATA_DIR / "scratch").iterdir()) and not open_jobs().exists())
