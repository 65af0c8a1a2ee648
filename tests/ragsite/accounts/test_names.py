import pytest

from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from ragsite.errors import UserError
from tests.support.clients import PASSWORD, fields_in

USERS = "/admin/accounts/user/"


def signs_in_as(client, name, password=PASSWORD):
    client.logout()
    reply = client.post("/sign-in", {"username": name, "password": password})
    return User.objects.get(pk=client.session["_auth_user_id"]).username if reply.status_code == 302 else None


def edit(client, user, **changes):
    url = f"{USERS}{user.pk}/change/"
    return client.post(url, fields_in(client.get(url).text) | changes)


def test_a_new_name_must_differ_by_more_than_case(people, client):
    with pytest.raises(UserError, match="a user named “eli” already"):
        save_user(OPERATOR, "Eli", "admin")
    client.force_login(people.admin)
    assert "a user named “eli” already" in client.post(f"{USERS}add/", {"username": "ELI", "role": "employee"}).text
    assert "a user named “eli” already" in edit(client, people.hana, username="Eli").text
    assert edit(client, people.eli, username="Eli").status_code == 302
    assert set(User.objects.values_list("username", flat=True)) == {"admin", "hana", "Eli", "rae"}


def test_namesakes_from_an_earlier_release_keep_working(people, client):
    namesake = User.objects.create_user("Eli", PASSWORD)
    assert [signs_in_as(client, name) for name in ("eli", "Eli", "ELI", "HANA")] == ["eli", "Eli", None, "hana"]
    assert save_user(OPERATOR, "Eli", "reviewer") == (namesake, False)
    client.force_login(people.admin)
    assert edit(client, namesake, first_name="Elias").status_code == 302


def test_signing_in_by_a_verified_address_that_one_active_account_has(people, client):
    address, hana = "eli@example.com", User.objects.filter(username="hana")
    User.objects.filter(username="eli").update(email=address)
    assert [signs_in_as(client, "Eli@Example.com"), signs_in_as(client, address, "wrong")] == ["eli", None]
    hana.update(email=address)
    assert signs_in_as(client, address) is None
    for change in ({"is_active": False}, {"is_active": True, "has_verified_email": False}):
        hana.update(**change)
        assert signs_in_as(client, address) == "eli"
    hana.update(username=address)
    assert signs_in_as(client, address) == address
