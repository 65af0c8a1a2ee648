"""What holds for every source, on a folder."""

import datetime
import os
import shutil

import pytest
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateJob

from knowledge.actions.documents import withdraw_document
from knowledge.actions.purging import purge_documents
from knowledge.actions.sources import request_due_syncs
from knowledge.models import Document, Source
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import LEAVE, PARKING, found, move, publish, state_of
from tests.support.files import archive
from tests.support.sources import add_source, serving, sync

BOTH = {"hr/leave.md": 1, "parking.md": 1}


@pytest.fixture
def folder(tmp_path, settings, database):
    settings.SOURCE_ROOTS = [tmp_path / "shares"]
    folder = tmp_path / "shares/docs"
    (folder / "hr").mkdir(parents=True)
    (folder / "hr/leave.md").write_text(LEAVE)
    (folder / "parking.md").write_text(PARKING)
    (folder / "~$lock.docx").write_text("litter")
    return folder


def test_a_file_has_the_date_of_its_last_change_unless_it_states_one(folder):
    (folder / "parking.md").write_text(f"Effective 1 May 2020\n\n{PARKING}")
    for name in BOTH:
        os.utime(folder / name, (0, datetime.datetime(2021, 6, 15, 12).timestamp()))
    (folder / "new.md").write_text("Written today.")
    add_source("folder", folder=str(folder))
    assert [
        (str(state.effective_date), state.date_source) for state in map(state_of, Document.objects.order_by("path"))
    ] == [*(("2021-06-15", "source"), (str(timezone.localdate()), "upload"), ("2020-05-01", "stated"))]


def test_new_changed_and_removed_files_are_followed(folder):
    source = add_source("folder", folder=str(folder))
    assert (source.health, source.summary, serving()) == ("good", "2 new.", BOTH)
    assert sync(source).summary == "2 unchanged."
    before = (folder / "hr/leave.md").stat()
    (folder / "hr/leave.md").write_text(LEAVE.replace("27", "30"))
    os.utime(folder / "hr/leave.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "parking.md").unlink()
    (folder / "more.zip").write_bytes(archive({"lunch.md": "Soup is served at noon."}))
    assert sync(source).summary == "1 new, 1 changed, 1 withdrawn."
    assert serving() == {"hr/leave.md": 2, "more.zip": 1, "more.zip/lunch.md": 1}
    (folder / "parking.md").write_text(PARKING)
    (folder / "more.zip").unlink()
    sync(source)
    assert serving() == {"hr/leave.md": 2, "parking.md": 1}


def test_a_source_that_is_gone_or_suddenly_empty_deletes_nothing_until_confirmed(folder):
    source = add_source("folder", folder=str(folder))
    shutil.rmtree(folder)
    assert (sync(source).health, "is mounted" in source.summary, serving()) == ("unreachable", True, BOTH)
    folder.mkdir()
    assert (sync(source).health, source.held_removals, serving()) == ("warning", 2, BOTH)
    assert "suddenly empty" in source.problems[0]
    sync(source, accept_removals=2)
    assert serving() == {}


def test_losing_most_files_at_once_is_not_believed_either(folder):
    for number in range(10):
        (folder / f"hr/{number}.txt").write_text(f"Note {number}.")
    source = add_source("folder", folder=str(folder))
    shutil.rmtree(folder / "hr")
    assert (sync(source).held_removals, len(serving())) == (11, 12)


def test_a_file_that_turns_bad_keeps_its_old_version(folder):
    source = add_source("folder", folder=str(folder))
    (folder / "parking.md").write_text("")
    assert (sync(source).problems, serving()) == (["parking.md: The file is empty, so it holds no text."], BOTH)


def test_nothing_outside_the_allowed_folder_is_read(folder, tmp_path, settings):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/secret.txt").write_text("The code is zanzibar.")
    (folder / "link.txt").symlink_to(tmp_path / "private/secret.txt")
    (folder / "linked").symlink_to(tmp_path / "private")
    os.mkfifo(folder / "pipe.txt")
    source = add_source("folder", folder=str(folder))
    assert [problem.split(":")[0] for problem in source.problems] == ["linked", "link.txt", "pipe.txt"]
    for number, path in enumerate([tmp_path / "private", folder / "../../private", folder / "linked"]):
        assert "must lie under" in add_source("folder", f"Other {number}", folder=str(path)).summary
    settings.SOURCE_ROOTS = []
    assert ("RAGSITE_SOURCE_ROOTS" in sync(source).summary, serving()) == (True, BOTH)


def test_what_an_admin_withdrew_purged_or_moved_stays_so(folder, people):
    (folder / "pay.md").write_text("The bonus is 500.")
    source = add_source("folder", folder=str(folder))
    withdraw_document(OPERATOR, Document.objects.get(path="parking.md"))
    purge_documents(OPERATOR, Document.objects.filter(path="hr/leave.md"))
    move(Document.objects.get(path="pay.md"), "Closed")
    for name in ("parking.md", "hr/leave.md", "pay.md"):
        (folder / name).write_text("Changed.")
    sync(source)
    assert (serving(), found("changed", people.eli)) == ({"pay.md": 2}, "")


def test_a_small_source_that_loses_most_of_its_files_stops_and_changes_nothing(folder):
    (folder / "lunch.md").write_text("Soup is served at noon.")
    source = add_source("folder", folder=str(folder))
    for name in ("lunch.md", "parking.md"):
        (folder / name).unlink()
    (folder / "hr/leave.md").write_text("Changed.")
    assert (sync(source).held_removals, serving()) == (2, BOTH | {"lunch.md": 1})
    assert (sync(source, accept_removals=2).health, serving()) == ("good", {"hr/leave.md": 2})


def test_renaming_everything_keeps_the_documents(folder):
    source = add_source("folder", folder=str(folder))
    before = set(Document.objects.values_list("pk", flat=True))
    (folder / "hr").rename(folder / "people")
    (folder / "parking.md").rename(folder / "cars.md")
    assert (sync(source).summary, serving()) == ("2 renamed.", {"people/leave.md": 1, "cars.md": 1})
    assert (sync(source).summary, set(Document.objects.values_list("pk", flat=True))) == ("2 unchanged.", before)


def test_a_source_leaves_other_origins_documents_alone(folder):
    uploaded = publish("lunch.md", "Soup is served at noon.")
    source = add_source("folder", folder=str(folder))
    (folder / "lunch.md").write_text("Salad is served at one.")
    assert "a document of its own" in sync(source).problems[0]
    assert serving() == BOTH | {"lunch.md": 1, "Shared/lunch.md": 1}
    (folder / "lunch.md").unlink()
    sync(source)
    assert (serving(), state_of(uploaded).version) == (BOTH | {"lunch.md": 1}, 1)
    add_source("folder", "Twin", folder=str(folder / "hr"))
    assert serving().keys() - BOTH.keys() == {"lunch.md", "leave.md"}


def test_a_source_that_is_set_up_again_takes_its_documents_back(folder):
    add_source("folder", folder=str(folder)).delete()
    (folder / "parking.md").write_text("Changed.")
    add_source("folder", "Again", folder=str(folder))
    assert serving() == BOTH | {"parking.md": 2}


def test_the_schedule(folder):
    add_source("folder", folder=str(folder))
    for interval, minutes_ago, jobs in [(60, 59, 0), (0, 9999, 0), (60, 61, 1), (60, 61, 1)]:
        Source.objects.update(interval=interval, synced_at=timezone.now() - datetime.timedelta(minutes=minutes_ago))
        request_due_syncs()
        assert ProcrastinateJob.objects.count() == jobs
