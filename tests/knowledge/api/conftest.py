import pytest

from tests.support.clients import api_client


@pytest.fixture
def admin(site, people):
    return api_client(site, people.admin)


@pytest.fixture
def eli(site, people):
    return api_client(site, people.eli)
