"""A collection's manager keeps that collection, and sees nothing else of the console."""

import re
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Group

from knowledge.actions.details import retag_document, set_superseded
from knowledge.models import Collection, Decision, Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.ragsite.accounts.test_every_route import is_let_in, routes
from tests.support.clients import Visitor, api_client
from tests.support.documents import LEAVE, PARKING, found, move, publish, run_jobs
from tests.support.files import archive

DOCUMENTS = "/admin/knowledge/document/"


@pytest.fixture
def hr(site, people):
    """Hana's group manages Personnel. The word "board" stands only in what she may not know of."""
    admin = Visitor(site, people.admin)
    admin.post("/admin/knowledge/collection/add/", name="Personnel", style="standard")
    collection = Collection.objects.get()
    own = publish("leave.md", LEAVE, "Personnel", Audience(users=[people.rae]))
    asked = admin.edit(f"/admin/knowledge/collection/{collection.pk}/change/", manager_groups=[Group.objects.get().pk])
    assert "1 person</strong>: hana" in asked.text
    admin.confirm(asked)
    other = publish("board.md", LEAVE, "Board", Audience(users=[people.rae]))
    retag_document(OPERATOR, other, ["board"])
    visitor, api = Visitor(site, people.hana), api_client(site, people.hana)
    return SimpleNamespace(collection=collection, own=own, other=other, visitor=visitor, api=api)


def test_a_manager_uploads_sets_readers_and_withdraws(hr, people):
    files = {"file": ("parking.md", PARKING.encode())}
    sent = hr.visitor.post(f"{DOCUMENTS}upload/", files, collection=hr.collection.pk).json()
    run_jobs()
    assert (sent["readers"], "27 days" in found("leave", people.hana)) == ("Admins and managers only", True)
    page = f"/admin/knowledge/collection/{hr.collection.pk}/change/"
    hr.visitor.confirm(hr.visitor.edit(page, everyone="on", name="Mine", manager_users=[people.eli.pk]))
    assert (found("parking and leave", people.eli)[:12], Collection.objects.filter(name="Mine").count()) == (
        "The car park",
        0,
    )
    assert "27 days" not in found("leave", people.eli)
    assert hr.api.patch(f"/documents/{sent['id']}", json={"readers": {"users": ["rae"]}}).is_success
    assert found("parking", people.eli) == ""
    assert hr.api.delete(f"/documents/{sent['id']}").status_code == 204
    hr.visitor.post(f"{DOCUMENTS}{sent['id']}/do/restore/")
    assert "18 spaces" in found("parking", people.rae)
    picker = {"app_label": "knowledge", "model_name": "readerlist", "field_name": "users", "term": "el"}
    assert "eli" in hr.visitor.get("/admin/autocomplete/", params=picker).text


def test_managers_are_named_through_the_api_and_lose_their_rights_at_once(hr, site, people):
    admin, managers = api_client(site, people.admin), {"groups": [], "users": ["eli"]}
    assert admin.post("/collections", json={"name": "Personnel", "managers": managers}).json()["managers"] == managers
    assert api_client(site, people.eli).get("/collections").json()[0]["managers"] is None
    assert ("27 days" in found("leave", people.eli), found("leave", people.hana)) == (True, "")
    assert hr.visitor.get(DOCUMENTS, follow_redirects=True).status_code == 403


def test_a_manager_changes_nothing_else(hr, people):
    general, files = publish("parking.md", PARKING), {"file": ("a.md", b"Text.")}
    refused = [
        hr.api.post("/documents", files=files, data={"collection": "General"}),
        hr.api.post("/documents", files=files, data={"collection": "New"}),
        hr.api.post("/collections", json={"name": "Board", "everyone": True}),
        hr.api.post("/collections", json={"name": "Personnel", "managers": {"users": ["eli"]}}),
        hr.api.patch(f"/documents/{general.pk}", json={"collection": "Personnel"}),
        hr.api.patch(f"/documents/{hr.own.pk}", json={"collection": "General"}),
        hr.api.delete(f"/documents/{general.pk}"),
        hr.visitor.post(f"{DOCUMENTS}{hr.own.pk}/do/purge/", confirmed=1),
    ]
    assert [reply.status_code for reply in refused] == [403] * len(refused)
    assert hr.visitor.post(f"{DOCUMENTS}upload/", files, collection=general.collection_id).status_code == 422
    hr.visitor.post(DOCUMENTS, action="purge", _selected_action=str(hr.own.pk), confirmed=1)
    hr.visitor.post(DOCUMENTS, action="withdraw", _selected_action=str(general.pk))
    hr.visitor.post("/admin/knowledge/decision/", action="lift", _selected_action=hr.other.decisions.get().pk)
    assert (Document.objects.filter(withdrawn_at=None).count(), Decision.objects.count()) == (3, 2)


def test_a_manager_can_neither_replace_nor_download_a_file_that_was_moved_out_of_reach(hr):
    def send(name, content):
        reply = hr.api.post("/documents", files={"file": (name, content)}, data={"collection": "Personnel"})
        run_jobs()
        return reply

    send("a.md", b"Alpha.")
    zipped = Document.objects.get(pk=send("all.zip", archive({"b.md": "Beta.", "c.md": "Gamma."})).json()["id"])
    original = f"/documents/{zipped.pk}/original"
    assert hr.api.get(original).is_success
    for document in Document.objects.filter(path__in=["a.md", "b.md"]):
        move(document, "Board")
    in_console = hr.visitor.get(f"{DOCUMENTS}{zipped.pk}/versions/{zipped.live_extraction_id}/")
    assert {reply.status_code for reply in (hr.api.get(original), hr.visitor.get(original), in_console)} == {404}
    assert send("a.md", b"Changed.").status_code == 409
    send("all.zip", archive({"b.md": "Changed.", "c.md": "Gamma."}))
    assert "Changed" not in found("changed")


def test_a_manager_sees_nothing_else_of_the_console(hr):
    set_superseded(OPERATOR, hr.other, [hr.own])
    move(publish("moved.md", PARKING, "Personnel"), "Board")
    opened = set()
    for document in (hr.own, hr.other):
        values = {"document_id": document.pk, "extraction_id": document.live_extraction_id, "button": "edit"}
        for route, pattern in routes():
            if not route.startswith("admin/") or "logout" in route or "(?P" in route:
                continue
            row = document.pk if "document" in route else document.collection_id
            url = re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(values.get(name[1], row)), f"/{route}")  # noqa: B023
            reply = hr.visitor.get(url, follow_redirects=True)
            assert "board" not in re.sub("keyboard|clipboard", "", reply.text.lower()), url
            opened |= {pattern.name} if is_let_in(reply) else set()
    assert {name for name in opened if not name.startswith("knowledge_document_")} == {
        *("index", "jsi18n", "knowledge_collection_changelist", "knowledge_collection_change"),
        *("knowledge_decision_changelist", "health"),
    }
    assert "leave.md" not in hr.visitor.get(DOCUMENTS, params={"state": "duplicates"}).text
