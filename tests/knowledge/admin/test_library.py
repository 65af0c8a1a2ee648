"""Browsing collections and folders in the console, and acting on them."""

import lxml.html
import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.actions.collections import save_collection
from knowledge.actions.documents import withdraw_document
from knowledge.admin.documents import DocumentAdmin
from knowledge.models import Collection, Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import fields_in
from tests.support.documents import queue

DOCUMENTS = "/admin/knowledge/document/"


@pytest.fixture
def admin(people, client):
    client.force_login(people.admin)
    return client


def add(*paths, **options):
    return [queue(path, f"About {path}.".encode(), **options) for path in paths]


def at(collection, folder="", **others):
    return {"collection__id__exact": Collection.objects.get(name=collection).pk, "folder": folder, **others}


def texts(reply, xpath):
    return [" ".join(each.text_content().split()) for each in lxml.html.fromstring(reply.text).xpath(xpath)]


def rows(reply, cell="name"):
    if cell == "name":
        return texts(reply, "//tr[@class='is-folder']/th/a | //*[@class='field-path']")
    return texts(reply, f"//tbody//*[@class='cell-{cell}']")


def withdrawn():
    return set(Document.objects.exclude(withdrawn_at=None).values_list("path", flat=True))


def test_a_folder_shows_what_is_directly_in_it_and_a_search_goes_deeper(admin):
    add("top.md", "hr/leave.md", "hr/pay/bonus.md", "hr/pay/2025/rates.md", "hr_old/pay.md", "Été 100%/plan.md")
    withdraw_document(OPERATOR, *add("hr/pay/old.md"))
    add("hr/pay/board.md", collection="Board")
    assert texts(admin.get(DOCUMENTS), "//nav[@class='collections']/a") == [
        "Board Readers: Admins only 1 document 1 to read",
        "General Readers: Everyone 6 documents 6 to read 1 withdrawn",
    ]
    assert set(rows(admin.get(DOCUMENTS, at("General")))) == {"hr", "hr_old", "Été 100%", "top.md"}
    assert rows(admin.get(DOCUMENTS, at("General", "Été 100%"))) == ["plan.md"]
    page = admin.get(DOCUMENTS, at("General", "hr"))
    assert (rows(page), rows(page, "status")) == (["pay", "leave.md"], ["2 documents 2 to read 1 withdrawn", "Queued"])
    assert "data-busy" in page.text and "0 of 3 done" in page.text
    page = admin.get(DOCUMENTS, at("General", "hr/pay/2025"))
    assert texts(page, "//nav[@class='trail']/a | //h1") == ["Documents", "General", "hr", "pay", "2025"]
    found = rows(admin.get(DOCUMENTS, at("General", "hr", q="pay", state="queued", o="-name")))
    assert found == ["hr/pay/2025/rates.md", "hr/pay/bonus.md"]


def test_each_row_says_who_reads_it(admin):
    hr = Audience(groups=[Group.objects.get()])
    add("closed/a.md", "closed/deep/b.md", "mixed/c.md", "secret.md", audience=hr)
    add("mixed/d.md", "open/e.md")
    readers = rows(admin.get(DOCUMENTS, at("General")), "readers")
    assert readers == ["Only HR", "Everyone; 1 document is restricted", "Everyone", "Only HR"]
    assert "are narrowed to fewer readers" in admin.get(f"{DOCUMENTS}add/", at("General", "closed")).text
    assert "are narrowed to fewer readers" not in admin.get(f"{DOCUMENTS}add/", at("General", "open")).text


def test_folders_and_documents_are_paged_together_in_the_same_few_queries(admin, monkeypatch):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            admin.get(DOCUMENTS, at("General"))
        return len(queries)

    hr = Audience(groups=[Group.objects.get()])
    add("a/1.md", "x.md", audience=hr)
    count_queries()  # The first visit fills Django's own caches.
    before = count_queries()
    add("b/2.md", "c/3.md", "y.md", audience=hr)
    assert count_queries() == before
    monkeypatch.setattr(DocumentAdmin, "list_per_page", 2)
    pages = [rows(admin.get(DOCUMENTS, at("General", p=number))) for number in (1, 2, 3)]
    assert pages == [["a", "b"], ["c", "x.md"], ["y.md"]]


def test_an_action_on_a_folder_asks_first_and_reaches_all_within_it(admin):
    top, *_ = add("top.md", "other.md", "hr/leave.md", "hr/pay/bonus.md", "hr_old/pay.md")
    add("hr/board.md", collection="Board")
    url = f"{DOCUMENTS}?collection__id__exact={top.collection_id}"
    asked = admin.post(url, {"action": "withdraw", "_selected_action": ["hr/", top.pk, "nonsense"], "index": 0})
    assert ("This applies to 3 documents" in asked.text, withdrawn()) == (True, set())
    assert admin.post(url, fields_in(asked.text, "confirmed")).headers["Location"] == url
    assert withdrawn() == {"top.md", "hr/leave.md", "hr/pay/bonus.md"}
    everything = {"action": "restore", "_selected_action": "hr/pay/", "select_across": "1", "confirmed": 1}
    admin.post(f"{url}&folder=hr", everything)
    assert withdrawn() == {"top.md"}
    admin.post(url, {"action": "edit", "_selected_action": "hr/", "confirmed": 1, "add_tags": "people"})
    assert set(rows(admin.get(DOCUMENTS, {"tag": "people"}))) == {"hr/leave.md", "hr/pay/bonus.md"}


def test_a_manager_browses_and_changes_only_their_collections(people, client):
    save_collection(OPERATOR, "Personnel", [], False, managers=Audience(users=[people.hana]))
    add("hr/leave.md", collection="Personnel")
    add("hr/plan.md", "board/minutes.md", collection="Directors")
    client.force_login(people.hana)
    top = client.get(DOCUMENTS)
    assert (texts(top, "//nav[@class='collections']//h2"), rows(top)) == (["Personnel"], ["hr/leave.md"])
    assert "purge" not in top.text
    for page in (DOCUMENTS, f"{DOCUMENTS}add/"):
        asked = [at("Directors"), {"collection__id__exact": 999_999}, {"collection__id__exact": "x"}]
        assert [client.get(page, query).status_code for query in asked] == [404] * 3
    assert client.get(DOCUMENTS, at("Personnel", "../x")).status_code == 422
    client.post(DOCUMENTS, {"action": "withdraw", "_selected_action": ["hr/", "board/"], "confirmed": 1})
    assert withdrawn() == {"hr/leave.md"}


def test_a_dropped_folder_keeps_its_name_if_it_did_before(admin):
    add("offices/France/holidays.md", folder="France")
    add("offices/holidays.md", folder="Germany")
    dialogs = [admin.get(f"{DOCUMENTS}add/", at("General", "offices", dropped=name)) for name in ("France", "Germany")]
    assert ['name="keeps_folder" checked' in each.text for each in dialogs] == [True, False]


def test_the_picker_of_documents_tells_namesakes_apart(admin):
    add("a/index.md", "b/index.md")
    picker = {"app_label": "knowledge", "model_name": "document", "field_name": "superseded_by", "term": "index"}
    labels = {each["text"] for each in admin.get("/admin/autocomplete/", picker).json()["results"]}
    assert labels == {"Index (General / a/index.md)", "Index (General / b/index.md)"}
