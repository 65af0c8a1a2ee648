import httpx
import pytest

from knowledge.models import Document
from ragsite.accounts import actions
from ragsite.accounts.models import User
from tests.support.clients import DIRECT, PASSWORD, Visitor
from tests.support.documents import LEAVE, publish


@pytest.fixture
def stranger(site):
    return httpx.Client(base_url=site, **DIRECT)


def set_up(client, secret, username="first", password=PASSWORD):
    client.get("/sign-in")
    fields = {"username": username, "password1": password, "password2": password}
    return client.post(f"/setup/{secret}", data=fields | {"csrfmiddlewaretoken": client.cookies["ragsite_csrf"]})


def test_the_setup_link_makes_one_admin(stranger):
    outdated, secret = actions.issue_setup_secret(), actions.issue_setup_secret()
    assert [set_up(stranger, wrong).status_code for wrong in ("guess", outdated)] == [404, 404]
    assert "too common" in set_up(stranger, secret, password="password").text
    assert set_up(stranger, secret).headers["Location"] == "/admin/"
    assert "Getting started" in stranger.get("/admin/").text
    assert set_up(stranger, secret, "second").status_code == 404
    assert list(User.objects.values_list("username", "role")) == [("first", "admin")]
    assert actions.issue_setup_secret() is None


def test_what_needs_no_sign_in(stranger):
    assert stranger.get("/healthz").json() == {"status": "alive"}
    assert stranger.get("/readyz").json()["status"] == "ready"
    assert stranger.get("/api/docs").status_code == 200
    document = publish("leave.md", LEAVE)
    for url in ("/", "/admin/", f"/documents/{document.pk}", f"/documents/{document.pk}/original"):
        assert stranger.get(url, follow_redirects=True).url.path == "/sign-in"
    assert stranger.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_pages_have_a_strict_content_security_policy(stranger):
    policy = stranger.get("/sign-in").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert not any(loose in policy for loose in ("unsafe", "*", "http"))


def test_an_uploaded_page_is_only_ever_a_download(site, people):
    document = publish('a"; b=<é>.html', b"<html><script>alert(1)</script><p>Hello</p>")
    headers = Visitor(site, people.eli).get(f"/documents/{document.pk}/original").headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"] == "attachment; filename*=utf-8''a%22%3B%20b%3D%3C%C3%A9%3E.html"


def test_the_console_is_for_admins(site, people):
    document = publish("leave.md", LEAVE)
    lists = ["knowledge/document/", "knowledge/collection/", "accounts/user/", "auth/group/"]
    ids = [document.pk, document.collection_id, people.eli.pk, people.hana.groups.get().pk]
    urls = ["", f"accounts/user/{people.eli.pk}/password/", *lists, *(f"{url}add/" for url in lists)]
    urls += [f"{url}{pk}/change/" for url, pk in zip(lists, ids, strict=True)]
    for user, status in [(people.admin, 200), (people.rae, 403), (people.eli, 403)]:
        visitor = Visitor(site, user)
        assert {visitor.get(f"/admin/{url}", follow_redirects=True).status_code for url in urls} == {status}
    upload = {"files": {"file": ("x.txt", b"Text")}, "collection": document.collection_id}
    assert visitor.post("/admin/knowledge/document/upload/", **upload).status_code == 302
    assert Document.objects.count() == 1


def test_managing_people_and_documents_in_the_console(site, people):
    admin, document = Visitor(site, people.admin), publish("leave.md", LEAVE)
    admin.post("/admin/accounts/user/add/", username="noor", role="employee", password1=PASSWORD, password2=PASSWORD)
    noor, page = Visitor(site, "noor"), f"/documents/{document.pk}"
    admin.post("/admin/auth/group/add/", name="Legal", members=[people.eli.pk])
    form = {"allowed_groups": [people.eli.groups.get().pk]}
    change = f"/admin/knowledge/document/{document.pk}/change/"
    assert "Tick this to narrow" in admin.edit(change, **form).text
    assert noor.get(page).status_code == 200
    admin.edit(change, **form, restricted="on")
    eli = Visitor(site, people.eli)
    assert (noor.get(page).status_code, eli.get(page).status_code) == (404, 200)
    for action, status in [("withdraw", 404), ("restore", 200)]:
        admin.post("/admin/knowledge/document/", action=action, _selected_action=str(document.pk))
        assert eli.get(page).status_code == status


def test_admins_cannot_demote_themselves(site, people):
    reply = Visitor(site, people.admin).edit(
        f"/admin/accounts/user/{people.admin.pk}/change/", username="admin", role="employee"
    )
    assert (reply.status_code, User.objects.get(username="admin").is_admin) == (302, True)
