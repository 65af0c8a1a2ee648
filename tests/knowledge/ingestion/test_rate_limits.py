import datetime
import email.utils
from contextlib import suppress

import pytest
from django.template.loader import render_to_string
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateJob

from knowledge.actions.embedding_models import add_space
from knowledge.actions.purging import purge_documents
from knowledge.admin.embedding_models import reembedding
from knowledge.ingestion import pipeline
from knowledge.models import Checkpoint, Chunk, Document, Embedding, EmbeddingSpace, Extraction, PendingVector
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import Throttled
from ragsite.inference import batching, embedders
from tests.support.documents import found, publish, queue, run_jobs, state_of
from tests.support.encoders import EncoderServer
from tests.support.waiting import wait_for
from tests.support.workers import real_worker

PASSAGES = 70
ROOMS = "# Rooms\n\n" + "\n\n".join(f"## Room {n}\n\nRoom {n} seats {n + 3} people." for n in range(PASSAGES))


@pytest.fixture
def server(database, settings, monkeypatch):
    monkeypatch.setattr(batching, "SHARED_PAUSE_S", 0)  # `run_jobs` does not wait either.
    with EncoderServer() as server:
        settings.EMBEDDING_URL, settings.EMBEDDING_API_KEY, server.retry_after = f"{server.url}/v1", "sesame", "54"
        yield server
    embedders.remote_embedder.cache_clear()


def use(server):
    add_space(OPERATOR, "small", is_remote=True)
    run_jobs()
    server.embedded.clear()


def allow(server, count):
    """Lets so many more passages through, as at the start of a minute."""
    limit = len(server.embedded) + count
    server.admits = lambda texts: len(server.embedded) + len(texts) <= limit


def minutes_until_done(server, each_minute):
    for minute in range(1, 30):
        allow(server, each_minute)
        with suppress(Throttled):
            run_jobs()
            return minute
    raise AssertionError("it never finished")


def test_a_file_resumes_where_it_was_stopped_and_shows_its_wait(server, monkeypatch):
    use(server)
    document = queue("rooms.md", ROOMS)
    allow(server, 40)
    with pytest.raises(Throttled) as refusal:
        run_jobs()
    assert refusal.value.retry_after_s == 54
    shown = render_to_string("admin/knowledge/_status.html", {"extraction": Extraction.objects.get()})
    assert all(words in shown for words in ("Embedding, 46%", "asked Ragsite to wait", "Next try"))
    monkeypatch.setattr(pipeline.parser, "parse", lambda *_: pytest.fail("It was parsed again."))
    assert minutes_until_done(server, 40) == 1
    assert (state_of(document).chunks, len(server.embedded), Embedding.objects.count()) == (PASSAGES,) * 3
    assert (Checkpoint.objects.count(), PendingVector.objects.count(), Extraction.objects.get().retry_at) == (
        0,
        0,
        None,
    )
    allow(server, 10)
    assert found("Room 7 seats", reranked=0).startswith("Room 7 seats 10")


@pytest.mark.parametrize(("retry_after", "minutes"), [("60", 12), ("86400", 10)])
def test_a_batch_that_never_fits_is_shrunk(server, retry_after, minutes):
    use(server)
    document, server.retry_after = queue("rooms.md", ROOMS), retry_after
    assert minutes_until_done(server, 10) <= minutes
    assert (state_of(document).status, len(server.embedded)) == ("ready", PASSAGES)


def test_other_files_heed_the_same_wait(server, monkeypatch):
    use(server)
    monkeypatch.setattr(batching, "SHARED_PAUSE_S", 60)
    allow(server, 0)
    server.paths.clear()
    for name in ("a.txt", "b.txt"):
        with pytest.raises(Throttled):
            pipeline.ingest(queue(name, name.encode()).newest_extraction_id)
    assert len(server.paths) == 1


def test_a_change_of_model_resumes_too(server):
    publish("rooms.md", ROOMS)
    space = add_space(OPERATOR, "small", is_remote=True)
    allow(server, 40)
    with pytest.raises(Throttled):
        run_jobs()
    shown = render_to_string("admin/knowledge/_reembedding.html", {"reembedding": reembedding()})
    assert f"32 of {PASSAGES}" in shown and "asked Ragsite to wait" in shown
    server.embedded.clear()
    minutes_until_done(server, 40)
    assert (EmbeddingSpace.objects.get(is_active=True), len(server.embedded)) == (space, PASSAGES - 32)


def test_the_worker_waits_until_the_named_time_and_a_purge_erases_what_it_kept(server, settings):
    use(server)
    named = timezone.now().replace(microsecond=0) + datetime.timedelta(minutes=9)
    server.retry_after = email.utils.format_datetime(named, usegmt=True)
    queue("rooms.md", ROOMS)
    allow(server, 40)
    prelude = f"settings.EMBEDDING_URL, settings.EMBEDDING_API_KEY = {settings.EMBEDDING_URL!r}, 'sesame'"
    with real_worker(prelude):
        job = wait_for(ProcrastinateJob.objects.filter(task_name="knowledge.ingest", attempts=1).first)
        assert named <= job.scheduled_at < named + datetime.timedelta(minutes=2)
        assert (Checkpoint.objects.count(), PendingVector.objects.count()) == (1, 32)
        purge_documents(OPERATOR, Document.objects.all())
        wait_for(lambda: not Document.objects.exists())
    assert (Checkpoint.objects.count(), PendingVector.objects.count(), Chunk.objects.count()) == (0, 0, 0)
