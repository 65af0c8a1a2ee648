from types import SimpleNamespace

import pytest

from knowledge.readers.audiences import Audience
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from tests.support.api import body_of, items_of, refusal
from tests.support.clients import api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish

CORRECTION = {"result": "wrong", "cause": "retrieval", "correction": "The car park has 18 spaces."}


@pytest.fixture
def flagged(site, people):
    publish("leave.md", LEAVE)
    eli, rae = api_client(site, people.eli), api_client(site, people.rae)
    answer = body_of(eli.post("/ask", json={"question": LEAVE_QUESTION}))["id"]
    eli.post(f"/answers/{answer}/feedback", json={"reason": "wrong", "comment": "Is it?"}).raise_for_status()
    return SimpleNamespace(eli=eli, rae=rae, answer=answer, url=f"/reviews/{answer}")


def test_an_answer_is_assigned_judged_published_and_retired(flagged):
    eli, rae, url = flagged.eli, flagged.rae, flagged.url
    [waiting] = items_of(rae.get("/reviews?state=open"))
    assert (waiting["question"], waiting["flag_comment"]) == (LEAVE_QUESTION, "Is it?")
    assert "not a reviewer" in refusal(rae.patch(url, json={"assignee": "eli"}))
    assert body_of(rae.patch(url, json={"assignee": "rae"}))["assignee"] == "rae"
    assert "27 days" in body_of(rae.get(url))["cited"][0]["quote"]

    judged = {"result": "right", "citations": [{"n": 1, "support": "supports"}]}
    verdict = body_of(rae.post(f"{url}/verdicts", json=judged))
    assert verdict.items() >= judged.items() and "27 days" in verdict["evidence"][0]["quote"]
    assert body_of(rae.post(f"{url}/verdicts", json=judged)) == verdict
    assert (items_of(rae.get(f"{url}/verdicts")), items_of(rae.get("/reviews?state=open"))) == ([verdict], [])
    assert body_of(rae.post(f"/verdicts/{verdict['id']}/question"))["question"] == LEAVE_QUESTION

    def writer():
        return body_of(eli.post("/ask", json={"question": LEAVE_QUESTION}))["writer"]

    verified = body_of(rae.post("/verified-answers", json={"verdict_id": verdict["id"], "question": LEAVE_QUESTION}))
    assert (verified["is_serving"], writer()) == (True, "verified")
    assert rae.delete(f"/verified-answers/{verified['id']}").status_code == 204
    [retired] = items_of(rae.get("/verified-answers"))
    assert (retired["is_retired"], retired["is_serving"]) == (True, False) and writer() != "verified"


def test_a_verdict_is_checked_as_on_the_review_page(flagged):
    for verdict, cause in [
        ({"result": "wrong"}, "cause: Say what caused the fault"),
        (CORRECTION | {"evidence": ["WzEsMCw5XQ:unsigned"]}, "no longer there"),
        (CORRECTION | {"citations": [{"n": 99, "support": "partly"}]}, "no citation 99"),
        (CORRECTION | {"correction": "x" * 4001}, "4000"),
    ]:
        assert cause in refusal(flagged.rae.post(f"{flagged.url}/verdicts", json=verdict))
    assert items_of(flagged.rae.get(f"{flagged.url}/verdicts")) == []


@pytest.mark.parametrize("names_evidence", [True, False])
def test_a_correction_from_a_closed_document_reaches_only_its_readers(site, people, flagged, names_evidence):
    publish("parking.md", PARKING, audience=Audience(users=[people.rae]))
    rae, url, rob = flagged.rae, flagged.url, api_client(site, save_user(OPERATOR, "rob", "reviewer")[0])
    found = body_of(rae.post(f"{url}/passages", json={"query": "car park spaces"}))
    correction = CORRECTION | {"evidence": [each["token"] for each in found if "18 spaces" in each["quote"]]}
    assert "no longer there" in refusal(rob.post(f"{url}/verdicts", json=correction))
    verdict = body_of(rae.post(f"{url}/verdicts", json=correction if names_evidence else CORRECTION))
    publication = {"verdict_id": verdict["id"], "question": "How many spaces are there?"}
    assert rae.post("/verified-answers", json=publication).is_success == names_evidence
    assert body_of(rae.get(url))["correction"] == CORRECTION["correction"]

    refusal(rob.post("/verified-answers", json=publication), 404)
    replies = [rob.get(path) for path in (url, f"{url}/verdicts", "/verified-answers")]
    replies.append(flagged.eli.get(f"/answers/{flagged.answer}/receipt"))
    assert not any("car park" in reply.raise_for_status().text for reply in replies)
