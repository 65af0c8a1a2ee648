import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import metadata

import httpx
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from ragsite.inference.managed.catalogue import CATALOGUE
from ragsite.inference.presets import FIRST_PASS_RERANKERS, PRESETS
from ragsite.operations.demo.files import render_file
from tests.support.clients import DIRECT
from tests.support.documents import LEAVE
from tests.support.processes import ROOT, Installation

# As sitecustomize, so that it reaches the parser's process too.
NO_NETWORK = """
import os, sys

def report(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect"):
        print("NETWORK", event, arguments, flush=True)
        os._exit(3)

sys.addaudithook(report)
"""
INDEX_AND_ASK_OFFLINE = """
import sys
import django
django.setup()
from django.core.management import call_command
from ragsite.operations.preparation import prepare_database
from tests.support.documents import publish
prepare_database()
publish("leave.docx", open(sys.argv[1], "rb").read())
call_command("ask", "How many days of annual leave do employees get?")
"""


def test_with_the_cache_filled_no_library_calls_out(tmp_path, site):
    (tmp_path / "leave.docx").write_bytes(render_file("leave.docx", LEAVE))
    (tmp_path / "sitecustomize.py").write_text(NO_NETWORK)
    program, search_path = (sys.executable, "-c", INDEX_AND_ASK_OFFLINE), f"{tmp_path}{os.pathsep}{ROOT}"
    ragsite = Installation(tmp_path, program, PYTHONPATH=search_path, DO_NOT_TRACK="", SCARF_NO_ANALYTICS="")
    result = ragsite.run("leave.docx", DJANGO_SETTINGS_MODULE="ragsite.settings", check=False)
    assert "27 days" in result.stdout, result.stdout + result.stderr
    assert "NETWORK" not in result.stdout


def test_the_wheel_serves_pages_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    top_level = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert top_level == {"ragsite", "knowledge", "chat"}
    target = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", target, wheel]
    subprocess.run(install, check=True)
    ragsite = Installation(tmp_path, (sys.executable, target / "bin/ragsite"), PYTHONPATH=os.fspath(target))
    with ragsite.serve("--demo") as server, httpx.Client(base_url=server.address, **DIRECT) as client:
        assert "18/18" in server.output()
        assert "Sign in" in client.get("/sign-in").text
        assert client.get("/static/js/chat.js").is_success


def test_every_dependency_is_pinned_within_its_range():
    pins = dict(re.findall(r"^([\w-]+)==(.+)$", (ROOT / "requirements.txt").read_text(), re.M))
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        requirement = Requirement(line)
        assert pins[requirement.name] in requirement.specifier


def test_every_setting_is_documented():
    sources = "".join(path.read_text() for path in (ROOT / "ragsite").rglob("*.py"))
    documented = set(re.findall(r"`(RAGSITE_\w+)`", (ROOT / "docs/configuration.md").read_text()))
    assert set(re.findall(r'"(RAGSITE_\w+)"', sources)) == documented


def test_every_model_is_in_the_notices(settings):
    models = {settings.JUDGE_MODEL, *FIRST_PASS_RERANKERS.values(), *(entry.name for entry in CATALOGUE)}
    assert models.union(*PRESETS.values()) <= set(re.findall(r"`([^`]+)`", (ROOT / "NOTICES.md").read_text()))


def test_every_pin_installs_on_the_python_of_debian_12():
    pins = re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.M)
    assert [name for name in pins if "3.11.2" not in SpecifierSet(metadata(name).get("Requires-Python", ""))] == []
