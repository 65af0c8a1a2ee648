from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection
from sentence_transformers import SentenceTransformer

from knowledge.actions.documents import reprocess_document, restore_document, withdraw_document
from knowledge.index.embedding_models import active_space
from knowledge.ingestion import pipeline
from knowledge.models import Chunk, Document, DocumentVersion, Extraction
from knowledge.retrieval.search import search
from knowledge.text.chunking import searchable_text
from ragsite.accounts.identity import OPERATOR
from ragsite.inference.hub import fetch_model
from tests.support.documents import publish, queue, run_jobs, state_of

pytestmark = pytest.mark.usefixtures("database")


def served():
    return [passage.text for passage in search(OPERATOR, "limit", 10)]


def test_the_same_path_is_a_new_version_and_the_same_bytes_are_nothing():
    first = publish("a/limit.md", "The limit is 10.")
    assert publish("./a\\limit.md", "The limit is 10.").versions.count() == 1
    second = queue("a/limit.md", "The limit is 20.")
    assert (second.pk, served()) == (first.pk, ["The limit is 10."])
    run_jobs()
    assert served() == ["The limit is 20."]
    assert publish("b/limit.md", "The limit is 20.").pk != first.pk


def test_a_failed_version_leaves_the_old_one_serving():
    publish("limit.md", "The limit is 10.")
    state = state_of(publish("limit.md", b"%PDF-1.4 broken"))
    assert (state.version, state.status, state.chunks) == (2, "failed", 1)
    assert "damaged" in state.error
    assert served() == ["The limit is 10."]


def test_an_older_version_that_finishes_last_does_not_win():
    older, newer = (queue("limit.md", f"The limit is {n}.").newest_extraction_id for n in (10, 20))
    for extraction_id in (newer, older, newer):
        pipeline.ingest(extraction_id)
    assert served() == ["The limit is 20."]


def test_a_job_in_flight_does_not_bring_a_deleted_document_back(monkeypatch):
    document, parse = queue("limit.md", "The limit is 10."), pipeline.parser.parse

    def parse_then_delete(*arguments):
        withdraw_document(OPERATOR, document)
        return parse(*arguments)

    monkeypatch.setattr(pipeline.parser, "parse", parse_then_delete)
    run_jobs()
    assert served() == []
    monkeypatch.undo()
    restore_document(OPERATOR, document)
    run_jobs()
    assert served() == ["The limit is 10."]


def test_uploading_over_a_deleted_document_does_not_revive_its_old_text():
    withdraw_document(OPERATOR, publish("limit.md", "The limit is 10."))
    queue("limit.md", "The limit is 20.")
    assert served() == []
    run_jobs()
    assert served() == ["The limit is 20."]


def test_the_same_file_twice_at_once_is_one_version():
    def upload(_):
        try:
            return queue("limit.md", "The limit is 10.").pk
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(upload, range(4)))) == 1
    assert (Document.objects.count(), DocumentVersion.objects.count()) == (1, 1)


def test_reprocessing_adds_a_reading_of_the_same_version():
    document = publish("limit.md", "The limit is 10.")
    reprocess_document(OPERATOR, document)
    run_jobs()
    assert document.versions.get().extractions.count() == 2
    assert served() == ["The limit is 10."]


@pytest.mark.parametrize(
    ("model", "change"),
    [(DocumentVersion, {"sha256": "0"}), (Extraction, {"text": ""}), (Chunk, {"start": 3})],
)
def test_the_database_refuses_to_change_what_citations_point_at(model, change):
    publish("limit.md", "The limit is 10.")
    with pytest.raises(IntegrityError, match="immutable"):
        model.objects.update(**change)


def test_chunks_are_exact_slices_that_the_embedder_reads_to_the_end():
    hard = ["# " + "Überschrift " * 80, "x7Kq9/" * 900, "休暇" * 900, "A plain sentence. " * 200]
    extraction = publish("hard.md", "\n\n".join(hard)).live_extraction
    model = SentenceTransformer(str(fetch_model(active_space().model).folder))
    assert extraction.chunks.count() == extraction.chunk_count > 10
    for chunk in extraction.chunks.all():
        assert chunk.text == extraction.text[chunk.start : chunk.end]
        tokens = model.tokenizer(searchable_text(chunk.context, chunk.table_header, chunk.text))["input_ids"]
        assert len(tokens) <= model.max_seq_length


def test_the_stored_space_outranks_the_setting(settings):
    publish("limit.md", "The limit is 10.")
    settings.EMBEDDING_MODEL = "/nowhere/another-model"
    publish("other.md", "Another limit is 5.")
    assert len(served()) == 2
