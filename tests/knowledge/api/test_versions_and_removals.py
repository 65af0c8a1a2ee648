from knowledge.readers.audiences import Audience
from tests.support.api import agreed, body_of, gain_of, items_of, refusal
from tests.support.database import tables_holding
from tests.support.documents import LEAVE, PARKING, found, narrow, publish, queue, run_jobs
from tests.support.sources import readable_by


def test_earlier_versions_are_closed_to_readers_until_the_history_is_opened(admin, eli):
    publish("leave.md", LEAVE)
    url = f"/documents/{publish('leave.md', LEAVE.replace('27', '30')).pk}/versions"
    assert "27 days" in body_of(admin.get(f"{url}/1/text"))["text"]
    assert b"27 days" in admin.get(f"{url}/1/original").content
    [change] = items_of(admin.get(f"{url}/2/changes"))
    edits = [(piece["kind"], piece["text"]) for piece in change["pieces"] if piece["kind"] != "same"]
    assert edits == [("removed", "27"), ("added", "30")]

    paths = [f"{url}/1/text", f"{url}/1/original", f"{url}/2/changes", f"{url}/1/changes?against=2"]
    assert {refusal(eli.get(path), 404) for path in paths} == {refusal(eli.get(f"{url}/9/text"), 404)}
    admin.post("/collections", json={"name": "General", "open_history": True})
    assert all("27" in eli.get(path).raise_for_status().text for path in paths)


def test_a_version_that_has_not_been_read_is_downloaded_only_by_managers(admin, eli):
    url = f"/documents/{queue('leave.md', LEAVE).pk}/versions/1/original"
    assert (admin.get(url).status_code, eli.get(url).status_code) == (200, 409)


def test_a_withdrawn_document_is_listed_for_its_managers_and_restored(admin, eli):
    url = f"/documents/{publish('leave.md', LEAVE).pk}"
    admin.delete(url)
    [listed] = items_of(admin.get("/documents?withdrawn=true"))
    assert listed["withdrawn_at"] and len(items_of(admin.get(f"{url}/versions"))) == 1
    assert items_of(eli.get("/documents?withdrawn=true")) == items_of(admin.get("/documents")) == []
    assert {eli.post(f"{url}/restore").status_code, eli.get(f"{url}/versions/1/text").status_code} == {404}
    assert body_of(admin.post(f"{url}/restore"))["withdrawn_at"] is None
    assert "27 days" in found("annual leave")
    assert body_of(admin.post(f"{url}/reprocess"))["status"] == "queued"


def test_only_an_admin_purges_and_lifts_a_purge(admin, eli):
    document = publish("parking.md", PARKING)
    url, named = f"/documents/{document.pk}/purge", [{"id": str(document.pk), "path": "parking.md"}]
    admin.post("/collections", json={"name": "General", "managers": {"users": ["eli"]}})
    refusal(eli.post(url), 403)
    assert items_of(admin.get(url)) == named and "Bicycles" in found("bicycles")
    assert body_of(admin.post(url)) == {"purged": named}
    assert [each["subject"] for each in items_of(admin.get("/purges"))] == [str(document.pk)]
    run_jobs()
    assert (tables_holding("Bicycles"), items_of(admin.get("/purges"))) == (set(), [])

    [decision] = items_of(admin.get("/decisions?kind=purged"))
    refusal(eli.delete(f"/decisions/{decision['id']}"), 403)
    assert admin.delete(f"/decisions/{decision['id']}").status_code == 204
    assert items_of(admin.get("/decisions")) == []


def test_lifting_a_narrowing_needs_agreement(people, admin):
    narrow(document := publish("leave.md", LEAVE), Audience(users=[people.hana]))
    assert items_of(admin.get(f"/documents/{document.pk}/readers")) == ["admin", "hana"]
    [decision] = items_of(admin.get("/decisions"))
    assert decision["readers"] == {"groups": [], "users": ["hana"]}
    refused = admin.delete(url := f"/decisions/{decision['id']}")
    assert (gain_of(refused)["people"], readable_by(people.eli)) == (["eli", "rae"], set())
    assert (admin.delete(url, params=agreed(refused)).status_code, readable_by(people.eli)) == (204, {"leave.md"})


def test_a_document_gets_a_review_date_and_supersedes_another(admin):
    old, new = publish("parking.md", PARKING), publish("leave.md", LEAVE)
    url = f"/documents/{new.pk}"
    changed = body_of(admin.patch(url, json={"review_by": "2030-01-31", "supersedes": [str(old.pk)]}))
    assert changed["review_by"] == "2030-01-31" and "Bicycles" not in found("bicycles")
    assert "itself" in refusal(admin.patch(url, json={"supersedes": [str(new.pk)]}))
    assert body_of(admin.patch(url, json={"review_by": None, "supersedes": []}))["review_by"] is None
    assert "Bicycles" in found("bicycles")
