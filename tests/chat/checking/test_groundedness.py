"""The checker with its real model, through the API."""

import pytest

from tests.support.clients import api_client

EVIDENCE = """Employees get 27 days of paid annual leave each year. Unused days expire on 31 March.
Your manager approves leave. Contractors are barred from the server room. Fines are not repaid."""


def test_verify(site, people):
    client = api_client(site, people.eli)
    for claim, is_supported in {
        "Unused days expire on 31 March.": True,
        "You have twenty-seven days of paid leave a year.": True,
        "Based on the sources, fines are not repaid.": True,
        "Leave needs your manager's approval.": True,
        "Yes. Contractors may not enter the server room.": True,
        "Employees get 28 days of paid annual leave each year.": False,
        "Employees get 27 days of unpaid annual leave each year.": False,
        "Contractors are welcome in the server room.": False,
        "Fines are repaid.": False,
        "Leave is approved by Payroll.": False,
        "Unused days are paid out in cash.": False,
        "Your manager approves leave. Lunch is free.": False,
    }.items():
        reply = client.post("/verify", json={"claim": claim, "evidence": EVIDENCE}).json()
        assert (reply["supported"], reply["score"] >= 0.5, not reply["reason"]) == (is_supported,) * 3, claim


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"claim": "Lunch is free.\x00", "evidence": ""}, 200),
        ({"claim": "?", "evidence": "!"}, 200),
        ({"claim": "9" * 3000, "evidence": "9" * 100_000}, 200),
        ({"claim": " ", "evidence": EVIDENCE}, 422),
        ({"claim": "a" * 4001, "evidence": EVIDENCE}, 422),
    ],
)
def test_odd_input(site, people, body, status):
    reply = api_client(site, people.eli).post("/verify", json=body)
    assert (reply.status_code, reply.json().get("supported", False)) == (status, False)
