import re
from concurrent.futures import ThreadPoolExecutor

from django.db.models import F
from django.db.models.functions import Now

from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import ApiToken
from tests.support.clients import Visitor, api_client


def test_a_token_is_shown_once_stored_hashed_and_ends_by_date_or_by_revoking(site, people):
    eli = Visitor(site, people.eli)
    first, second = (
        re.search(r"rs_[\w-]{40,}", eli.post("/account", name=n, days=7).text)[0] for n in ("<b>CI", "Bot")
    )
    page = eli.get("/account").text
    assert ("&lt;b&gt;CI" in page, first in page + str(list(ApiToken.objects.values()))) == (True, False)
    api, token = api_client(site, token=first), ApiToken.objects.get(name="<b>CI")
    assert [each["name"] for each in api.get("/tokens").json()["items"]] == ["Bot", "<b>CI"]
    assert Visitor(site, people.hana).post(f"/account/tokens/{token.pk}/revoke").status_code == 404
    assert api.get("/me").json()["username"] == "eli"
    eli.post(f"/account/tokens/{token.pk}/revoke")
    assert (api.get("/me").status_code, api_client(site, token=second).get("/me").status_code) == (401, 200)
    ApiToken.objects.update(expires_at=Now())
    assert api_client(site, token=second).get("/me").status_code == 401


def test_sending_the_form_again_makes_no_second_token(site, people, monkeypatch):
    eli = Visitor(site, people.eli)
    form = {"nonce": re.search(r'name="nonce" value="([^"]+)"', eli.get("/account").text)[1], "name": "CI", "days": 7}
    with ThreadPoolExecutor(3) as pool:
        (secret,) = set(pool.map(lambda _: re.search(r"rs_[\w-]{40,}", eli.post("/account", **form).text)[0], range(3)))
    assert api_client(site, token=secret).get("/tokens").json()["count"] == 1

    eli.post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke")
    assert "has been revoked" in eli.post("/account", **form).text
    monkeypatch.setattr("ragsite.accounts.forms.NONCE_LIFETIME_S", -1)
    page = eli.post("/account", **form).text
    assert ("out of date" in page, form["nonce"] in page, ApiToken.objects.count()) == (True, False, 0)


def test_a_token_without_an_expiry_date_lapses_unless_it_is_used(site, people):
    def wait(days):
        ApiToken.objects.update(idle_since=F("idle_since") - days, last_used_on=F("last_used_on") - days)

    used, forgotten = api_client(site, people.eli), api_client(site, people.eli)
    yearly = api_client(site, token=create_token(OPERATOR, people.eli, days=400))
    for _ in range(2):  # Its owner never signs in.
        wait(90)
        assert used.get("/me").status_code == 200
    refused = forgotten.get("/me")
    assert (refused.status_code, "90 days without use" in refused.text) == (401, True)
    assert "Lapsed" in Visitor(site, people.eli).get("/account").text
    assert (forgotten.post(f"{site}/mcp").status_code, yearly.get("/me").status_code) == (401, 200)


def test_an_admin_revokes_a_token_from_a_page_that_lists_others_that_are_gone(site, people):
    admin, page = Visitor(site, people.admin), f"/admin/accounts/user/{people.eli.pk}/change/"
    for name in ("gone", "leaked"):
        create_token(OPERATOR, people.eli, name)
    shown = admin.open_form(page)
    ApiToken.objects.get(name="gone").delete()
    create_token(OPERATOR, people.eli, "new")
    admin.save(page, shown, tokens_to_revoke=ApiToken.objects.get(name="leaked").pk)
    assert ApiToken.objects.get().name == "new"


def test_an_admin_manages_people_through_the_api(site, people):
    admin, hana = api_client(site, people.admin), api_client(site, people.hana)
    assert admin.post("/users", json={"username": "nia", "groups": ["HR"]}).json()["role"] == "employee"
    assert admin.patch("/users/hana", json={"groups": ["Sales"], "role": "reviewer"}).is_success
    assert (hana.get("/me").json()["groups"], hana.get("/reviews").status_code) == (["Sales"], 200)
    admin.patch("/users/hana", json={"is_active": False})
    assert hana.get("/me").status_code == 401
    assert admin.patch("/users/admin", json={"is_active": False}).status_code == 422
    assert admin.post("/users", json={"username": "ａdmin", "role": "employee"}).status_code == 422


def test_the_request_rate_is_limited_for_all_but_admins_tokens(site, people, settings):
    settings.REQUESTS_PER_MINUTE = 2
    eli, admin = api_client(site, people.eli), api_client(site, people.admin)
    assert [eli.get("/me").status_code for _ in range(3)] == [200, 200, 429]
    for reply in (
        eli.get(f"{site}/v1/models"),
        eli.post(f"{site}/mcp"),
        Visitor(site, "eli").post("/ask", question="Hi"),
    ):
        assert "limit of 2 requests a minute" in reply.json()["detail"]
        assert 0 < int(reply.headers["Retry-After"]) <= 60
    assert {admin.get("/me").status_code for _ in range(3)} | {
        api_client(site, people.hana).get("/me").status_code
    } == {200}
