"""How the index in OpenSearch is fed, rebuilt and checked, and what happens while it is wrong or away."""

import datetime
import io
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import httpx
import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from knowledge.actions import search_indexes
from knowledge.actions.embedding_models import add_space
from knowledge.actions.purging import purge_documents
from knowledge.index import segments
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.index.opensearch import client, corpus, quantizer, writing
from knowledge.index.opensearch.indexes import feeding_error, request_index, serving_index
from knowledge.index.vectors import nearest, vector_search
from knowledge.models import Document, IndexChange, SearchIndex, Segment
from knowledge.readers.audiences import Audience
from knowledge.retrieval.backends import corpus_in
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.search import Trace, search
from ragsite.accounts.identity import OPERATOR
from ragsite.operations.backups import back_up
from ragsite.operations.doctor.findings import Level
from ragsite.operations.doctor.search_index import search_index
from tests.support import tls
from tests.support.clients import api_client
from tests.support.console import Console
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, catch_up, found, narrow, publish, queue, run_jobs
from tests.support.loopback import LoopbackServer
from tests.support.processes import Installation, free_port
from tests.support.waiting import wait_for

SECRET = "# Secret\n\nThe Zanzibar merger closes in May."


@pytest.fixture
def leave(opensearch):
    document = publish("leave.md", LEAVE)
    catch_up()
    return document


def records_with(term):
    return writing.count(serving_index(), {"term": {"terms": term}})


def findings(level):
    return " ".join(each.text for each in search_index(is_quick=False) if each.level is level)


def test_a_change_commits_or_rolls_back_with_its_data(leave):
    with suppress(ZeroDivisionError), transaction.atomic():
        Document.objects.update(tags=["x"])
        assert IndexChange.objects.get().document_id == leave.pk
        raise ZeroDivisionError
    Document.objects.update(title="Nothing that the index holds")
    assert not IndexChange.objects.exists()


def test_the_embedded_index_serves_until_the_first_one_is_built(opensearch, monkeypatch):
    monkeypatch.setattr(segments, "MAX_LOOSE_CHUNKS", 0)
    publish("leave.md", LEAVE)
    assert ("27 days" in found(LEAVE_QUESTION), Segment.objects.count(), IndexChange.objects.count()) == (True, 1, 0)
    catch_up()
    segments.pack_loose_extractions()
    assert ("27 days" in found(LEAVE_QUESTION), Segment.objects.count(), records_with("annual")) == (True, 0, 1)


def test_an_index_that_is_wrong_leaks_nothing_and_doctor_names_the_documents(leave, people):
    secret = publish("secret.md", SECRET)
    catch_up()
    assert "matches the database" in findings(Level.FINE)
    narrow(secret, Audience(users=[people.hana]))
    publish("parking.md", PARKING)
    assert not findings(Level.FAULT)  # They are on their way.
    IndexChange.objects.all().delete()
    stale, trace = corpus_in(Scope(), people.eli), Trace()
    assert stale.extraction_count == 2  # The index lets the secret through.
    assert not (stale.hits(["zanzibar"]) or stale.frequencies(["zanzibar"]) or stale.extractions_with(["zanzibar"]))
    [vector] = embedder_of(active_space()).embed_queries(["merger"])
    assert set(stale.vector_candidates(active_space(), vector)) == set(
        stale.chunks.filter(extraction__live_for=leave).values_list("pk", flat=True)
    )
    assert {each.path for each in search(people.eli, "zanzibaar merger", 9, trace=trace)} == {"leave.md"}
    assert not trace.corrections
    assert "2 (parking.md; secret.md)" in findings(Level.FAULT)
    call_command("reindex", stdout=io.StringIO())
    assert "matches the database" in findings(Level.FINE)


