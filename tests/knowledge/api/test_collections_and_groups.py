from chat.models import EvalSet
from knowledge.models import Collection, Status
from tests.support.api import agreed, body_of, gain_of, items_of, refusal
from tests.support.clients import api_client
from tests.support.documents import LEAVE, PARKING, publish, run_jobs, state_of
from tests.support.sources import readable_by


def test_a_collection_gains_readers_only_with_the_digest_of_that_gain(people, admin):
    url = f"/collections/{publish('leave.md', LEAVE, 'People').collection_id}"
    change = {"name": "Staff", "groups": ["HR"]}
    first = admin.patch(url, json=change)
    assert gain_of(first).items() >= {"people": ["hana"], "people_count": 1, "documents": 1}.items()
    assert (body_of(admin.get(url))["name"], readable_by(people.hana)) == ("People", set())

    assert "eli" in gain_of(admin.patch(url, json={"everyone": True}, params=agreed(first)))["people"]
    publish("parking.md", PARKING, "People")
    second = admin.patch(url, json=change, params=agreed(first))
    assert body_of(admin.patch(url, json=change, params=agreed(second))).items() >= change.items()
    assert (readable_by(people.hana), readable_by(people.eli)) == ({"leave.md", "parking.md"}, set())
    assert body_of(admin.patch(url, json={"groups": []}))["groups"] == []


def test_a_collections_fields_are_validated_and_new_sizes_reprocess_it(admin):
    document = publish("leave.md", LEAVE, "People")
    url = f"/collections/{document.collection_id}"
    admin.post("/collections", json={"name": "Taken"})
    assert "already exists" in refusal(admin.patch(url, json={"name": "Taken"}))
    assert "name: " in refusal(admin.patch(url, json={"name": " \x00"}))
    for size in (19, 10**6):
        assert "chunk_tokens: " in refusal(admin.patch(url, json={"chunk_tokens": size}))
    assert state_of(document).status == Status.READY
    assert body_of(admin.patch(url, json={"style": "faq", "chunk_tokens": 50}))["chunk_tokens"] == 50
    assert state_of(document).status == Status.QUEUED
    assert (
        body_of(admin.patch(url, json={"chunk_tokens": None})).items() >= {"style": "faq", "chunk_tokens": None}.items()
    )
    assert items_of(admin.get("/audit", params={"q": "faq"}))[0]["subject"] == "collection People"


def test_a_manager_changes_only_the_description_and_the_readers(site, people, admin, eli):
    made = body_of(admin.post("/collections", json={"name": "People", "managers": {"users": ["eli"]}}))
    url, hana = f"/collections/{made['id']}", api_client(site, people.hana)
    assert hana.get(url).json() == hana.get("/collections/0").json()
    assert body_of(eli.patch(url, json={"name": "People", "description": "Policies"}))["description"] == "Policies"
    for change in ({"name": "Mine"}, {"style": "faq"}, {"managers": {"users": ["hana"]}}):
        refusal(eli.patch(url, json=change), 403)
    refusal(eli.delete(url), 403)
    change = {"groups": ["HR"]}
    body_of(eli.patch(url, json=change, params=agreed(eli.patch(url, json=change))))
    refusal(hana.patch(url, json={"description": "Mine"}), 403)


def test_a_collection_is_deleted_once_nothing_uses_it(admin):
    document = publish("leave.md", LEAVE, "People")
    url = f"/collections/{document.collection_id}"
    assert "has documents" in refusal(admin.delete(url), 409)
    admin.post(f"/documents/{document.pk}/purge")
    assert "being erased" in refusal(admin.delete(url), 409)
    run_jobs()
    questions = EvalSet.objects.create(name="Leave", collection=document.collection)
    assert "question set “Leave”" in refusal(admin.delete(url), 409)
    questions.delete()
    assert (admin.delete(url).status_code, Collection.objects.exists()) == (204, False)
    assert len(items_of(admin.get("/audit", params={"q": "deleted"}))) == 1


def test_a_groups_life(people, admin):
    publish("leave.md", LEAVE, "People")
    url = f"/groups/{body_of(admin.post('/groups', json={'name': 'Legal', 'members': ['hana']}))['id']}"
    admin.post("/collections", json={"name": "People", "groups": ["Legal"]})
    assert "already exists" in refusal(admin.post("/groups", json={"name": "Legal"}))
    assert "“nobody”" in refusal(admin.patch(url, json={"add_members": ["nobody"]}), 404)
    assert "both" in refusal(admin.patch(url, json={"add_members": ["eli"], "remove_members": ["eli"]}))

    change = {"name": "Law", "add_members": ["eli"], "remove_members": ["hana"]}
    refused = admin.patch(url, json=change)
    assert (gain_of(refused)["people"], readable_by(people.eli)) == (["eli"], set())
    assert body_of(admin.get(url))["name"] == "Legal"
    body_of(admin.patch(url, json=change, params=agreed(refused)))
    assert (readable_by(people.eli), readable_by(people.hana)) == ({"leave.md"}, set())
    assert [each["username"] for each in items_of(admin.get(f"{url}/members"))] == ["eli"]
    assert [(each["name"], each["member_count"]) for each in items_of(admin.get("/groups?q=la"))] == [("Law", 1)]
    assert items_of(admin.get("/audit?q=members_removed"))[0]["details"]["members_removed"] == ["hana"]

    assert (admin.delete(url).status_code, readable_by(people.eli)) == (204, set())
