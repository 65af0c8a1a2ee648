import pytest
from django.contrib.auth.models import Group

from knowledge import access
from knowledge.actions.collections import save_collection
from knowledge.models import Collection, Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from tests.support.documents import queue


@pytest.fixture
def library(people):
    save_collection(OPERATOR, "HR files", ["HR"], False)
    queue("open", b"1")
    queue("closed", b"2", "Board")
    queue("hr", b"3", "HR files")
    queue("for-hr", b"4", audience=Audience(groups=[Group.objects.get(name="HR")]))
    queue("for-eli", b"5", audience=Audience(users=[people.eli]))
    queue("for-eli-in-hr", b"6", "HR files", Audience(users=[people.eli]))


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


def test_a_reader_must_be_on_each_of_a_sources_lists(people, library):
    document = Document.objects.get(path="open")
    document.source_readers.set(Audience(users=[people.eli, other]).stored() for other in (people.hana, people.rae))
    assert {user.username for user in User.objects.all() if "open" in readable(user)} == {"admin", "eli"}
    assert set(access.people_who_read(document)) == {people.admin, people.eli}


def test_a_collection_with_an_owner_is_theirs_alone(people, library):
    Collection.objects.filter(name="General").update(owner=people.rae)
    assert {user.username for user in User.objects.all() if "open" in readable(user)} == {"rae"}
    assert set(access.people_who_read(Document.objects.get(path="open"))) == {people.rae}
    assert not access.opens_console(people.rae)
