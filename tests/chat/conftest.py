import pytest

from tests.support.clients import Visitor, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish


@pytest.fixture
def leave(database):
    return publish("leave.md", LEAVE)


@pytest.fixture
def ask(site, people):
    client = api_client(site, people.eli)

    def ask(question=LEAVE_QUESTION, **body):
        return client.post("/ask", json={"question": question, **body}).raise_for_status().json()

    return ask


@pytest.fixture
def eli(site, people):
    return Visitor(site, people.eli)
