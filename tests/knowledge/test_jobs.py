import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from knowledge import ingestion, tasks
from knowledge.schemas import DocumentOut
from tests.support.documents import PARKING, publish, queue

pytestmark = pytest.mark.usefixtures("database")


def lose_worker():
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO procrastinate_workers (last_heartbeat) VALUES ('2020-01-01') RETURNING id")
        cursor.execute("UPDATE procrastinate_jobs SET status = 'doing', worker_id = %s", cursor.fetchone())

    async def sweep():
        async with app.open_async():
            await tasks.recover_jobs()

    with app.replace_connector(app.connector.get_worker_connector()):
        async_to_sync(sweep)()


def test_a_dead_workers_job_is_tried_again_but_not_for_ever():
    document = queue("parking.md", PARKING)
    for _ in range(tasks.MAX_ATTEMPTS - 1):
        lose_worker()
        assert ProcrastinateJob.objects.get().status == "todo"
    lose_worker()
    assert not ProcrastinateJob.objects.exists()
    assert "stopped 3 times" in DocumentOut.of(document).error


def test_an_unforeseen_error_fails_the_document_and_a_second_upload_retries(monkeypatch):
    monkeypatch.setattr(ingestion.chunking, "split", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in DocumentOut.of(publish("parking.md", PARKING)).error
    monkeypatch.undo()
    state = DocumentOut.of(publish("parking.md", PARKING))
    assert (state.status, state.version) == ("ready", 1)
