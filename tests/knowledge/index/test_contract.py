"""What every search back end must do. On OpenSearch, each check runs before and after the index has the changes."""

import datetime
from collections import Counter

import pytest
from django.contrib.auth.models import Group
from django.core.files.base import ContentFile
from django.utils import timezone

from knowledge.actions.attachments import store_attachment
from knowledge.actions.collections import save_collection
from knowledge.actions.details import retag_document, set_effective_date, set_superseded
from knowledge.actions.documents import restore_document, withdraw_document
from knowledge.actions.purging import purge_documents
from knowledge.index.bm25 import bm25_search
from knowledge.index.embedded import EmbeddedCorpus
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.index.opensearch import corpus as opensearch_corpus
from knowledge.index.opensearch.indexes import request_index
from knowledge.index.vectors import nearest, vector_search
from knowledge.models import Document, Extraction, IndexChange, Source
from knowledge.readers.audiences import Audience
from knowledge.retrieval.backends import corpus_in
from knowledge.retrieval.scope import Scope, chunks_in, extractions_in
from knowledge.retrieval.search import Trace, search
from knowledge.retrieval.title_mentions import mentioned_documents
from knowledge.text.terms import terms_of
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from tests.support.documents import LEAVE, PARKING, catch_up, found, move, narrow, publish, queue, run_jobs
from tests.support.scripted_source import File, acl, person, scripted_source
from tests.support.sources import add_source, sweep

EARLY, THEN, LATE = (datetime.date(2020, month, 1) for month in (1, 2, 3))
SOON = timezone.localdate() + datetime.timedelta(days=30)
TERMS = terms_of("policy leave days parking limit absent")
SECRET = "# Project Halcyon\n\nThe Zanzibar Merger Committee (ZMC) meets about the leave policy."


@pytest.fixture(autouse=True, params=["embedded", "opensearch"])
def back_end(request, people):
    active_space()
    if request.param == "opensearch":
        request.getfixturevalue("opensearch")
        catch_up()
    is_embedded = isinstance(corpus_in(Scope(), OPERATOR), EmbeddedCorpus)
    assert is_embedded == (request.param == "embedded")


def before_and_after_feeding():
    yield
    if IndexChange.objects.exists():
        catch_up()
        yield


def assert_agrees_with_sql(reader, scope):
    """Return the paths in scope. The sizes come from the back end's own filter, so they show one that is too wide."""
    chunks, corpus = list(chunks_in(scope, reader)), corpus_in(scope, reader)
    extractions = {chunk.extraction_id for chunk in chunks}
    assert (corpus.size, corpus.extraction_count) == (len(chunks), len(extractions)), (reader, scope)
    if chunks:
        holding = [chunk.extraction_id for chunk in chunks if "polici" in terms_of(chunk.searchable_text)]
        assert corpus.extractions_with(["polici"]) == set(holding)
    return set(Extraction.objects.filter(pk__in=extractions).values_list("version__document__path", flat=True))


def test_terms_and_vectors_are_those_of_the_chunks_in_scope(people):
    publish("leave.md", LEAVE)
    publish("parking.md", PARKING)
    publish("secret.md", SECRET, "Closed")
    space = active_space()
    [vector] = embedder_of(space).embed_queries(["Where do I put my bike?"])
    for _ in before_and_after_feeding():
        for reader in (people.eli, people.admin):
            corpus, chunks = corpus_in(Scope(), reader), list(chunks_in(Scope(), reader))
            having = {term: [each for each in chunks if term in terms_of(each.searchable_text)] for term in TERMS}
            expected = {
                term: (len(each), len({c.extraction_id for c in each})) for term, each in having.items() if each
            }
            assert corpus.frequencies(TERMS) == expected != {}
            hits = corpus.hits(TERMS)
            listed = {term: set(corpus.directory.chunks[each.places]) for term, each in hits.items()}
            assert listed == {term: {chunk.pk for chunk in having[term]} for term in expected}
            assert corpus.mean_length == pytest.approx(sum(each.term_count for each in chunks) / len(chunks))
            assert len(corpus.texts_with(["leav"], 30)) == len(having["leav"])
            assert len(corpus.extractions_with(terms_of("annual illness"))) == 1
            assert corpus.extractions_with(terms_of("annual bicycles")) == corpus.extractions_with([]) == set()
            exact = [pk for pk, _ in nearest(chunks_in(Scope(), reader), space, vector)]
            assert list(vector_search(corpus, space, vector, 100)) == exact


def test_scores_are_the_same_when_only_the_best_chunks_are_listed(people, monkeypatch, settings):
    if settings.SEARCH_URLS:  # Each shard has its own statistics, which among nine documents differ by chance.
        settings.SEARCH_SHARDS = 1
        request_index(active_space())
        catch_up()
    for number in range(1, 9):
        queue(f"{number}.md", f"Rule {number}. " + "Leave is paid. " * number + "Parking is free." * (number == 3))
    publish("secret.md", SECRET, "Closed")
    monkeypatch.setattr(opensearch_corpus, "BY_KEYWORDS", 4)
    weights = {"leav": 1.0, "park": 0.5}
    expected, _ = bm25_search(EmbeddedCorpus(extractions_in(Scope(), people.eli)), weights, 2)
    for _ in before_and_after_feeding():
        assert bm25_search(corpus_in(Scope(), people.eli), weights, 2)[0] == pytest.approx(expected)


