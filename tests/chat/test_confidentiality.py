"""A word that stands only in a restricted document must reach nobody outside its audience."""

import threading

import pytest
from django.contrib.auth.models import Group

from knowledge.actions.collections import save_collection
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import Visitor, api_client, frames_until
from tests.support.documents import publish
from tests.support.endpoint import FINISH

WORD = "Zanthorquil"
QUESTION = "What is the code name of the merger project?"


@pytest.fixture(params=["by collection", "by document"])
def secret(request, people):
    publish("projects.md", "# Projects\n\nEvery merger project is given a code name by the board.")
    name, text = f"{WORD}.md", f"# {WORD} plan\n\nThe code name of the merger project is {WORD}."
    if request.param == "by collection":
        save_collection(OPERATOR, "HR files", ["HR"], False)
        return publish(name, text, "HR files")
    return publish(name, text, audience=Audience(groups=[Group.objects.get(name="HR")]))


def everything_shown_to(site, user, document):
    visitor, api = Visitor(site, user), api_client(site, user)
    chat = visitor.converse(QUESTION)
    return {
        "results": api.post("/search", json={"query": f"{QUESTION} {WORD}", "k": 100}).text,
        "filtered": api.post("/search", json={"query": "plan", "filters": {"documents": [str(document.pk)]}}).text,
        "answer": api.post("/ask", json={"question": QUESTION}).text,
        "frames": str(chat["frames"]),
        "conversation": visitor.get(chat["url"]).text,
        "facts": api.get(f"/documents/{document.pk}").text,
        "text": api.get(f"/documents/{document.pk}/text").text,
        "page": visitor.get(f"/documents/{document.pk}").text,
        "original": visitor.get(f"/documents/{document.pk}/original").text,
    }


def test_results_frames_and_pages(site, people, secret):
    assert [way for way, text in everything_shown_to(site, people.hana, secret).items() if WORD not in text] == []
    for outsider in (people.eli, people.rae):
        assert [way for way, text in everything_shown_to(site, outsider, secret).items() if WORD in text] == []


def test_prompts(site, people, secret, endpoint):
    endpoint.will(["Yes [1].", FINISH])
    for user in (people.hana, people.eli):
        Visitor(site, user).converse(QUESTION)
    assert [WORD in str(request) for request in endpoint.requests] == [True, False]


def test_other_peoples_conversations_and_citations(site, people, secret):
    hana = Visitor(site, people.hana)
    chat = hana.converse(QUESTION)
    citation = f"/answers/{chat['answer']}/citations/1"
    eli, admin = Visitor(site, people.eli), Visitor(site, people.admin)
    for url in (citation, f"{citation}?panel", f"{citation}/original"):
        assert (WORD in hana.get(url).text, eli.get(url).status_code) == (True, 404)
    for other in (eli, admin):
        assert other.get(chat["url"]).status_code == 404
        assert QUESTION not in other.get("/").text
        assert other.post("/ask", question="More?", conversation=chat["conversation"]).status_code == 404
        assert other.post(f"/answers/{chat['answer']}/stop").status_code == 404


def test_losing_access_hides_old_answers_and_keeps_them_out_of_prompts(site, people, secret, endpoint):
    endpoint.will([f"It is {WORD} [1, 2]. It is sunny [1, 2].", FINISH], ["Yes [1].", FINISH])
    hana = Visitor(site, people.hana)
    chat = hana.converse(QUESTION)
    people.hana.groups.clear()
    page = hana.get(chat["url"]).text
    assert "This answer is hidden" in page
    assert WORD not in page + str(hana.frames(chat["answer"]))
    assert {hana.get(f"/answers/{chat['answer']}/citations/{n}").status_code for n in (1, 2, 3)} == {200, 404}
    hana.converse("And who chose it?", chat["conversation"])
    assert QUESTION in str(endpoint.requests[1])
    assert WORD not in str(endpoint.requests[1])


def test_losing_access_in_mid_answer(site, people, secret, endpoint):
    gate = threading.Event()
    endpoint.will(["The name is", gate, f" {WORD} [1].", FINISH])
    hana = Visitor(site, people.hana)
    with hana.socket(hana.ask(QUESTION)["answer"]) as socket:
        frames_until(socket, "The name is")
        people.hana.groups.clear()
        gate.set()
        assert WORD not in str(frames_until(socket, "hidden"))
