import pytest

from knowledge.actions.collections import save_collection
from knowledge.models import Collection
from knowledge.readers.audiences import Audience
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import PASSWORD, Visitor


@pytest.fixture
def owner(people):
    """Manages Offices, which HR may read. Hana is in HR, and Eli is not."""
    user = save_user(OPERATOR, "olga", "employee", [], PASSWORD)[0]
    save_collection(OPERATOR, "Offices", ["HR"], False, managers=Audience(users=[user]))
    return user


@pytest.fixture
def offices(owner):
    return Collection.objects.get(name="Offices")


@pytest.fixture
def olga(site, owner):
    return Visitor(site, owner)


@pytest.fixture
def admin(site, people):
    return Visitor(site, people.admin)
