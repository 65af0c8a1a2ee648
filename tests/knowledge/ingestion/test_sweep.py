import datetime

import pytest
from django.db import connection
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateJob

from chat.actions.evaluations import RUN_TASK
from chat.evaluation import sweeping as chat_sweeping
from chat.models import EvalRun, EvalSet
from knowledge.actions.documents import reprocess_document
from knowledge.actions.embedding_models import add_space
from knowledge.actions.purging import purge_documents
from knowledge.actions.sources import save_source
from knowledge.ingestion import pipeline
from knowledge.ingestion.scratch import scratch_folder
from knowledge.ingestion.sweeping import requeue_missing_vectors, sweep
from knowledge.models import Chunk, Collection, Document, Embedding, EmbeddingSpace, Extraction, Source
from knowledge.queries.backlog import backlog
from ragsite.accounts.identity import OPERATOR
from ragsite.inference.presets import ENGLISH
from ragsite.operations.workers import running_here
from tests.support.archives import zipped
from tests.support.documents import LEAVE, PARKING, publish, queue, run_jobs, state_of
from tests.support.endpoint import FINISH
from tests.support.waiting import wait_for
from tests.support.workers import real_worker

pytestmark = pytest.mark.usefixtures("database")

NO_PERIODIC_JOBS = """
import asyncio
from procrastinate.periodic import PeriodicDeferrer
PeriodicDeferrer.worker = lambda _: asyncio.Event().wait()
"""


def lose_jobs():
    connection.cursor().execute("DELETE FROM procrastinate_jobs")


def swept():
    """The jobs after two sweeps, of which the second must add nothing."""
    for _ in range(2):
        sweep()
        chat_sweeping.sweep()
    return sorted(ProcrastinateJob.objects.values_list("task_name", flat=True))


def test_lost_readings_are_queued_once_and_live_ones_are_left_alone():
    archive = queue("notes.zip", zipped({"a.md": "The boiler is in the cellar."}))
    pipeline.ingest(archive.newest_extraction_id)
    assert swept() == ["knowledge.finish_archive", "knowledge.ingest", "knowledge.ingest"]
    lose_jobs()
    live = queue("parking.md", PARKING)
    connection.cursor().execute("UPDATE procrastinate_jobs SET status = 'doing'")
    assert swept() == ["knowledge.ingest"] * 3
    run_jobs()
    assert [state_of(each).status for each in (archive, live)] == ["ready", "ready"]
    assert (Extraction.objects.filter(status="ready").count(), swept()) == (3, [])


def test_a_lost_reading_that_was_replaced_is_not_counted_and_is_failed():
    document = queue("parking.md", PARKING)
    lose_jobs()
    reprocess_document(OPERATOR, document)
    documents = Document.objects.all()
    assert (backlog(1, documents).left, backlog(1, documents).total) == (1, 1)
    run_jobs()
    assert (backlog(1, documents).left, swept()) == (0, [])
    assert list(Extraction.objects.order_by("pk").values_list("status", flat=True)) == ["failed", "ready"]


def test_lost_purges_syncs_and_changes_of_model_are_finished():
    purged, kept = publish("leave.md", LEAVE), publish("parking.md", PARKING)
    purge_documents(OPERATOR, Document.objects.filter(pk=purged.pk))
    space = add_space(OPERATOR, ENGLISH.embedder)
    save_source(OPERATOR, Source(name="Share", kind="folder", collection=kept.collection), {})
    lose_jobs()
    assert swept() == ["chat.purge_document", "knowledge.fill_space", "knowledge.sync_source"]
    run_jobs()
    assert (Document.objects.get(), EmbeddingSpace.objects.get(is_active=True)) == (kept, space)
    assert (Source.objects.get().activity, swept()) == ("idle", [])


@pytest.mark.parametrize("reply", [["About the car park.", FINISH], (401, {})], ids=["written", "refused"])
def test_lost_contexts_are_asked_for_once(endpoint, reply):
    document = queue("parking.md", PARKING)
    Collection.objects.update(writes_context=True)
    pipeline.ingest(document.newest_extraction_id)
    lose_jobs()
    assert swept() == ["knowledge.contextualize"]
    endpoint.will(reply)
    run_jobs()
    assert bool(Chunk.objects.get().generated_context) == isinstance(reply, list)
    assert swept() == []


def test_lost_vectors_are_queued_once():
    publish("parking.md", PARKING)
    Embedding.objects.all().delete()
    for _ in range(2):
        requeue_missing_vectors()
    assert ProcrastinateJob.objects.count() == 1
    run_jobs()
    assert Embedding.objects.count() == 1


def test_lost_evaluations_are_queued_but_not_one_that_a_command_is_running():
    eval_set = EvalSet.objects.create(name="HR", generating=3)
    run = EvalRun.objects.create(eval_set=eval_set, options={}, with_answers=False, case_count=1)
    EvalRun.objects.update(created_at=timezone.now() - datetime.timedelta(hours=1))
    with running_here(RUN_TASK, run.pk):
        assert swept() == ["chat.generate_case"]
    assert wait_for(lambda: "chat.advance_run" in swept())
    assert swept() == ["chat.advance_run", "chat.generate_case"]


@pytest.mark.parametrize("by", ["sweep", "purge"])
def test_scratch_that_no_job_owns_is_removed(settings, by):
    document = publish("parking.md", PARKING)
    with scratch_folder(0) as owned:
        (left := settings.DATA_DIR / "scratch" / f"{document.newest_extraction_id}-killed").mkdir()
        (left / "original").write_text(PARKING)
        if by == "purge":
            purge_documents(OPERATOR, Document.objects.all())
            run_jobs()
        else:
            sweep()
        assert list(left.parent.iterdir()) == [owned]
    assert not owned.exists()


def test_a_worker_sweeps_when_it_starts():
    document = queue("parking.md", PARKING)
    lose_jobs()
    with real_worker(NO_PERIODIC_JOBS):
        assert wait_for(lambda: state_of(document).status == "ready")