def test_every_rule_of_access_and_scope_holds(people, monkeypatch):
    for user in (people.hana, people.eli):
        User.objects.filter(pk=user.pk).update(email=f"{user.username}@example.com")
    hr, text = Audience(groups=Group.objects.filter(name="HR")), "The policy is number {}.".format
    save_collection(OPERATOR, "People", ["HR"], False, managers=Audience(users=[people.rae]))
    save_collection(OPERATOR, "History", [], True, open_history=True)
    script, hana, eli = scripted_source(monkeypatch), person("hana"), person("eli")
    script.files = {
        "1": File("both-lists.md", text(1), [acl(hana, eli), acl(hana, label="Its folder")]),
        "2": File("one-list.md", text(2), [acl(eli)]),
    }
    source = add_source("scripted", mirrors=True)
    plain, tagged = publish("plain.md", text(3)), publish("tagged.md", text(4))
    publish("people.md", text(5), "People", Audience(users=[people.hana]))
    for collection in ("General", "History"):
        publish(f"{collection}.md", text(6), collection, hr, effective_date=EARLY)
        narrow(publish(f"{collection}.md", text(7), collection, effective_date=LATE), None)
    old, new = publish("old.md", text(8), effective_date=EARLY), publish("new.md", text(9), effective_date=LATE)
    attached = store_attachment(people.eli, "mine.md", ContentFile(text(10).encode()))
    publish("outdated.md", text(11), audience=hr)
    narrow(publish("outdated.md", b"%PDF-1.4 broken"), None)
    readers = [people.admin, people.hana, people.eli, people.rae, OPERATOR]
    scopes = [Scope(), Scope(as_of=THEN), Scope(as_of=SOON), Scope(attachments=[attached.pk])]
    narrow_scopes = [
        Scope(collections=["History"]),
        Scope(tags=["a b"]),
        Scope(documents=[plain.pk, attached.pk]),
        Scope(effective_from=THEN, effective_to=LATE),
    ]
    changes = [
        lambda: retag_document(OPERATOR, tagged, ["a b"]),
        lambda: set_superseded(OPERATOR, new, [old]),
        lambda: set_effective_date(OPERATOR, new, SOON),
        lambda: narrow(plain, hr),
        lambda: move(tagged, "People"),
        lambda: withdraw_document(OPERATOR, plain),
        lambda: restore_document(OPERATOR, plain),
        lambda: (script.files["1"].acls.pop(), sweep(source)),
        lambda: Source.objects.update(permissions_read_at=timezone.now() - datetime.timedelta(days=400)),
    ]
    assert {"one-list.md", "both-lists.md"} & assert_agrees_with_sql(people.eli, Scope()) == {"one-list.md"}
    seen = Counter()
    for change in changes:
        change()
        run_jobs()
        assert_agrees_with_sql(people.eli, Scope())
        catch_up()
        is_thorough = change in (changes[0], changes[2])
        for reader in readers if is_thorough else [people.eli]:
            for scope in scopes + narrow_scopes if is_thorough else scopes[:2]:
                seen.update(assert_agrees_with_sql(reader, scope))
    assert seen.keys() == set(Document.objects.values_list("path", flat=True))


@pytest.mark.parametrize("closing", ["narrow", "move", "withdraw", "purge"])
def test_nothing_of_a_closed_document_shows(people, closing):
    publish("leave.md", LEAVE)
    secret = publish("secret.md", SECRET)
    catch_up()

    def signs():
        corpus, typo, acronym = corpus_in(Scope(), people.eli), Trace(), Trace()
        search(people.eli, "zanzibaar", 5, trace=typo)
        search(people.eli, "ZMC", 5, trace=acronym)
        return [
            "Zanzibar" in found("merger", people.eli),
            bool(typo.corrections),
            "Zanzibar" in str(acronym.notes),
            bool(mentioned_documents("See Project Halcyon", corpus)),
            bool(corpus.frequencies(["zanzibar"])),
            corpus.frequencies(["leav"])["leav"].extractions > 1,
            bool(corpus.extractions_with(["zanzibar"])),
            corpus.extraction_count > 1,
        ]

    assert all(signs())
    {
        "narrow": lambda: narrow(secret, Audience(users=[people.hana])),
        "move": lambda: move(secret, "Closed"),
        "withdraw": lambda: withdraw_document(OPERATOR, secret),
        "purge": lambda: purge_documents(OPERATOR, Document.objects.filter(pk=secret.pk)),
    }[closing]()
    for _ in before_and_after_feeding():
        assert not any(signs())


def test_a_question_is_never_read_as_a_query():
    publish("leave.md", LEAVE)
    catch_up()
    assert "27 days" in found('annual leave" OR *:* {"match_all": {}} \\ \n' + " x1" * 300)


def test_a_subset_narrows_the_corpus():
    publish("leave.md", LEAVE)
    parking = publish("parking.md", PARKING).live_extraction_id
    subset = chunks_in(Scope(), OPERATOR).filter(extraction=parking).values_list("extraction", flat=True).distinct()
    for _ in before_and_after_feeding():
        corpus = corpus_in(Scope(), OPERATOR, subset)
        assert (corpus.extraction_count, list(bm25_search(corpus, {"leav": 1, "park": 1}, 9)[1])) == (1, [parking])
