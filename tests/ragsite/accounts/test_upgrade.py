"""The data migrations, on rows as the release before them left them."""

from importlib import import_module

from django.apps import apps
from django.db import connection
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob

from ragsite.accounts import audit
from ragsite.accounts.actions import create_token, user_for_token
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from ragsite.jobs import Queue, enqueue
from tests.support.clients import Visitor

migration = import_module("ragsite.accounts.migrations.0007_end_outlived_credentials")
job_queues = import_module("ragsite.accounts.migrations.0011_job_queues")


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


def test_jobs_of_the_single_queue_move_to_the_queues_of_their_tasks(database):
    names = {*job_queues.QUEUES, "accounts.mail_password_link", "knowledge.finish_archive"} - {"chat.situate"}
    for name in names:
        enqueue(name, queue="default")
    enqueue("knowledge.ingest", queue=Queue.UPLOADS)

    with connection.schema_editor() as editor:
        job_queues.Migration.operations[0].database_forwards("accounts", editor, None, None)
    expected = {(name, app.tasks[name].queue) for name in names} | {("knowledge.ingest", "uploads")}
    assert set(ProcrastinateJob.objects.values_list("task_name", "queue_name")) == expected
