import io

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from knowledge.actions.documents import reprocess_document
from knowledge.models import Embedding
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import LEAVE, PARKING, publish, queue, run_jobs
from tests.support.processes import free_port


def doctor(*arguments):
    """Its report, and whether it failed."""
    output = io.StringIO()
    try:
        call_command("doctor", *arguments, stdout=output)
    except SystemExit as failure:
        return output.getvalue(), bool(failure.code)
    return output.getvalue(), False


def faults():
    report, failed = doctor()
    found = [line.removeprefix("FAULT").strip() for line in report.splitlines() if line.startswith("FAULT")]
    assert failed == bool(found)
    return found


@pytest.fixture
def leave(people):
    return publish("leave.md", LEAVE)


def test_advice_is_no_fault(leave):
    queue("parking.md", PARKING)
    report, failed = doctor()
    assert ("no HTTPS address" in report, "No worker is running" in report, failed) == (True, True, False)


def test_a_damaged_original_is_named_and_its_remedy_works(leave):
    with default_storage.open(leave.versions.get().original.name, "r+b") as file:
        file.write(b"X")
    assert (faults(), doctor("--quick")[1]) == (["Originals that are missing or damaged: leave.md"], False)
    publish("leave.md", LEAVE)
    assert faults() == []


def test_missing_vectors_and_lost_jobs_are_named_and_their_remedy_works(leave):
    parking = queue("parking.md", PARKING)
    Embedding.objects.first().delete()
    connection.cursor().execute("DELETE FROM procrastinate_jobs")
    assert faults() == [
        "Documents with passages that lack a vector: leave.md",
        "Documents that wait for a job which does not exist: parking.md",
    ]
    for document in (leave, parking):
        reprocess_document(OPERATOR, document)
    run_jobs()
    assert faults() == []


def test_a_job_that_keeps_failing_is_a_fault(leave):
    queue("parking.md", PARKING)
    connection.cursor().execute("UPDATE procrastinate_jobs SET attempts = 12, status = 'doing'")
    assert faults() == ["Jobs that fail again and again: knowledge.ingest"]
    assert "held by a worker that has died: 1" in doctor()[0]
    connection.cursor().execute("UPDATE knowledge_extraction SET retry_at = now() + interval '1 minute'")
    assert faults() == []  # It waits for a server's rate limit.


def test_servers_models_and_settings(leave, settings, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    settings.JUDGE_MODEL, settings.SECRET_KEY = str(tmp_path), "short"
    settings.OIDC_URL = settings.LLM_URL = f"http://127.0.0.1:{free_port()}"
    expected = [
        "short enough to guess",
        "no identity provider",
        "is damaged: model.safetensors",
        "could not be reached",
    ]
    assert all(words in found for words, found in zip(expected, faults(), strict=True))