def test_ties_go_to_the_earlier_chunk_however_the_index_is_ordered(opensearch, settings, monkeypatch):
    settings.SEARCH_SHARDS = 1
    first, *_ = [publish(f"{number}.md", f"# Parking\n\nThe car park has {number} spaces.") for number in (11, 12, 13)]
    catch_up()
    Document.objects.filter(pk=first.pk).update(tags=["written last"])
    catch_up()
    monkeypatch.setattr(corpus, "BY_KEYWORDS", 1)
    everything = corpus_in(Scope(), OPERATOR)
    everything.hits(["park"], {"park": 1.0})
    assert everything.chunks.get(pk__in=everything.directory.chunks.tolist()).extraction.live_for == first


def test_a_purge_reaches_the_index_and_its_files(leave, opensearch):
    def files_hold_it():
        with suppress(FileNotFoundError):  # A merge has just deleted one.
            files = [path for path in (opensearch.folder / "data").rglob("*") if path.is_file()]
            return any(b"zanzibar" in path.read_bytes() for path in files)
        return True

    publish("secret.md", SECRET)
    catch_up()
    assert records_with("zanzibar") == 1 and files_hold_it()
    purge_documents(OPERATOR, Document.objects.filter(path="secret.md"))
    catch_up()
    assert (records_with("zanzibar"), records_with("annual"), serving_index().holds_purged) == (0, 1, True)
    wait_for(lambda: search_indexes.expunge() or not serving_index().holds_purged, timeout=600)
    wait_for(lambda: not files_hold_it(), timeout=60)


def test_a_rebuild_leaves_no_gap_and_loses_no_write(leave, opensearch, monkeypatch):
    monkeypatch.setattr(search_indexes, "DOCUMENTS_AT_ONCE", 1)
    secret, old = publish("secret.md", SECRET), serving_index()
    catch_up()
    new = request_index(active_space())
    writes = [
        lambda: publish("parking.md", PARKING),
        lambda: purge_documents(OPERATOR, Document.objects.filter(pk=secret.pk)),
    ]
    while search_indexes.work_once():
        assert "27 days" in found(LEAVE_QUESTION)
        if writes:
            assert serving_index() == old
            writes.pop()()
    assert (serving_index(), records_with("bicycl"), records_with("zanzibar")) == (new, 1, 0)
    assert "matches the database" in findings(Level.FINE)
    SearchIndex.objects.filter(pk=old.pk).update(retired_at=timezone.now() - datetime.timedelta(hours=1))
    catch_up()
    assert list(writing.health_by_name()) == [writing.name_of(new)]


def test_a_new_embedding_model_takes_over_with_its_own_index(leave):
    first = active_space()
    second = add_space(OPERATOR, first.model, passage_prefix="passage: ")
    run_jobs()
    assert active_space() == first
    publish("parking.md", PARKING)
    while search_indexes.work_once():
        run_jobs()
        assert serving_index().space == active_space()
        assert "Bicycles" in search(OPERATOR, "Where does my bike belong?", 1)[0].text
    assert active_space() == second
    assert writing.count(serving_index(), {"exists": {"field": "code"}}) == second.embeddings.count() > 1


def test_a_grown_index_gets_cells_and_a_scan_of_the_nearest_finds_the_nearest(leave, monkeypatch):
    first, space = serving_index(), active_space()
    things = ["coffee", "laptops", "pensions", "flights", "passwords", "dentists", "invoices", "holidays"]
    acts = ["ordered", "paid for", "cancelled", "approved", "reported", "renewed"]
    for thing in things:
        queue(f"{thing}.md", "\n\n".join(f"# {thing} {act}\n\nHow {thing} are {act}." for act in acts))
    monkeypatch.setattr(search_indexes, "MIN_TRAINED", 10)
    for name, value in {"MIN_TRAINED": 10, "VECTORS_PER_CELL": 6}.items():
        monkeypatch.setattr(quantizer, name, value)
    catch_up()
    assert serving_index() != first and len(quantizer.quantizer_of(serving_index().pk).centroids) > 4
    for name, value in {"SCANNED": 24, "VECTOR_CANDIDATES": 4}.items():
        monkeypatch.setattr(corpus, name, value)
    everything = corpus_in(Scope(), OPERATOR)
    for vector in embedder_of(space).embed_queries([f"Who has {thing} cancelled?" for thing in things]):
        assert len(everything.vector_candidates(space, vector)) == 4 < everything.size / 10
        assert list(vector_search(everything, space, vector, 1)) == [nearest(everything.chunks, space, vector)[0][0]]


