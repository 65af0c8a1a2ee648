import pytest
from django.contrib.auth.models import Group

from knowledge import access
from knowledge.actions.collections import save_collection
from knowledge.actions.documents import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from tests.support.documents import queue


@pytest.fixture
def library(people):
    save_collection(OPERATOR, "HR files", ["HR"], False)
    queue("open", b"x")
    queue("closed", b"x", "Board")
    queue("hr", b"x", "HR files")
    queue("for-hr", b"x", audience=Audience(groups=[Group.objects.get(name="HR")]))
    queue("for-eli", b"x", audience=Audience(users=[people.eli]))
    queue("for-eli-in-hr", b"x", "HR files", Audience(users=[people.eli]))


def readable(reader):
    return sorted(access.readable_documents(reader).values_list("path", flat=True))


def test_who_reads_what(people, library):
    assert readable(people.rae) == ["open"]
    assert readable(people.eli) == ["for-eli", "open"]
    assert readable(people.hana) == ["for-hr", "hr", "open"]
    assert readable(people.admin) == readable(OPERATOR)
    assert len(readable(OPERATOR)) == 6


def test_deleting_the_only_named_group_does_not_open_a_document(people, library):
    Group.objects.get(name="HR").delete()
    assert readable(people.hana) == ["open"]


def test_a_new_version_keeps_its_audience(people, library):
    queue("for-eli", b"y")
    assert readable(people.rae) == ["open"]


def test_a_change_of_rights_applies_to_a_user_who_is_already_loaded(people, library):
    User.objects.filter(username="admin").update(role="employee")
    User.objects.filter(username="eli").update(is_active=False)
    assert (readable(people.admin), readable(people.eli)) == (["open"], [])
