import pytest
from lxml import html

from knowledge.actions.embedding_models import add_space
from knowledge.index.embedding_models import active_space
from knowledge.models import EmbeddingSpace
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import SetupError
from ragsite.inference.hub import fetch_model
from ragsite.inference.networks import Kind
from ragsite.inference.networks.original import Original
from ragsite.inference.presets import ENGLISH
from tests.support.documents import run_jobs

PAGE = "/admin/knowledge/embeddingspace/"


@pytest.fixture
def admin(people, client):
    active_space()
    fetch_model(ENGLISH.reranker)
    client.force_login(people.admin)
    return client


@pytest.mark.parametrize(
    ("model", "reranker", "error"),
    [
        (ENGLISH.embedder, ENGLISH.embedder, "is not a reranker"),
        (ENGLISH.reranker, "", "is a reranker, not an embedding model"),
    ],
)
def test_a_model_of_the_wrong_kind_is_refused_by_the_form_and_by_the_worker(admin, model, reranker, error):
    first = active_space()
    assert error in admin.post(PAGE, {"model": model, "reranker": reranker}).text
    assert EmbeddingSpace.objects.count() == 1
    add_space(OPERATOR, model, reranker=reranker)
    run_jobs()
    assert (active_space(), error in admin.get("/admin/").text) == (first, True)


def test_an_embedding_model_is_never_loaded_as_a_reranker():
    with pytest.raises(SetupError, match="is not a reranker"):
        Original(Kind.RERANKER, fetch_model(ENGLISH.embedder).folder, ENGLISH.embedder)


def test_a_model_gets_a_second_row_only_with_other_settings_which_the_row_shows(admin):
    assert "in use already" in admin.post(PAGE, {"model": ENGLISH.embedder}).text
    for _ in range(2):
        assert admin.post(PAGE, {"model": ENGLISH.embedder, "query_prefix": "query:"}).status_code == 302
    run_jobs()
    rows = [row.text_content() for row in html.fromstring(admin.get(PAGE).text).xpath("//ul[@class='rows']/li")]
    assert [("In use" in row, "Query prefix: “query:”" in row) for row in rows] == [(True, True), (False, False)]
    admin.post(PAGE, {"model": ENGLISH.embedder})
    run_jobs()
    assert (EmbeddingSpace.objects.count(), active_space().query_prefix) == (2, "")


@pytest.mark.parametrize("name", ["/no/such/folder", "~nobody-here/model", "x" * 400])
def test_an_impossible_name_is_an_error_of_the_form(admin, name):
    assert html.fromstring(admin.post(PAGE, {"model": name}).text).find_class("errorlist")
