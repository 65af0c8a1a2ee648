"""Which version serves, and who may read those that no longer do."""

import datetime

import pytest
from django.utils import timezone

from knowledge import access
from knowledge.actions.details import set_superseded
from knowledge.actions.documents import restore_document, withdraw_document
from knowledge.actions.purging import purge_documents
from knowledge.actions.versions import serve_due_versions
from knowledge.models import Document, Embedding
from knowledge.readers.audiences import Audience
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.search import search
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import api_client
from tests.support.documents import found, narrow, publish, queue, run_jobs

FIRST, CLEANED = "Mallory is dismissed.", "Somebody is dismissed."
EARLY, THEN, LATE = (datetime.date(2020, month, 1) for month in (1, 2, 3))


@pytest.fixture
def api(site, people):
    return {name: api_client(site, user) for name, user in vars(people).items()}


def who_finds(api, words, **options):
    query = {"query": "dismissed", **options}
    return {name for name, client in api.items() if words in client.post("/search", json=query).text}


def test_earlier_versions_open_step_by_step(api, people):
    publish("case.md", FIRST, audience=Audience(users=[people.hana]), effective_date=EARLY)
    url = f"/documents/{publish('case.md', CLEANED, effective_date=LATE).pk}"
    api["admin"].patch(url, json={"readers": None})
    assert (who_finds(api, "Somebody"), who_finds(api, "dismissed", as_of=str(THEN))) == (api.keys(), {"admin"})
    assert api["hana"].get(f"{url}/versions").json()["count"] == 1

    api["admin"].post("/collections", json={"name": "General", "open_history": True})
    assert who_finds(api, "Mallory", as_of=str(THEN)) == {"admin", "hana"}
    assert [api[name].get(f"{url}/versions").json()["count"] for name in ("hana", "eli")] == [2, 1]

    api["admin"].patch(url, json={"earlier_versions": True})
    assert who_finds(api, "Mallory", as_of=str(THEN)) == api.keys()


@pytest.mark.parametrize("successor", [CLEANED, b"%PDF-1.4 broken"])
def test_a_replaced_version_that_still_serves_gains_no_readers(api, people, successor):
    publish("case.md", FIRST, audience=Audience(users=[people.hana]))
    document = (queue if successor == CLEANED else publish)("case.md", successor)
    narrow(document, None)
    assert who_finds(api, "Mallory") == {"admin", "hana"}
    assert api["eli"].get(f"/documents/{document.pk}/text").status_code == 404
    assert set(access.people_who_read(Document.objects.get())) == {people.admin, people.hana}
    run_jobs()
    assert who_finds(api, "Somebody") == (api.keys() if successor == CLEANED else set())


def test_a_withdrawn_version_stays_withdrawn(api):
    api["admin"].post("/collections", json={"name": "General", "open_history": True})
    withdraw_document(OPERATOR, publish("case.md", FIRST, effective_date=EARLY))
    document = publish("case.md", CLEANED, effective_date=LATE)
    withdraw_document(OPERATOR, document)
    restore_document(OPERATOR, document)
    assert (who_finds(api, "Somebody"), who_finds(api, "Mallory", as_of=str(THEN))) == (api.keys(), set())


def test_a_version_serves_from_its_effective_date(database, monkeypatch):
    next_year = timezone.localdate() + datetime.timedelta(days=365)
    publish("limit.md", "The limit is 10.")
    publish("limit.md", "The limit is 20.", effective_date=next_year)
    serve_due_versions()
    assert found("limit") == "The limit is 10."
    monkeypatch.setattr(timezone, "localdate", lambda: next_year)
    serve_due_versions()
    assert (found("limit"), Embedding.objects.get().chunk.text) == ("The limit is 20.",) * 2


def test_the_same_bytes_with_a_new_date_get_that_date(database):
    publish("limit.md", "The limit is 10.")
    publish("limit.md", "The limit is 20.")
    document = publish("limit.md", "The limit is 20.", effective_date=datetime.date(2999, 1, 1))
    assert (document.versions.latest("number").effective_date.year, found("limit")) == (2999, "The limit is 10.")
    assert Embedding.objects.filter(chunk__extraction=document.live_extraction).exists()


def test_a_document_stays_in_search_until_its_version_that_supersedes_another(database):
    older = publish("old.md", "The limit is 5.", effective_date=EARLY)
    publish("limit.md", "The limit is 10.", effective_date=EARLY)
    newer = publish("limit.md", "The limit is 20.", effective_date=datetime.date(2999, 1, 1))
    set_superseded(OPERATOR, newer, [older])
    for day, limits in {None: {5, 10}, THEN: {5, 10}, datetime.date(2999, 1, 1): {20}}.items():
        texts = {each.text for each in search(OPERATOR, "limit", 5, Scope(as_of=day))}
        assert texts == {f"The limit is {limit}." for limit in limits}


def test_a_superseded_document_serves_while_no_successor_does(database):
    first, second, third = (publish(f"{number}.md", f"The limit is {number}.") for number in (1, 2, 3))
    set_superseded(OPERATOR, second, [first])
    set_superseded(OPERATOR, third, [second])
    for act, document, limit in [
        (withdraw_document, second, 3),
        (withdraw_document, third, 1),
        (restore_document, second, 2),
        (restore_document, third, 3),
        (purge_documents, Document.objects.filter(pk=second.pk), 3),
        (purge_documents, Document.objects.filter(pk=third.pk), 1),
    ]:
        act(OPERATOR, document)
        run_jobs()
        assert found("limit") == f"The limit is {limit}."