def test_an_outage_is_told_and_loses_nothing(leave, opensearch, settings, site, people):
    settings.SEARCH_URLS = [f"http://127.0.0.1:{free_port()}"]
    publish("parking.md", PARKING)
    purge_documents(OPERATOR, Document.objects.filter(pk=leave.pk))
    search_indexes.feed()
    api = api_client(site, people.eli)
    reply = api.post("/search", json={"query": "parking"})
    assert reply.status_code == 503 and "search server is not available" in reply.text
    assert "search server is not available" in api.post("/ask", json={"question": LEAVE_QUESTION}).text
    assert "Connection refused" in Console(site, "admin").get("/admin/").text
    assert "No node answers" in findings(Level.FAULT)

    settings.SEARCH_URLS = [*settings.SEARCH_URLS, opensearch.url]  # One node that answers is enough.
    wait_for(lambda: search_indexes.feed() or not (IndexChange.objects.exists() or feeding_error()))
    assert (records_with("bicycl"), records_with("annual")) == (1, 0)


def test_a_lost_index_is_built_again(leave, opensearch):
    lost = serving_index()
    writing.delete(lost)
    with pytest.raises(client.SearchOutage):
        writing.add_documents(lost, [leave.pk])
    assert "is lost" in findings(Level.FAULT) and not writing.health_by_name()
    catch_up()
    assert serving_index() != lost and records_with("annual") == 1


def test_without_the_server_the_embedded_index_serves_again(leave, settings):
    settings.SEARCH_URLS = []
    assert "27 days" in found(LEAVE_QUESTION) and "gets no changes" in findings(Level.ADVICE)
    call_command("reindex", "--forget", stdout=io.StringIO())
    publish("parking.md", PARKING)
    assert not (IndexChange.objects.exists() or findings(Level.ADVICE))


class _Gateway(BaseHTTPRequestHandler):
    """Stands for the security plugin, which the package lacks."""

    def do_GET(self):
        is_known = self.headers["Authorization"] == httpx.BasicAuth("ragsite", "sésame")._auth_header
        self.send_response(200 if is_known else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"[]" if is_known else b"")


def test_the_account_is_sent_only_to_a_server_that_is_trusted(settings, monkeypatch, tmp_path):
    gateway = LoopbackServer(_Gateway)
    settings.SEARCH_URLS, settings.SEARCH_USER, settings.SEARCH_PASSWORD = [tls.secure(gateway)], "ragsite", "first"
    with gateway:
        with pytest.raises(client.SearchOutage) as untrusted:
            writing.health_by_name()
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tls.trust_authority(monkeypatch, tmp_path)))
        settings.SEARCH_PASSWORD = "wrong"
        with pytest.raises(client.SearchOutage) as refused:
            writing.health_by_name()
        settings.SEARCH_PASSWORD = "sésame"
        assert writing.health_by_name() == {}
    assert "CERTIFICATE_VERIFY_FAILED" in untrusted.value.reason and "refuses the account" in refused.value.reason


def test_a_restored_site_builds_an_index_of_its_own(leave, opensearch, tmp_path):
    back_up(tmp_path / "backup.zip")
    purge_documents(OPERATOR, Document.objects.all())
    catch_up()
    restored = Installation(tmp_path, RAGSITE_SEARCH_URL=opensearch.url, RAGSITE_SEARCH_TIMEOUT="300")
    restored.run("restore", "backup.zip")
    assert "27 days" in restored.run("search", LEAVE_QUESTION).stdout
    alias = restored.run("reindex").stdout.split()[-1].rstrip(".")
    assert opensearch.call("GET", f"/{alias}/_count")["count"] > 0 == records_with("annual")
    assert f"does not keep: {alias}" in findings(Level.ADVICE)
