"""The console widens readers only after saying to whom, and an old page undoes nothing."""

import pytest
from django.contrib.auth.models import Group

from knowledge.actions.collections import save_collection
from knowledge.actions.readers import DocumentChange, Widening, change_readers
from knowledge.models import Collection, Decision
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import AuditEvent
from tests.support.clients import Visitor
from tests.support.documents import LEAVE, PARKING, found, move, narrow, publish, state_of

DOCUMENTS = "/admin/knowledge/document/"


@pytest.fixture
def admin(site, people):
    return Visitor(site, people.admin)


@pytest.fixture
def hr(people):
    return Audience(Group.objects.all())


def page_of(document):
    return f"{DOCUMENTS}{document.pk}/change/"


def gained():
    return [event.details for event in AuditEvent.objects.order_by("pk") if "gained_access" in event.details]


def test_widening_is_refused_unless_it_is_meant(people, hr):
    document = publish("leave.md", LEAVE, audience=hr)
    for wider in (None, Audience(users=[people.eli]), hr | Audience([Group.objects.create(name="No members yet")])):
        with pytest.raises(Widening):
            change_readers(OPERATOR, [DocumentChange(document, audience=wider)])
    change_readers(OPERATOR, [DocumentChange(document, audience=Audience(users=[people.hana]))])
    assert (found("leave", people.eli), gained()) == ("", [])
    narrow(document, None)
    assert gained() == [{"gained_access": ["eli", "rae"], "document_count": 1, "earlier_version_count": 0}]


@pytest.mark.parametrize("close", ["narrow", "move"])
def test_an_old_page_changes_only_what_was_edited(admin, people, hr, close):
    document = publish("leave.md", LEAVE)
    old_tab = admin.open_form(page_of(document))
    narrow(document, hr) if close == "narrow" else move(document, "Closed")
    assert admin.save(page_of(document), old_tab, tags="leave").status_code == 302
    assert (state_of(document).tags, found("leave", people.eli)) == (["leave"], "")
    conflict = admin.save(page_of(document), old_tab, restricted="on", allowed_users=[people.eli.pk])
    assert ("has changed since you opened" in conflict.text, found("leave", people.eli)) == (True, "")


def test_opening_a_document_asks_first_and_offers_its_earlier_versions(admin, people, hr):
    save_collection(OPERATOR, "General", None, None, open_history=True)
    publish("leave.md", PARKING, audience=hr)
    document = publish("leave.md", LEAVE)
    asked = admin.edit(page_of(document), tags="leave", restricted=None, allowed_groups=None)
    for words in ("2 people</strong>: eli, rae", "1 document", "0 earlier versions", "1 earlier version keeps"):
        assert words in asked.text
    assert (state_of(document).tags, found("leave", people.eli)) == ([], "")
    assert admin.confirm(asked, earlier_versions="on").status_code == 302
    assert (state_of(document).tags, "27 days" in found("leave", people.eli)) == (["leave"], True)
    assert gained()[-1] == {"gained_access": ["eli", "rae"], "document_count": 1, "earlier_version_count": 1}


def test_earlier_versions_can_be_given_later(admin, people, hr):
    save_collection(OPERATOR, "General", None, None, open_history=True)
    publish("leave.md", PARKING, audience=hr)
    narrow(document := publish("leave.md", LEAVE), None)
    assert "1 earlier version has fewer" in admin.get(f"{DOCUMENTS}{document.pk}/versions/").text
    admin.confirm(admin.post(f"{DOCUMENTS}{document.pk}/do/release_versions/"))
    assert gained()[-1] == {"gained_access": ["eli", "rae"], "document_count": 0, "earlier_version_count": 1}


def test_agreement_holds_only_for_what_was_shown(admin, people):
    publish("leave.md", LEAVE, "Closed")
    page = f"/admin/knowledge/collection/{Collection.objects.get().pk}/change/"
    asked = admin.edit(page, everyone="on")
    publish("parking.md", PARKING, "Closed")
    again = admin.confirm(asked)
    assert ("2 documents" in again.text, found("leave", people.eli)) == (True, "")
    admin.confirm(again)
    assert "27 days" in found("leave", people.eli)


def test_bulk_changes_and_lifted_decisions_ask_too(admin, people, hr):
    documents = [publish("leave.md", LEAVE, audience=hr), publish("parking.md", PARKING, audience=hr)]
    asked = admin.post(DOCUMENTS, action="edit", _selected_action=str(documents[0].pk), confirmed=1, readers="all")
    assert found("leave", people.eli) == ""
    admin.confirm(asked)
    assert ("27 days" in found("leave", people.eli), "18 spaces" in found("parking", people.eli)) == (True, False)
    assert "Narrowed to HR" in admin.get("/admin/knowledge/decision/").text
    admin.confirm(admin.post("/admin/knowledge/decision/", action="lift", _selected_action=Decision.objects.get().pk))
    assert "18 spaces" in found("parking", people.eli)


def test_joining_a_group_asks_too(admin, people, hr):
    publish("leave.md", LEAVE, audience=hr)
    group = Group.objects.get()
    asked = admin.edit(f"/admin/accounts/user/{people.eli.pk}/change/", groups=[group.pk], first_name="Eli")
    assert ("1 person</strong>: eli" in asked.text, "1 document" in asked.text) == (True, True)
    assert found("leave", people.eli) == ""
    admin.confirm(asked)
    asked = admin.edit(f"/admin/auth/group/{group.pk}/change/", members=[people.eli.pk, people.rae.pk])
    assert ("1 person</strong>: rae" in asked.text, found("leave", people.rae)) == (True, "")
    admin.confirm(asked)
    assert [each["gained_access"] for each in gained()] == [["eli"], ["rae"]]
    assert ["27 days" in found("leave", user) for user in (people.eli, people.rae, people.hana)] == [True, True, False]


def test_narrowing_to_people_outside_the_collection_is_warned_of(admin, people):
    save_collection(OPERATOR, "HR files", ["HR"], False)
    admin.edit(page_of(publish("pay.md", LEAVE, "HR files")), restricted="on", allowed_users=[people.eli.pk])
    listing = admin.get(DOCUMENTS).text
    assert ("Nobody can read “pay.md”" in listing, listing.count("nobody in eli may read HR files")) == (True, 2)


def test_the_upload_page_chooses_no_collection_once_one_is_closed(admin):
    publish("leave.md", LEAVE)
    assert "selected>General" in admin.get(f"{DOCUMENTS}add/").text
    publish("pay.md", PARKING, "Closed")
    assert "selected>Choose one" in admin.get(f"{DOCUMENTS}add/").text
