import pytest

from knowledge.actions.collections import ensure_collection
from knowledge.actions.sources import settings_of
from knowledge.models import Source
from ragsite.accounts.identity import OPERATOR
from tests.support.api import agreed, body_of, gain_of, items_of, refusal
from tests.support.database import tables_holding
from tests.support.documents import LEAVE, PARKING, run_jobs
from tests.support.scripted_source import File, acl, person, scripted_source
from tests.support.sources import readable_by

SETTINGS = {"address": "wiki", "places": [{"id": "hr", "name": "HR"}]}
NEW = {
    "name": "Wiki",
    "kind": "scripted",
    "collection": "General",
    "settings": SETTINGS,
    "secrets": {"token": "quince-1", "second_token": "quince-2"},
    "mirrors_permissions": True,
}


@pytest.fixture
def script(database, monkeypatch):
    ensure_collection(OPERATOR)
    script = scripted_source(monkeypatch)
    script.files["leave"] = File("leave.md", LEAVE, [acl(person("ann"))])
    return script


@pytest.fixture
def url(script, admin):
    made = body_of(admin.post("/sources", json=NEW))
    run_jobs()
    return f"/sources/{made['id']}"


def test_a_folder_is_added_synced_and_deleted(people, admin, settings, tmp_path):
    settings.SOURCE_ROOTS = [root := tmp_path / "share"]
    root.mkdir()
    (root / "parking.md").write_text(PARKING)
    new = {"name": "Share", "kind": "folder", "collection": ensure_collection(OPERATOR).name, "interval": 0}
    assert "must lie under" in refusal(admin.post("/sources", json=new | {"settings": {"folder": str(tmp_path)}}))
    new["settings"] = {"folder": str(root)}
    assert "no permissions" in refusal(admin.post("/sources", json=new | {"mirrors_permissions": True}))
    url = f"/sources/{body_of(admin.post('/sources', json=new))['id']}"
    assert body_of(admin.post(f"{url}/sync")) == {"is_queued": False}
    run_jobs()
    assert body_of(admin.get(url)).items() >= {"health": "good", "file_count": 1, "interval": 0}.items()
    assert "does not mirror" in refusal(admin.post(f"{url}/sweep"), 409)

    (root / "parking.md").unlink()
    assert body_of(admin.post(f"{url}/sync")) == {"is_queued": True}
    run_jobs()
    assert (body_of(admin.get(url))["held_removals"], readable_by(people.eli)) == (1, {"parking.md"})
    assert "is 1," in refusal(admin.post(f"{url}/sync?accept_removals=5"), 409)
    body_of(admin.post(f"{url}/sync?accept_removals=1"))
    run_jobs()
    assert readable_by(people.eli) == set()
    assert (admin.delete(url).status_code, items_of(admin.get("/sources"))) == (204, [])


def test_settings_are_checked_by_the_connectors_own_form(script, admin):
    [kind] = [each for each in body_of(admin.get("/source-kinds")) if each["kind"] == "scripted"]
    assert [each["name"] for each in kind["settings"] if each["is_secret"]] == ["token", "second_token"]
    for change, cause in [
        ({"mirrors_permissions": None}, "mirrors_permissions: Say whether"),
        ({"secrets": {}}, "token: This field is required"),
        ({"secrets": {"token": "a", "tokn": "b"}}, "secrets.tokn: Unknown field"),
        ({"settings": SETTINGS | {"token": "quince-1"}}, "settings.token: Send it in `secrets`"),
        ({"settings": SETTINGS | {"adress": "wiki"}}, "settings.adress: Unknown field; there are: address, places"),
        ({"settings": SETTINGS | {"address": True}}, "settings.address: Its type is string"),
        ({"settings": SETTINGS | {"places": []}}, "places: Pick at least one"),
        ({"closes_after_hours": 1}, "closes_after_hours: "),
    ]:
        detail = refusal(admin.post("/sources", json=NEW | change))
        assert cause in detail and "quince" not in detail
    assert not Source.objects.exists()


def test_secrets_are_never_shown_nor_sent_to_a_new_address(url, script, admin):
    changed = admin.patch(url, json={"name": "Handbook", "interval": 5})
    assert body_of(changed).items() >= {"settings": SETTINGS, "stored_secrets": ["token", "second_token"]}.items()
    assert "quince" not in changed.text + admin.get("/sources").text and tables_holding("quince") == set()
    assert items_of(admin.get("/audit?q=Handbook"))[0]["details"] == {"name": "Handbook", "interval": 5}

    script.tokens.clear()
    moved = {"settings": {"address": "elsewhere"}}
    assert "again for the new address" in refusal(admin.patch(url, json=moved))
    trial = moved | {"source_id": changed.json()["id"]}
    assert "again for the new address" in refusal(admin.post("/source-kinds/scripted/preview", json=trial))
    assert script.tokens == []
    assert body_of(admin.patch(url, json={"secrets": {"second_token": None}}))["stored_secrets"] == ["token"]
    body_of(admin.patch(url, json=moved | {"secrets": {"token": "plum"}}))
    assert settings_of(Source.objects.get()) == SETTINGS | {"address": "elsewhere", "token": "plum"}


def test_settings_are_tried_before_they_are_saved(script, admin):
    trial = {"settings": SETTINGS, "secrets": {"token": "right"}}
    preview = body_of(admin.post("/source-kinds/scripted/preview", json=trial))
    assert preview["files"] == [{"path": "leave.md", "readers": [["Ann"]]}]
    wrong = admin.post("/source-kinds/scripted/preview", json=trial | {"secrets": {"token": "wrong"}})
    assert refusal(wrong) == "The token was refused."
    inside = trial | {"settings": {"address": "wiki"}, "parent": "hr"}
    assert [each["id"] for each in body_of(admin.post("/source-kinds/scripted/places", json=inside))["places"]] == [
        "leave"
    ]
    assert not Source.objects.exists()


def test_linking_an_account_and_ending_the_mirroring_need_agreement(url, people, admin):
    assert body_of(admin.post(f"{url}/sweep")) == {"is_queued": True}
    [account] = items_of(admin.get(f"{url}/principals?unmapped=true"))
    refused = admin.patch(link := f"{url}/principals/{account['id']}", json={"user": "hana"})
    assert (gain_of(refused)["people"], readable_by(people.hana)) == (["hana"], set())
    assert body_of(admin.patch(link, json={"user": "hana"}, params=agreed(refused)))["user"] == "hana"
    assert readable_by(people.hana) == {"leave.md"}

    refused = admin.patch(url, json={"mirrors_permissions": False})
    assert (gain_of(refused)["people"], readable_by(people.eli)) == (["eli", "rae"], set())
    assert body_of(admin.get(url))["mirrors_permissions"]
    body_of(admin.patch(url, json={"mirrors_permissions": False}, params=agreed(refused)))
    assert readable_by(people.eli) == {"leave.md"}
