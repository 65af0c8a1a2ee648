"""A file from another origin never becomes a document's next version."""

import pytest

from knowledge.models import Document
from knowledge.readers.audiences import Audience
from tests.support.clients import api_client
from tests.support.documents import found, publish, run_jobs, state_of
from tests.support.files import archive
from tests.support.sources import serving


@pytest.fixture
def send(site, people):
    client = api_client(site, people.admin)

    def send(name, text, **fields):
        reply = client.post("/documents", files={"file": (name, text.encode())}, data=fields)
        run_jobs()
        return reply.json()

    send.client = client
    return send


def test_two_folders_with_one_path_are_two_documents(send):
    germany, france = (send("holidays.md", f"Holidays in {name}.", folder=name) for name in ("Germany", "France"))
    assert (germany["path"], germany["warnings"], france["path"]) == ("holidays.md", [], "France/holidays.md")
    assert "a document of its own" in send.client.get(f"/documents/{france['id']}").json()["warnings"][0]
    again = send("holidays.md", "More holidays in France.", folder="France")
    assert (again["id"], again["replaced"], again["readers"]) == (france["id"], ["France/holidays.md"], "Everyone")
    assert send("holidays.md", "More holidays in France.", folder="France")["replaced"] == []
    single = send("holidays.md", "Holidays at sea.")
    assert send(single["filename"], "Holidays on land.", path=single["path"])["id"] == single["id"]
    assert serving() == {"holidays.md": 1, "France/holidays.md": 2, "Uploads/holidays.md": 2}


def test_a_folders_withdrawn_file_is_reported_as_left_out(send):
    send.client.delete(f"/documents/{send('pay.md', 'Pay.', folder='HR')['id']}")
    reply = send("pay.md", "More pay.", folder="HR")
    assert (reply["id"], reply["status"], "withdrawn" in reply["left_out"]) == (None, "left_out", True)


def test_two_archives_with_one_path_keep_their_own_readers(people):
    for name, reader in (("hr", people.hana), ("eng", people.eli)):
        files = {"notes.md": f"Notes for {name}.", "licence.md": "The same licence."}
        last = publish(f"{name}.zip", archive(files), audience=Audience(users=[reader]))
    assert sorted(found("notes", people.hana).split("\n")) == ["Notes for hr.", "The same licence."]
    assert sorted(found("notes", people.eli).split("\n")) == ["Notes for eng.", "The same licence."]
    assert "at “eng.zip/notes.md”" in state_of(last).warnings[0]


def test_an_archive_lists_what_it_replaced_and_follows_renames(database):
    publish("all.zip", archive({"a.md": "Alpha.", "b.md": "Beta.", "c.md": "Gamma.", "d.md": "Delta."}))
    renamed = Document.objects.get(path="c.md")
    state = state_of(publish("all.zip", archive({"a.md": "Alpha.", "b.md": "Changed.", "moved/c.md": "Gamma."})))
    assert (state.replaced, state_of(renamed).path) == (["all.zip", "b.md"], "moved/c.md")
    assert state.warnings == ["“d.md” was withdrawn, because this version of the archive lacks it."]


def test_once_a_collection_is_closed_an_upload_must_name_one(send):
    assert send("a.md", "Alpha.")["collection"] == "General"
    assert send("pay.md", "Pay.", collection="HR")["readers"] == "Admins only"
    assert "Name the collection" in send("pay.md", "More pay.")["detail"]
    assert Document.objects.count() == 2
