import json
import logging

import httpx
import pytest
from django.db import connection
from prometheus_client.parser import text_string_to_metric_families

from ragsite.runtime.logs import Formatter
from tests.support.clients import DIRECT, Visitor, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish
from tests.support.waiting import wait_for


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "ragsite.requests")
    caplog.handler.setFormatter(Formatter(as_json=True))
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_metrics_need_their_token(site, people, settings):
    api, url = api_client(site, people.admin), f"{site}/metrics"
    assert api.get(url).status_code == 404
    settings.METRICS_TOKEN = "for-prometheus"
    assert api.get(url).status_code == 401
    document = publish("leave.md", LEAVE)
    api.post("/ask", json={"question": LEAVE_QUESTION})
    api.get(f"/documents/{document.pk}")
    text = api_client(site, token="for-prometheus").get(url).text
    values = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert values["ragsite_documents", "ready"] == 1
    assert values["ragsite_requests_total", "GET", "/api/v1/documents/<document_id>", "200"] >= 1
    assert values["ragsite_answer_seconds_count", "answered", "quoting"] >= 1
    assert str(document.pk) not in text


def test_a_failure_is_logged_under_its_request_without_text_or_secrets(site, people, log, monkeypatch):
    def fail_on(text):
        connection.cursor().execute("SELECT %s::int", [text])

    monkeypatch.setattr("ragsite.accounts.actions.is_setup_secret", fail_on)
    monkeypatch.setattr("chat.answering.strategies.small_talk.small_talk_reply", fail_on)
    page = httpx.get(f"{site}/setup/one-time-secret", headers={"X-Request-Id": "from-the-proxy"}, **DIRECT)
    api = api_client(site, people.eli)
    asked = api.post("/ask", json={"question": LEAVE_QUESTION}).headers["X-Request-Id"]
    wait_for(lambda: len(log()) == 5)
    assert (page.status_code, page.headers["X-Request-Id"]) == (500, "from-the-proxy")
    assert {line["request_id"] for line in log() if "DataError" in line.get("traceback", "")} == {
        "from-the-proxy",
        asked,
    }
    requests = [(line["route"], line["status"], line.get("user")) for line in log() if line["message"] == "request"]
    assert requests == [("/setup/<str:secret>", 500, None), ("/api/v1/ask", 503, people.eli.pk)]
    assert not any(secret in str(log()) for secret in ("one-time-secret", "annual", api.headers["Authorization"][7:]))


def test_probes_may_call_the_machine_by_any_address(site, settings):
    settings.METRICS_TOKEN = "sesame"
    visitor, headers = Visitor(site), {"Host": "10.1.2.3:8000", "Authorization": "Bearer sesame"}
    statuses = [visitor.get(path, headers=headers).status_code for path in ("/healthz", "/readyz", "/metrics", "/")]
    assert statuses == [200, 200, 200, 400]
