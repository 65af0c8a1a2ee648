import pytest

from knowledge import access
from knowledge.actions.documents import restore_document, withdraw_document
from knowledge.parsing import Context, Unreadable, archives, parse_or_unpack, reading
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import api_client
from tests.support.documents import LEAVE, PARKING, found, narrow, publish, queue, run_jobs, state_of
from tests.support.files import archive

FILES = {"hr/index.md": LEAVE, "office/index.md": PARKING}


def test_each_file_becomes_a_document(site, people):
    extras = {"inner.zip": archive({"a.txt": "Nested note."}), "tool.bin": bytes(range(256)), "../up.txt": "Escaped."}
    document = queue("all.zip", archive(FILES | extras | {"__MACOSX/._x": "litter"}))
    run_jobs(most=2)
    assert state_of(document).status == "processing"
    run_jobs()
    state = state_of(document)
    assert sorted(document.members.values_list("path", flat=True)) == [
        *("hr/index.md", "inner.zip/a.txt", "office/index.md", "tool.bin")
    ]
    assert (state.status, state.chunks) == ("ready", 4)
    assert [warning.split("”")[0] for warning in state.warnings] == ["“../up.txt", "“tool.bin"]
    text = api_client(site, people.admin).get(f"/documents/{document.pk}/text").json()["text"]
    assert text.index("27 days") < text.index("Nested note.") < text.index("18 spaces")
    assert "18 spaces" in found("car park", people.eli)
    assert not access.citable_documents(people.eli).filter(pk=document.pk).exists()


def test_its_files_follow_its_versions_its_readers_and_its_withdrawal(people):
    document = publish("all.zip", archive(FILES), audience=Audience(users=[people.hana]))
    assert (found("leave", people.eli), "27 days" in found("leave", people.hana)) == ("", True)
    narrow(document, None)
    publish("all.zip", archive({"hr/index.md": LEAVE.replace("27", "30")}))
    text = found("leave and parking", people.eli)
    assert ("30 days" in text, "27 days" in text, "18 spaces" in text) == (True, False, False)
    withdraw_document(OPERATOR, document)
    assert found("leave") == ""
    restore_document(OPERATOR, document)
    run_jobs()
    assert ("30 days" in found("leave"), "18 spaces" in found("parking")) == (True, False)


def test_an_archive_with_nothing_readable_fails(database):
    assert "No file in the archive could be read" in state_of(publish("a.zip", archive({"a.txt": " "}))).error


def test_refusals(tmp_path, monkeypatch):
    def unpack(content):
        (tmp_path / "upload").write_bytes(content)
        return parse_or_unpack(tmp_path / "upload", "a.zip", tmp_path, Context())

    locked = bytearray(archive({"a.txt": "Secret"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 5)
    part = archive({"a.txt": "x" * 600_000})
    for content, reason in [
        (locked, "password"),
        (archive({}), "no files"),
        (archive({f"{number}.txt": "x" for number in range(6)}), "more than 5 files"),
        (archive({"1.zip": part, "2.zip": part}), "unpacks to more than 1 MB"),
    ]:
        with pytest.raises(Unreadable, match=reason):
            unpack(content)


def test_warnings_past_the_limit_are_counted(database):
    escaping = {f"../{number}.txt": "Escaped." for number in range(60)}
    warnings = state_of(publish("all.zip", archive(FILES | escaping | {"tool.bin": bytes(range(256))}))).warnings
    assert (len(warnings), warnings[-1]) == (51, "And 11 more.")
