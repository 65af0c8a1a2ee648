"""The data migration, on rows as the release before it left them."""

from importlib import import_module

from django.apps import apps

from ragsite.accounts import audit
from ragsite.accounts.actions import create_token, user_for_token
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from tests.support.clients import Visitor

migration = import_module("ragsite.accounts.migrations.0007_end_outlived_credentials")


def test_what_outlived_a_deactivation_or_a_password_ends(site, people):
    tokens = {name: create_token(OPERATOR, user) for name, user in vars(people).items()}
    User.objects.filter(username="eli").update(is_active=False)
    audit.record(OPERATOR, audit.Action.PERSON_CHANGED, "rae", is_active=False)  # And activated again.
    audit.record(OPERATOR, audit.Action.PASSWORD_SET, "hana")
    tokens["hana, since"] = create_token(OPERATOR, people.hana)
    User.objects.update(session_generation=0, link_generation=0)
    browsers = {name: Visitor(site, name) for name in ("admin", "rae")}

    migration.end_outlived_credentials(apps, None)
    User.objects.update(is_active=True)
    assert [name for name, token in tokens.items() if user_for_token(token)] == ["admin", "hana, since"]
    assert [name for name, browser in browsers.items() if browser.get("/account").is_success] == ["admin"]


def test_those_whom_no_rule_admitted_must_sign_in_again(people):
    stranger = User.objects.create_user("stranger", sso_subject="issuer 1")
    audit.record(OPERATOR, audit.Action.PERSON_CHANGED, stranger, by="single sign-on")
    User.objects.filter(username="eli").update(sso_subject="issuer 2")
    tokens = [create_token(OPERATOR, stranger), create_token(OPERATOR, people.eli)]

    migration.mark_the_uninvited(apps, None)
    assert [user_for_token(token) for token in tokens] == [None, people.eli]
    assert User.objects.get(is_invited=False) == stranger
