"""Changing the embedding model, with two real ones of the same width."""

import pytest

from knowledge.actions.embedding_models import add_space, delete_space, switch_to_space
from knowledge.index import embedding_models
from knowledge.ingestion import reembedding
from knowledge.models import Embedding
from knowledge.retrieval.search import search
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import Conflict, Forbidden
from ragsite.inference.embedders import LocalEmbedder
from tests.knowledge.ingestion.test_jobs import lose_worker
from tests.support.documents import LEAVE, PARKING, publish, queue, run_jobs

pytestmark = pytest.mark.usefixtures("database")

E5 = ("intfloat/e5-small-v2", "query:", "passage:")


def best(question="Where can I leave my automobile?"):
    passage = search(OPERATOR, question, 1)[0]
    assert passage.scores.vector is not None
    return passage.filename


def test_search_works_throughout_a_change_a_restart_and_the_way_back(monkeypatch):
    monkeypatch.setattr(reembedding, "CHUNKS_PER_JOB", 1)
    publish("leave.md", LEAVE)
    old, new = embedding_models.active_space(), add_space(OPERATOR, *E5)
    run_jobs(most=1)
    assert (embedding_models.active_space(), new.embeddings.count(), best("holidays")) == (old, 1, "leave.md")
    lose_worker()
    queue("parking.md", PARKING)
    run_jobs()
    assert (embedding_models.active_space(), new.embeddings.count(), best()) == (new, 3, "parking.md")
    assert search(OPERATOR, "Who painted the Mona Lisa?", 1)[0].scores.vector < 0.2

    publish("lunch.md", "Soup is served at noon.")
    kept = set(old.embeddings.values_list("pk", flat=True))
    switch_to_space(OPERATOR, old)
    run_jobs()
    assert (embedding_models.active_space(), best("When do we eat?")) == (old, "lunch.md")
    assert (old.embeddings.count(), old.embeddings.filter(pk__in=kept).count()) == (4, 3)
    with pytest.raises(Conflict):
        delete_space(OPERATOR, old)
    delete_space(OPERATOR, new)
    assert Embedding.objects.count() == 4


def test_a_document_that_is_being_embedded_during_the_swap_gets_the_new_model(monkeypatch):
    embedding_models.active_space()
    new, embed = add_space(OPERATOR, *E5), LocalEmbedder.embed_passages

    def swap_meanwhile(self, texts):
        monkeypatch.undo()
        reembedding.fill_space(new.pk, 0)
        return embed(self, texts)

    monkeypatch.setattr(LocalEmbedder, "embed_passages", swap_meanwhile)
    publish("parking.md", PARKING)
    assert (Embedding.objects.get().space, best()) == (new, "parking.md")


def test_a_change_that_fails_or_is_cancelled_leaves_the_model_as_it_was(people):
    publish("parking.md", PARKING)
    old, missing = embedding_models.active_space(), add_space(OPERATOR, "/no/such/model")
    run_jobs()
    missing.refresh_from_db()
    assert "does not exist" in missing.error
    add_space(OPERATOR, *E5)
    switch_to_space(OPERATOR, old)
    run_jobs()
    assert (embedding_models.active_space(), best()) == (old, "parking.md")
    with pytest.raises(Forbidden):
        add_space(people.eli, *E5)
