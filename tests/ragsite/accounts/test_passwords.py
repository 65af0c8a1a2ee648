import email
import email.policy
import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from socket import socket as Socket
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from django.core.management import call_command
from django.db.models.functions import Now
from websockets.exceptions import ConnectionClosed

from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import AuditEvent, RateLimitCounter, User
from tests.support.clients import PASSWORD, Visitor, api_client, frames_until
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish, run_jobs
from tests.support.endpoint import FINISH
from tests.support.processes import free_port

NEW = "quince-harbour-17"


@pytest.fixture
def inbox(site, settings):
    received = []

    async def take(server, session, envelope):
        received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    server = Controller(SimpleNamespace(handle_DATA=take), "127.0.0.1", free_port())
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.PUBLIC_URL = "127.0.0.1", server.port, site
    settings.DEFAULT_FROM_EMAIL = "ragsite@example.com"
    server.start()
    yield received
    server.stop()


def link_in(text):
    return re.search(r"/password/[\w-]+/[\w-]+", text)[0]


def use(site, link, password=NEW):
    visitor = Visitor(site)
    page = visitor.get(link, follow_redirects=True)
    visitor.reply = visitor.post(page.url.path, new_password1=password, new_password2=password)
    return visitor


def attempt(site, username, password):
    return Visitor(site).post("/sign-in", username=username, password=password)


def test_an_invitation_works_once(site, people):
    admin = Visitor(site, people.admin)
    link = link_in(admin.post("/admin/accounts/user/add/", username="nia", role="employee").text)
    assert attempt(site, "nia", "").status_code == 200
    assert "too common" in use(site, link, "password").reply.text
    assert "nia" in use(site, link).get("/account").text
    assert use(site, link, "another-one-99").reply.status_code == 404
    assert attempt(site, "nia", NEW).status_code == 302
    assert "differ" in admin.post("/admin/accounts/user/add/", username="bo", role="employee", password1=NEW).text


def test_a_forgotten_password_is_reset_by_mail_and_ends_other_sessions(site, people, inbox):
    User.objects.filter(username="eli").update(email="eli@example.com")
    elsewhere = Visitor(site, people.eli)
    replies = {Visitor(site).post("/password/forgot", name=name).text for name in ("ELI@example.com", "nobody")}
    run_jobs()
    assert (len(replies), [each["To"] for each in inbox]) == (1, ["eli@example.com"])
    assert use(site, link_in(inbox[0].get_content())).get("/").status_code == 200
    assert elsewhere.get("/").status_code == 302
    assert [Visitor(site).post("/password/forgot", name="eli").status_code for _ in range(4)] == [200, 200, 200, 429]


def invite(admin, user):
    return link_in(admin.post("/admin/accounts/user/", action="make_links", _selected_action=user.pk).text)


def works(site, link):
    return Visitor(site).get(link, follow_redirects=True).status_code == 200


def test_a_new_link_ends_those_before_it_but_its_own_mail_does_not(site, people, inbox):
    User.objects.filter(username="eli").update(email="eli@example.com")
    admin = Visitor(site, people.admin)
    first, second = invite(admin, people.eli), invite(admin, people.eli)
    run_jobs()
    mailed = link_in(inbox[-1].get_content())
    assert [works(site, link) for link in (first, second, mailed)] == [False, True, True]
    Visitor(site).post("/password/forgot", name="eli")
    run_jobs()
    assert [works(site, link) for link in (second, mailed, link_in(inbox[-1].get_content()))] == [False, False, True]


def test_a_stranger_cannot_end_an_invitation_that_no_mail_would_replace(site, people):
    link = invite(Visitor(site, people.admin), people.eli)
    Visitor(site).post("/password/forgot", name="eli")
    assert works(site, link)


def by_the_account_page(site, people, monkeypatch):
    Visitor(site, "eli").post("/account/password", old_password=PASSWORD, new_password1=NEW, new_password2=NEW)


def by_a_link(site, people, monkeypatch):
    use(site, invite(Visitor(site, "admin"), people.eli))


def by_an_admin(site, people, monkeypatch):
    Visitor(site, "admin").post(f"/admin/accounts/user/{people.eli.pk}/password/", password1=NEW, password2=NEW)


def by_adduser(site, people, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(NEW))
    call_command("adduser", "eli", "--password-stdin")


