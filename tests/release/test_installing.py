"""Ragsite installed by pip into a new environment, with the newest dependencies that it allows."""

import re
import subprocess
import sys
from importlib.metadata import version

import httpx
import pytest

from ragsite.operations.demo import SOURCES
from tests.support.api import body_of
from tests.support.clients import DIRECT, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION
from tests.support.processes import ROOT, Installation
from tests.support.waiting import wait_for

pytestmark = pytest.mark.full


def pip(environment, *arguments):
    subprocess.run([environment / "bin/pip", *arguments, "--quiet"], cwd=environment, check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip(folder, "install", "torch==" + version("torch").removesuffix("+cpu"))
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def command(request, environment):
    source = f"git+{ROOT.as_uri()}"  # The last commit, not the working tree.
    if request.param == "wheel":
        pip(environment, "wheel", "--no-deps", ROOT)
        [source] = environment.glob("ragsite-*.whl")
    pip(environment, "install", source)
    yield environment / "bin/ragsite"
    pip(environment, "uninstall", "--yes", "ragsite")


@pytest.fixture
def ragsite(command, tmp_path):
    installation = Installation(tmp_path, [command], PYTHONPATH="")
    installation.run("adduser", "ana", "--role", "admin")
    return installation


def api_of(ragsite, server):
    return api_client(server.address, token=ragsite.run("token", "ana").stdout.strip())


def upload(api, name, content):
    document = body_of(api.post("/documents", files={"file": (name, content)}))
    wait_for(lambda: body_of(api.get(f"/documents/{document['id']}"))["status"] == "ready", timeout=300)


def test_it_cites_an_upload_and_fills_a_grid(ragsite):
    with ragsite.serve() as server:
        api = api_of(ragsite, server)
        for name in ("contract-norhaven.md", "contract-tarnwick.md"):
            upload(api, name, (SOURCES / name).read_bytes())
        grid = "/grids/" + body_of(api.post("/grids", json={"questions": ["Which law governs the agreement?"]}))["id"]
        wait_for(lambda: body_of(api.get(grid))["status"] == "done", timeout=300)
        laws = {row["filename"]: row["cells"][0]["answer"] for row in body_of(api.get(grid))["rows"]}
        assert "Ireland" in laws["contract-tarnwick.md"] and "Ireland" not in laws["contract-norhaven.md"]

        upload(api, "leave.md", LEAVE)
        answer = body_of(api.post("/ask", json={"question": LEAVE_QUESTION}))
        assert "27 days" in answer["answer"] and answer["citations"][0]["quote"] in LEAVE

        with httpx.Client(base_url=server.address, **DIRECT) as browser:
            styles = re.findall(r'href="(/static/[^"]+)"', browser.get("/sign-in").text)
            assert styles and all(browser.get(address).is_success for address in styles)
        assert "Traceback" not in server.output()


def test_with_llm_runs_the_default_model(ragsite):
    with ragsite.serve("--with-llm") as server:
        api = api_of(ragsite, server)
        upload(api, "leave.md", LEAVE)
        answer = body_of(api.post("/ask", json={"question": LEAVE_QUESTION}))
        assert "27 days" in answer["answer"] and not answer["notice"]
        assert httpx.get(f"{server.address}/readyz", **DIRECT).json()["local_model"] == "ready"
