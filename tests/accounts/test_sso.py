"""Against a real OpenID Connect provider on loopback."""

import httpx
import pytest
from oidc_provider_mock import run_server_in_thread

from ragsite.accounts.actions import create_token, save_user
from ragsite.accounts.models import AuditEvent, User
from tests.support.clients import DIRECT, PASSWORD, api_client
from tests.support.processes import free_port


@pytest.fixture
def provider(settings, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with run_server_in_thread() as server:
        settings.OIDC_URL = f"http://localhost:{server.server_port}"
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "ragsite", "client-secret"
        settings.OIDC_ADMIN_GROUPS, settings.OIDC_REVIEWER_GROUPS = ["IT admins"], ["Quality"]
        yield settings.OIDC_URL


@pytest.fixture
def sign_in(site, provider):
    def sign_in(subject="u1", start="/sso", action="", **claims):
        browser = httpx.Client(base_url=site, **DIRECT)
        browser.put(f"{provider}/users/{subject}", json={"preferred_username": "ana"} | claims).raise_for_status()
        consent = browser.get(start).headers["Location"]
        assert "code_challenge=" in consent
        browser.callback = browser.post(consent, data={"sub": subject, "action": action}).headers["Location"]
        browser.reply = browser.get(browser.callback)
        return browser

    return sign_in


def rights(name="ana"):
    user = User.objects.get(username=name)
    return user.role, sorted(user.groups.values_list("name", flat=True))


def test_groups_and_role_follow_the_provider_at_each_sign_in(sign_in):
    browser = sign_in(start="/sso?next=/account", groups=["HR", "IT admins"], given_name="Ana", family_name="Núñez")
    assert browser.reply.headers["Location"] == "/account"
    assert ("Ana Núñez" in browser.get("/account").text, rights()) == (True, ("admin", ["HR", "IT admins"]))
    save_user("ana", None, ["By hand"])
    sign_in(groups=["Quality"], preferred_username="renamed")
    assert rights() == ("reviewer", ["By hand", "Quality"])
    assert browser.get("/admin/", follow_redirects=True).status_code == 403
    sign_in()
    assert (rights(), User.objects.count()) == (("employee", ["By hand"]), 1)
    assert AuditEvent.objects.filter(action="signed_in", actor="ana", details__by="single sign-on").count() == 3


def test_a_nested_claim_and_a_map(sign_in, settings):
    settings.OIDC_GROUPS_CLAIM, settings.OIDC_GROUP_MAP = "realm_access.roles", [("7f3a", "HR"), ("7f3a", "Payroll")]
    sign_in(realm_access={"roles": ["7f3a", "Finance"]}, groups=["IT admins"])
    assert rights() == ("employee", ["HR", "Payroll"])


def test_only_a_verified_address_takes_over_a_local_account(sign_in, people):
    User.objects.filter(username="admin").update(email="boss@example.com")
    sign_in("impostor", preferred_username="admin", email="boss@example.com", email_verified=False)
    assert rights("admin-2") == ("employee", [])
    sign_in("boss", email="Boss@example.com", email_verified=True, groups=["IT admins"])
    admin = User.objects.get(username="admin")
    assert (admin.sso_subject.endswith(" boss"), admin.has_usable_password()) == (True, False)


def test_leaving_the_allowed_groups_ends_sessions_and_tokens(site, sign_in, settings):
    settings.OIDC_ALLOWED_GROUPS = ["Staff"]
    assert (sign_in(groups=["Guests"]).reply.status_code, User.objects.count()) == (403, 0)
    browser = sign_in(groups=["Staff"])
    api = api_client(site, token=create_token(User.objects.get()))
    assert "not in a group" in sign_in(groups=[]).reply.text
    assert (browser.get("/").status_code, api.get("/me").status_code) == (302, 401)


def test_what_is_refused(site, sign_in, settings):
    browser = sign_in(start="/sso?next=//elsewhere.example/")
    assert browser.reply.headers["Location"] == "/"
    assert httpx.get(browser.callback, **DIRECT).status_code == 403  # Another browser began it.
    assert "cancelled" in sign_in(action="deny").reply.text
    assert "too many groups" in sign_in(_claim_names={"groups": "src1"}).reply.text
    assert browser.get("/account/password").status_code == 403
    User.objects.update(is_active=False)
    assert "deactivated" in sign_in().reply.text
    settings.OIDC_URL = f"http://127.0.0.1:{free_port()}"
    assert "cannot be reached" in browser.get("/sso").text


def test_passwords_can_be_turned_off(site, provider, people, settings):
    settings.OIDC_ONLY = True
    browser = httpx.Client(base_url=site, **DIRECT)
    page = browser.get("/sign-in").text
    assert ("Continue with" in page, 'type="password"' in page) == (True, False)
    browser.cookies["ragsite_csrf"] = token = "a" * 32
    fields = {"username": "eli", "password": PASSWORD, "csrfmiddlewaretoken": token}
    assert browser.post("/sign-in", data=fields).status_code == 200
    assert browser.get("/").status_code == 302
