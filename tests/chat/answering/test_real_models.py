"""A small real language model, behind a real server and in process. It cannot be relied on to cite."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from chat.models import Answer
from knowledge.text.terms import terms_of
from ragsite.inference.hub import fetch_model
from tests.support.clients import DIRECT, events_in, text_of
from tests.support.documents import LEAVE, LEAVE_QUESTION
from tests.support.processes import free_port
from tests.support.waiting import wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def endpoint(settings):
    folder, port = str(fetch_model(MODEL).folder), free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--dtype", "float32"]

    def is_up():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", **DIRECT).is_success

    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            wait_for(is_up, timeout=300)
            settings.LLM_URL, settings.LLM_MODEL = f"http://127.0.0.1:{port}/v1", folder
            yield
        finally:
            server.kill()


@pytest.fixture
def local(settings):
    settings.LOCAL_MODEL = MODEL


@pytest.mark.parametrize("writer", ["endpoint", "local"])
def test_a_real_model_streams_an_answer_from_the_source(request, eli, leave, settings, writer):
    request.getfixturevalue(writer)
    settings.LLM_ANSWER_TOKENS = 48
    events = events_in(eli.converse(LEAVE_QUESTION)["frames"])
    answer = Answer.objects.get()
    assert (answer.status, answer.outcome, answer.writer) == ("done", "answered", writer), answer.notice
    # A model this small picks its sentence by chance, but it must be the source's, and be cited as that.
    citation = answer.citations.earliest("claim_start")
    assert citation.quote in LEAVE
    claim, quote = set(terms_of(answer.text[citation.claim_start : citation.claim_end])), set(terms_of(citation.quote))
    assert len(claim & quote) > len(claim | quote) / 2, (answer.text, citation.quote)
    assert text_of(events) == answer.text
    assert sum(event["kind"] == "append" for event in events) > 1
