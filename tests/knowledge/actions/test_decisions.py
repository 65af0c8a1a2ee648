"""A move, narrowing, withdrawal or purge stands when the file comes back, by whatever way."""

from contextlib import suppress

import pytest
from django.conf import settings as django_settings
from django.contrib.auth.models import Group

from knowledge.actions.collections import save_collection
from knowledge.actions.documents import restore_document, withdraw_document
from knowledge.actions.lifting import lift_decisions
from knowledge.actions.placement import LeftOut
from knowledge.actions.purging import purge_documents
from knowledge.actions.readers import Consent, Widening
from knowledge.models import Decision, Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import Conflict
from tests.support.documents import found, move, narrow, publish, run_jobs, state_of, upload
from tests.support.files import archive
from tests.support.sources import add_source, serving, sync

PAY, RAISED = "The salary is 61,000.", "The salary is 62,000."
OTHERS = {"a.md": "Alpha.", "b.md": "Beta."}


@pytest.fixture(autouse=True)
def hr(people, settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("originals")
    save_collection(OPERATOR, "HR files", ["HR"], False)
    return Audience(Group.objects.filter(name="HR"))


def purge(document):
    purge_documents(OPERATOR, Document.objects.filter(pk=document.pk))
    run_jobs()


def originals():
    return {path.read_bytes() for path in django_settings.MEDIA_ROOT.glob("*/*")}


def readers(people, words="salary is 6"):
    return {name for name in ("admin", "hana", "eli") if words in found("salary", getattr(people, name))}


@pytest.fixture(params=["folder", "archive", "source"])
def bring(request, tmp_path, settings):
    """Brings these files, beside two others, as a folder, an archive or a source."""
    settings.SOURCE_ROOTS, sources = [tmp_path], []

    def bring(files):
        files = OTHERS | files
        if request.param == "archive":
            publish("all.zip", archive(files))
        elif request.param == "folder":
            for path, text in files.items():
                with suppress(LeftOut):
                    upload(path, text, folder="Policies")
            run_jobs()
        else:
            for file in tmp_path.iterdir():
                file.unlink()
            for path, text in files.items():
                (tmp_path / path).write_text(text)
            sync(sources[0]) if sources else sources.append(add_source("folder", folder=str(tmp_path)))

    return bring


@pytest.mark.parametrize("act", ["move", "narrow", "withdraw", "purge"])
def test_a_decision_stands_until_it_is_lifted(people, hr, bring, act):
    bring({"pay.md": PAY})
    document = Document.objects.get(path="pay.md")
    acts = {
        "move": lambda: move(document, "HR files"),
        "narrow": lambda: narrow(document, hr),
        "withdraw": lambda: withdraw_document(OPERATOR, document),
        "purge": lambda: purge(document),
    }
    acts[act]()
    expected = {"admin", "hana"} if act in ("move", "narrow") else set()
    for files in ({}, {"pay.md": PAY}, {"pay.md": PAY, "copy.md": PAY}, {"new.md": PAY}, {"pay.md": PAY}):
        bring(files)
        assert readers(people) <= expected, files
        assert readers(people) == expected or not files
    bring({"pay.md": RAISED})
    assert readers(people, "62,000") == expected
    if act == "purge":
        assert not {PAY.encode(), RAISED.encode()} & originals()

    lift_decisions(people.admin, list(Decision.objects.values_list("pk", flat=True)), Consent())
    bring({"pay.md": RAISED, "c.md": "Gamma."})
    assert (readers(people, "62,000"), Decision.objects.count()) == ({"admin", "hana", "eli"}, 0)


def test_lifting_asks_before_it_widens(people, hr):
    publish("pay.md", PAY, audience=hr)
    with pytest.raises(Widening):
        lift_decisions(people.admin, [Decision.objects.get().pk])
    assert readers(people) == {"admin", "hana"}


@pytest.mark.parametrize("remove", [purge, lambda document: withdraw_document(OPERATOR, document)])
def test_by_hand_a_file_returns_with_its_old_readers(people, hr, bring, remove):
    bring({"pay.md": PAY})
    narrow(Document.objects.get(path="pay.md"), hr)
    remove(Document.objects.get(path="pay.md"))
    publish("pay.md", PAY)
    assert readers(people) == {"admin", "hana"}
    assert [path for path in serving() if "pay" in path] == ["pay.md"]


def test_a_single_upload_follows_a_move_only_to_fewer_readers(people):
    document = publish("pay.md", PAY)
    move(document, "HR files")
    assert (publish("pay.md", RAISED).pk, readers(people)) == (document.pk, {"admin", "hana"})

    opened = publish("memo.md", "A memo.", "HR files")
    move(opened, "General")
    assert publish("memo.md", "A secret.", "HR files").collection.name == "HR files"

    save_user(OPERATOR, "sam", "employee", ["Sales"])
    save_collection(OPERATOR, "Sales", ["Sales"], False)
    move(publish("plan.md", "A plan.", "HR files"), "Sales")
    with pytest.raises(Conflict, match="was moved to Sales"):
        upload("plan.md", "Another plan.", "HR files")


def test_an_upload_never_widens_readers(people, hr):
    publish("pay.md", PAY, audience=hr)
    again = upload("pay.md", RAISED, audience=hr | Audience(users=[people.eli]))
    run_jobs()
    assert (readers(people), "does not widen" in again.notices[0]) == ({"admin", "hana"}, True)
    with pytest.raises(Conflict, match="cannot give it to eli"):
        upload("pay.md", "The salary is 63,000.", audience=Audience(users=[people.eli]))
    assert (Document.objects.get().versions.count(), b"The salary is 63,000." in originals()) == (2, False)


def test_a_file_of_an_archive_keeps_its_own_readers_and_place(people, hr):
    staff, files = hr | Audience(users=[people.eli]), OTHERS | {"pay.md": PAY, "bonus.md": RAISED}
    zipped = publish("all.zip", archive(files), audience=staff)
    narrow(Document.objects.get(path="pay.md"), hr)
    move(Document.objects.get(path="bonus.md"), "HR files")
    publish("all.zip", archive(files | {"c.md": "Gamma."}), audience=staff)
    assert readers(people) == {"admin", "hana"}
    narrow(zipped, Audience(users=[people.eli]))
    assert (readers(people, "61,000"), readers(people, "62,000")) == ({"admin", "hana"},) * 2
    assert ("Alpha" in found("alpha", people.eli), "Alpha" in found("alpha", people.hana)) == (True, False)
    narrow(zipped, None)
    publish("all (1).zip", archive(files), audience=staff)
    assert readers(people) == {"admin", "hana"}


def test_purging_an_archive_reaches_the_files_that_it_dropped(people):
    publish("all.zip", archive(OTHERS | {"pay.md": PAY}))
    purge(publish("all.zip", archive(OTHERS)))
    assert not Document.objects.exists()
    publish("all.zip", archive(OTHERS))
    assert serving().keys() == {"all.zip", *OTHERS}


def test_an_archive_with_a_purged_file_is_unpacked_but_not_kept(people):
    content = archive(OTHERS | {"pay.md": PAY})
    publish("all.zip", content)
    purge(Document.objects.get(path="pay.md"))
    for _ in range(2):
        zipped = publish("all.zip", content)
        assert "bytes are not kept" in state_of(zipped).warnings[0]
        assert content not in originals()
    withdraw_document(OPERATOR, zipped)
    assert serving() == {}
    restore_document(OPERATOR, zipped)
    assert serving() == {"all.zip": 1, "a.md": 1, "b.md": 1}
