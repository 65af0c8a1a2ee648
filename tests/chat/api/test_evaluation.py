import json
import zipfile
from io import BytesIO

import pytest

from knowledge.retrieval.options import live_options
from tests.support.api import body_of, items_of, refusal
from tests.support.clients import api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish, run_jobs


@pytest.fixture
def admin(site, people):
    return api_client(site, people.admin)


@pytest.fixture
def url(admin):
    publish("leave.md", LEAVE, "People")
    return (
        f"/question-sets/{body_of(admin.post('/question-sets', json={'name': 'Leave', 'collection': 'People'}))['id']}"
    )


def test_questions_are_added_imported_changed_and_exported(admin, url):
    assert "already exists" in refusal(admin.post("/question-sets", json={"name": "Leave"}))
    assert "empty" in refusal(admin.post(f"{url}/questions", json={"question": " "}))
    added = body_of(admin.post(f"{url}/questions", json={"question": LEAVE_QUESTION, "answers": ["27\x00 days", ""]}))
    changed = body_of(admin.patch(f"{url}/questions/{added['id']}", json={"documents": ["leave.md"]}))
    assert changed == added | {"documents": ["leave.md"]} and added["answers"] == ["27 days"]

    file = {"file": ("more.csv", b"question,answerable\nWhere is the pool?,no\n")}
    assert body_of(admin.post(f"{url}/import", files=file))["questions"] == 1
    assert [each["is_answerable"] for each in items_of(admin.get(f"{url}/questions"))] == [True, False]
    assert [json.loads(line)["answers"] for line in admin.get(f"{url}/export").iter_lines()] == [["27 days"], []]
    assert b"27 days" in zipfile.ZipFile(BytesIO(admin.get(f"{url}/export?format=zip").content)).read("corpus.jsonl")
    assert "language model" in refusal(admin.post(f"{url}/generate", json={}))

    assert admin.delete(f"{url}/questions/{added['id']}").status_code == 204
    expected = {"name": "Leave", "collection": None, "question_count": 1}
    assert body_of(admin.patch(url, json={"collection": None})).items() >= expected.items()
    assert (admin.delete(url).status_code, items_of(admin.get("/question-sets"))) == (204, [])


def test_a_run_is_scored_with_its_users_rights_and_its_options_go_live(admin, url):
    assert "no questions" in refusal(admin.post(f"{url}/runs", json={}))
    admin.post(f"{url}/questions", json={"question": LEAVE_QUESTION, "documents": ["leave.md"]})
    admin.patch(url, json={"collection": None})
    assert body_of(admin.patch("/options", json={"helpfulness": 0.25}))["helpfulness"] == 0.25
    asked = {"with_answers": False, "options": {"reranked": 0}}
    full, limited, stopped = (
        f"/runs/{body_of(admin.post(f'{url}/runs', json=asked | {'user': user}))['id']}" for user in (None, "eli", None)
    )
    admin.post(f"{stopped}/stop")
    run_jobs()
    runs = [(each["status"], each["metrics"].get("recall@1")) for each in items_of(admin.get(f"{url}/runs"))]
    assert runs == [("stopped", None), ("done", 0), ("done", 1)]
    [result] = items_of(admin.get(f"{full}/results"))
    assert (result["expected"]["question"], result["passages"][0]["path"]) == (LEAVE_QUESTION, "leave.md")
    assert admin.get(f"{limited}/ragas").json()["retrieved_contexts"] == []

    assert live_options().reranked
    assert body_of(admin.post(f"{full}/apply")).items() >= {"reranked": 0, "helpfulness": 0.25}.items()
    assert not live_options().reranked