def by_changepassword(site, people, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
    call_command("changepassword", "eli")


@pytest.mark.parametrize("change", [by_the_account_page, by_a_link, by_an_admin, by_adduser, by_changepassword])
def test_a_new_password_ends_tokens_and_sessions(site, people, monkeypatch, change):
    api, browser, colleague = api_client(site, people.eli), Visitor(site, "eli"), api_client(site, people.hana)
    change(site, people, monkeypatch)
    assert (api.get("/me").status_code, browser.get("/account").status_code) == (401, 302)
    assert (attempt(site, "eli", NEW).status_code, colleague.get("/me").status_code) == (302, 200)
    assert AuditEvent.objects.get(action="token_revoked").details["reason"] == "password changed"


def test_adduser_with_the_same_password_revokes_nothing(site, people):
    api = api_client(site, people.eli)
    save_user(OPERATOR, "eli", None, [], PASSWORD)
    assert api.get("/me").status_code == 200


@pytest.mark.parametrize("way", ["console", "api"])
def test_nothing_comes_back_with_an_account(site, people, way):
    admin, admin_api = Visitor(site, people.admin), api_client(site, people.admin)
    api, browser = api_client(site, people.eli), Visitor(site, "eli")
    link = invite(admin, people.eli)
    for is_active in (False, True):
        if way == "api":
            admin_api.patch("/users/eli", json={"is_active": is_active})
        else:
            admin.edit(f"/admin/accounts/user/{people.eli.pk}/change/", is_active="on" if is_active else None)
    assert (api.get("/me").status_code, browser.get("/account").status_code, works(site, link)) == (401, 302, False)
    assert Visitor(site, "eli").get("/account").status_code == 200


def test_a_new_password_closes_an_open_socket(site, people, endpoint):
    publish("leave.md", LEAVE)
    eli, gate = Visitor(site, "eli"), threading.Event()
    endpoint.will(["You get 27 days [1].", gate, " They expire in March [1].", FINISH])
    with eli.socket(eli.ask(LEAVE_QUESTION)["answer"]) as socket:
        frames_until(socket, "27 days")
        save_user(OPERATOR, "eli", None, [], NEW)
        gate.set()
        with pytest.raises(ConnectionClosed, match="4401"):
            frames_until(socket, "expire in March")


def test_no_link_works_for_someone_deactivated_or_with_single_sign_on(site, people, settings):
    settings.OIDC_URL = site
    admin, chosen = Visitor(site, people.admin), {"action": "make_links", "_selected_action": people.eli.pk}
    link = link_in(admin.post("/admin/accounts/user/", **chosen).text)
    for change in ({"is_active": False}, {"is_active": True, "sso_subject": "issuer eli"}):
        User.objects.filter(username="eli").update(**change)
        assert Visitor(site).get(link).status_code == 404
        assert "/password/" not in admin.post("/admin/accounts/user/", **chosen).text
    assert "uses single sign-on" in attempt(site, "eli", PASSWORD).text


def test_changing_a_password_needs_the_old_one(site, people):
    here, elsewhere = Visitor(site, people.eli), Visitor(site, people.eli)
    new = {"new_password1": NEW, "new_password2": NEW}
    assert "incorrectly" in here.post("/account/password", old_password="guess", **new).text
    assert here.post("/account/password", old_password=PASSWORD, **new).status_code == 302
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)


def test_guessing_is_throttled_even_all_at_once(site, people):
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(pool.map(lambda n: attempt(site, "eli", f"guess {n}").status_code, range(8)))
    assert statuses == [200] * 5 + [429] * 3
    locked = attempt(site, "eli", PASSWORD)
    assert (locked.status_code, "try again in 15 min" in locked.text) == (429, True)
    assert [attempt(site, "hana", PASSWORD).status_code for _ in range(7)] == [302] * 7
    RateLimitCounter.objects.update(ends_at=Now())
    assert attempt(site, "eli", PASSWORD).status_code == 302


def test_a_password_typed_as_a_name_is_not_recorded(site, people):
    attempt(site, NEW, "eli")
    assert list(AuditEvent.objects.filter(action="sign_in_refused").values_list("subject", flat=True)) == [""]


@pytest.mark.parametrize("change", [by_a_link, by_an_admin, by_adduser, by_changepassword])
def test_a_lockout_covers_the_address_too_and_ends_with_a_new_password(site, people, monkeypatch, change):
    User.objects.filter(username="eli").update(email="eli@example.com")
    statuses = [attempt(site, name, "guess").status_code for name in ("eli", "ELI", "eli@example.com") * 2]
    assert statuses == [200] * 5 + [429]
    change(site, people, monkeypatch)
    assert attempt(site, "eli", NEW).status_code == 302


@pytest.mark.parametrize("end", ["retry", "dismissal", "password"])
def test_mail_that_fails_is_reported_until_it_is_dealt_with(site, people, inbox, settings, end):
    User.objects.filter(username="eli").update(email="eli@example.com")
    admin, port = Visitor(site, people.admin), settings.EMAIL_PORT
    pages = ("/admin/", f"/admin/accounts/user/{people.eli.pk}/change/")
    link = invite(admin, people.eli)
    with Socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.EMAIL_PORT = closed.getsockname()[1]
        with pytest.raises(ConnectionRefusedError):
            run_jobs()
    assert all("Connection refused" in admin.get(page).text for page in pages)
    if end == "retry":
        settings.EMAIL_PORT = port
        run_jobs()
    elif end == "dismissal":
        admin.post("/admin/mail/dismiss/")
    else:
        use(site, link)
    assert not any("Connection refused" in admin.get(page).text for page in pages)
    assert len(inbox) == (end == "retry")
