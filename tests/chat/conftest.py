import pytest

from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from tests.chat.pay import PAY
from tests.support.clients import PASSWORD, Visitor, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish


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


@pytest.fixture
def hana(site, people):
    return Visitor(site, people.hana)


@pytest.fixture
def rae(site, people):
    return Visitor(site, people.rae)


@pytest.fixture
def rita(site, people):
    """A reviewer in HR."""
    return Visitor(site, save_user(OPERATOR, "rita", "reviewer", ["HR"], PASSWORD)[0])


@pytest.fixture
def admin_api(site, people):
    return api_client(site, people.admin)


@pytest.fixture
def parking(database):
    return publish("parking.md", PARKING, "General")


@pytest.fixture
def pay(admin_api, parking):
    admin_api.post("/collections", json={"name": "HR files", "groups": ["HR"]}).raise_for_status()
    return publish("pay.md", PAY, "HR files")
