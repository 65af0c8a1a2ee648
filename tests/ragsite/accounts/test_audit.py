import csv

import pytest
from django.contrib.auth.models import Group
from django.db import IntegrityError

from knowledge.models import Collection
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import AuditEvent
from ragsite.admin import audit_log
from tests.support.clients import PASSWORD, Visitor, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, run_jobs

LOG = "/admin/accounts/auditevent/"


def test_a_documents_life_is_recorded_without_its_text_or_the_question(site, people, monkeypatch):
    api, admin, eli = api_client(site, people.admin), Visitor(site, people.admin), Visitor(site, people.eli)
    start = AuditEvent.objects.last().pk
    document = api.post("/documents", files={"file": ("=leave.md", LEAVE.encode())}).json()["id"]
    run_jobs()
    chat = eli.converse(LEAVE_QUESTION)
    download = eli.get(f"/answers/{chat['answer']}/citations/1/original")
    api.patch(f"/documents/{document}", json={"readers": {"groups": ["HR"]}})
    api.delete(f"/documents/{document}")
    admin.post(f"/admin/knowledge/document/{document}/do/purge/", confirmed="1")
    run_jobs()
    eli.post("/sign-out")
    events = {each.action: each for each in AuditEvent.objects.filter(pk__gt=start).order_by("pk")}
    assert [f"{each.actor} {action}" for action, each in events.items()] == [
        *("admin uploaded", "eli answered", "eli downloaded", "admin permissions_changed"),
        *("admin withdrawn", "admin purged", "eli signed_out"),
    ]
    assert events["answered"].details["documents"] == [{"id": document, "path": "=leave.md", "version": 1}]
    assert (events["answered"].address, events["permissions_changed"].details["groups"]) == ("127.0.0.1", ["HR"])
    assert events["downloaded"].request_id == download.headers["X-Request-Id"]

    found = api.get("/audit", params={"q": "LEAVE.md", "actor": "eli"}).json()
    assert [each["action"] for each in found["items"]] == ["downloaded", "answered"]
    assert "=leave.md, version 1" in admin.get(LOG, params={"action": "answered"}).text
    assert "No event matches" in admin.get(LOG, params={"until": "2001-01-01"}).text
    monkeypatch.setattr(audit_log, "ROWS_PER_QUERY", 3)
    exported = admin.get(LOG, params={"csv": 1}).content.decode("utf-8-sig")
    rows = list(csv.DictReader(exported.splitlines()))
    assert [int(row["id"]) for row in rows] == list(AuditEvent.objects.order_by("-pk").values_list("pk", flat=True))
    assert "'=leave.md" in [row["subject"] for row in rows]
    assert not any(words in exported for words in ("27 days", "annual leave", PASSWORD))


def test_the_consoles_forms_record_the_new_values_but_no_password(site, people):
    admin, hr = Visitor(site, people.admin), Group.objects.get()
    start, secret = AuditEvent.objects.last().pk, "quince-harbour-17"
    admin.edit(f"/admin/accounts/user/{people.eli.pk}/change/", username="eli", role="reviewer", is_active="on")
    admin.post(f"/admin/accounts/user/{people.eli.pk}/password/", password1=secret, password2=secret)
    admin.post("/admin/accounts/user/add/", username="bo", role="admin", password1=secret, password2=secret)
    admin.edit(f"/admin/auth/group/{hr.pk}/change/", name="HR", members=[people.rae.pk])
    collection = Collection.objects.create(name="Board")
    admin.edit(f"/admin/knowledge/collection/{collection.pk}/change/", description="Minutes")
    admin.edit("/admin/chat/evalset/answering/", checking="strict")
    admin.post(f"/admin/auth/group/{hr.pk}/delete/", post="yes")
    hidden = {"password1": "(hidden)", "password2": "(hidden)"}
    assert list(AuditEvent.objects.filter(pk__gt=start).order_by("pk").values_list("action", "subject", "details")) == [
        ("person_changed", "eli", {"role": "reviewer"}),
        ("password_set", "eli", {}),
        ("person_changed", "bo", {"username": "bo", "role": "admin", **hidden}),
        (
            "permissions_changed",
            "group HR",
            {"members": ["rae"], "members_added": ["rae"], "members_removed": ["hana"]},
        ),
        ("settings_changed", "collection Board", {"description": "Minutes"}),
        ("settings_changed", "search and answer options", {"strict": True}),
        ("permissions_changed", "group HR", {"deleted": True, "members_removed": ["rae"]}),
    ]


def test_whoever_joins_or_leaves_a_group_is_named(site, people):
    admin, api, start = Visitor(site, people.admin), api_client(site, people.admin), AuditEvent.objects.last().pk
    admin.edit(f"/admin/accounts/user/{people.hana.pk}/change/", groups=None)
    save_user(OPERATOR, "eli", None, ["HR"])
    api.post("/users", json={"username": "eli", "groups": ["HR", "Sales"]})
    api.patch("/users/eli", json={"groups": ["IT"]})
    events = AuditEvent.objects.filter(pk__gt=start).order_by("pk")
    assert list(events.values_list("subject", "details__groups_added", "details__groups_removed")) == [
        ("hana", None, ["HR"]),
        ("eli", ["HR"], None),
        ("eli", ["Sales"], None),
        ("eli", ["IT"], ["HR", "Sales"]),
    ]


def test_the_database_refuses_to_change_or_delete_an_event(people):
    for attempt in (lambda: AuditEvent.objects.update(actor="someone else"), AuditEvent.objects.all().delete):
        with pytest.raises(IntegrityError, match="append-only"):
            attempt()
