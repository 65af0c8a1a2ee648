"""Writes are led to /dev/full, on which the kernel reports a full disk."""

import os
import resource
import tempfile
from pathlib import Path

import pytest
from django.db import connection

from knowledge.ingestion import pipeline
from knowledge.models import Document
from knowledge.parsing.dispatch import as_unreadable
from knowledge.parsing.formats import detect_format
from knowledge.parsing.reading import Context
from ragsite.errors import SetupError
from tests.support.clients import api_client
from tests.support.documents import LEAVE, publish, queue, run_jobs, state_of

FULL = Path("/dev/full")
pytestmark = pytest.mark.skipif(not FULL.exists(), reason="This system has no /dev/full.")
LARGE = LEAVE.encode() + b" " * 3_000_000  # So that Django spools it to disk.


def fill(monkeypatch, is_on_full_disk):
    real_open = os.open

    def open_on_full_disk(path, flags, *arguments, **options):
        descriptor = real_open(path, flags, *arguments, **options)
        if flags & (os.O_WRONLY | os.O_RDWR) and is_on_full_disk(str(path)):
            with FULL.open("r+b") as full:
                os.dup2(full.fileno(), descriptor)
        return descriptor

    monkeypatch.setattr(os, "open", open_on_full_disk)


@pytest.mark.parametrize("place", ["request", "upload", "original"])
def test_an_upload_is_refused_with_the_cause_and_works_once_there_is_room(site, people, settings, monkeypatch, place):
    api, originals = api_client(site, people.admin), set(settings.MEDIA_ROOT.rglob("*/*"))
    upload = {
        "file": ("leave.md", b"Small, so written and not moved." if place == "original" else LARGE + place.encode())
    }
    tests = {
        "request": lambda path: path.startswith(tempfile.gettempdir()) and "ragsite" not in path,
        "upload": lambda path: ".upload" in path,
        "original": lambda path: path.startswith(str(settings.MEDIA_ROOT)),
    }
    with monkeypatch.context() as disk:
        fill(disk, tests[place])
        reply = api.post("/documents", files=upload)
    assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (507, True)
    assert (Document.objects.count(), set(settings.MEDIA_ROOT.rglob("*/*"))) == (0, originals)
    assert api.post("/documents", files=upload).json()["status"] == "queued"


@pytest.mark.parametrize(
    ("condition", "status", "words"), [("disk_full", 507, "full"), ("admin_shutdown", 503, "unavailable")]
)
def test_the_databases_own_trouble_is_named(site, people, monkeypatch, condition, status, words):
    def fail(*_, **__):
        connection.cursor().execute(f"DO 'BEGIN RAISE {condition}; END'")

    monkeypatch.setattr("knowledge.actions.reading.enqueue", fail)
    reply = api_client(site, people.admin).post("/documents", files={"file": ("leave.md", LEAVE.encode())})
    assert (reply.status_code, words in reply.json()["detail"], Document.objects.count()) == (status, True, 0)


def test_reading_fails_with_the_cause_and_does_not_blame_the_file(database, monkeypatch, tmp_path):
    monkeypatch.setattr(pipeline.parser, "parse", lambda *_: FULL.write_text("x"))
    assert "disk filled up" in state_of(publish("leave.md", LEAVE)).error
    (path := tmp_path / "leave.md").write_text(LEAVE)
    with (
        pytest.raises(SetupError, match="disk filled up"),
        as_unreadable(detect_format(path, path.name, Context(["eng"]))),
    ):
        FULL.write_text("x")


@pytest.mark.parametrize("size", [300_000, 3_000_000], ids=["held in memory", "spooled"])
def test_an_upload_past_the_systems_limit_on_files_is_refused_with_the_cause(site, people, settings, size):
    api, originals = api_client(site, people.admin), set(settings.MEDIA_ROOT.rglob("*/*"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        reply = api.post("/documents", files={"file": ("leave.md", b"x" * size)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (reply.status_code, "limits the size of files" in reply.json()["detail"]) == (507, True)
    assert (Document.objects.count(), set(settings.MEDIA_ROOT.rglob("*/*"))) == (0, originals)


def test_a_scratch_folder_that_cannot_be_written_is_named(database, settings, tmp_path, monkeypatch):
    document = queue("leave.md", LEAVE)
    monkeypatch.setattr("knowledge.ingestion.scratch._root", lambda: tmp_path / "scratch")
    (tmp_path / "scratch").touch()  # Unlike permissions, this stops root too.
    run_jobs()
    assert "cannot write in scratch/" in state_of(document).error
