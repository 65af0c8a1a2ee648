import stat
import subprocess
import zipfile

import psycopg
from django.db import connection

from knowledge.actions.originals import BACKUP_LOCK
from knowledge.actions.purging import purge_documents
from knowledge.models import Document, DocumentVersion, ModelServer
from ragsite.accounts.actions import create_token
from ragsite.accounts.identity import OPERATOR
from ragsite.operations.backups import back_up
from ragsite.runtime import programs
from ragsite.runtime.database import direct_connection_parameters
from ragsite.runtime.encryption import encrypt
from tests.support.clients import Visitor, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish, run_jobs
from tests.support.processes import ROOT, Installation
from tests.support.waiting import wait_for

# Made by the first landed release. Its README says what it holds.
FIRST_LANDED = ROOT / "tests/stored/first-landed.zip"
FIRST_TOKEN = (ROOT / "tests/stored/first-landed.token").read_text().strip()


def test_the_first_landed_data_opens_and_a_backup_of_it_in_use_restores_whole(tmp_path):
    old, new = (Installation(tmp_path, RAGSITE_DATA_DIR=str(tmp_path / name)) for name in ("old", "new"))
    old.run("restore", FIRST_LANDED)
    archive = tmp_path / "backup.zip"
    with old.serve() as server:
        cited = open_everything(server.address)
        ada, api = Visitor(server.address, "ada"), api_client(server.address, token=FIRST_TOKEN)
        latest = api.post("/documents", files={"file": ("leave.md", LEAVE.encode())}).json()["id"]
        old.run("backup", archive)
        assert "is in use" in old.run("restore", archive, check=False).stderr
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600

    with zipfile.ZipFile(archive) as whole:
        damaged = archive.read_bytes().replace(whole.read("database.dump")[-40:], b"\0" * 40)
    (tmp_path / "damaged.zip").write_bytes(damaged)
    assert "is damaged" in new.run("restore", "damaged.zip", check=False).stderr
    (tmp_path / "wrong_key").write_text("wrong")
    assert "does not hold the key" in new.run("restore", archive, "--secret-key-file", "wrong_key", check=False).stderr
    assert "again" not in new.run("restore", archive, "--secret-key-file", tmp_path / "old/secret_key").stdout
    with new.serve() as server:
        ada.http.base_url, api.base_url = server.address, f"{server.address}/api/v1"
        assert ada.get("/admin/").status_code == 302  # The backup held no session.
        assert "<mark>" in Visitor(server.address, "eli").get(cited).text
        wait_for(lambda: api.get(f"/documents/{latest}").json()["status"] == "ready")
        assert "27 days" in api.post("/search", json={"query": LEAVE_QUESTION}).text
        assert "No fault found" in new.run("doctor").stdout


def open_everything(site):
    """Returns the address of a citation of a version that has since been replaced."""
    api, ada, eli = api_client(site, token=FIRST_TOKEN), Visitor(site, "ada"), Visitor(site, "eli")
    documents = api.get("/documents").json()["items"]
    assert {each["path"]: each["status"] for each in documents} == {
        "travel.pdf": "ready",
        "salaries.docx": "ready",
        "broken.pdf": "failed",
    }
    for each in documents:
        pages = [f"/admin/knowledge/document/{each['id']}/{tab}/" for tab in ("change", "passages", "versions")]
        pages += [f"/documents/{each['id']}{end}" for end in ("", "/original") if each["status"] == "ready"]
        assert {ada.get(page).status_code for page in pages} == {200}
    for page in (
        "",
        "chat/evalset/1/change/",
        "chat/evalrun/1/",
        "knowledge/source/1/change/",
        "accounts/user/",
    ):
        assert ada.get(f"/admin/{page}").status_code == 200
    [conversation] = eli.get("/conversations/export").json()
    travel, parking = (turn["answer"]["citations"][0] for turn in conversation["turns"])
    assert (travel["stale"], parking["stale"]) == ("changed", "withdrawn")
    assert "120 euros" in eli.get(f"/conversations/{conversation['id']}").text
    assert "120 euros" in eli.get(f"{travel['url']}?text").text
    assert "18 spaces" in eli.get(parking["url"]).text
    assert "150 euros" in eli.converse("How much may a hotel cost?")["frames"][-1]["html"]
    assert "61,000" not in str(eli.converse("What is the salary of an engineer?"))
    return travel["url"].removeprefix(site) + "?text"


def test_a_backup_alone_opens_no_key_or_session_and_restoring_names_what_is_amiss(site, people, tmp_path, settings):
    session, token = Visitor(site, people.admin).http.cookies["ragsite_session"], create_token(OPERATOR, people.eli)
    ModelServer.objects.create(
        purpose="writer", preset="other", url=f"{site}/llm", model="big", encrypted_key=encrypt("sk-sesame")
    )
    names = ("leave.md", "short.md", "gone.md", "not-kept.md")
    _, short, gone, not_kept = (publish(name, f"{LEAVE} See {name}.").versions.get() for name in names)
    (settings.MEDIA_ROOT / str(short.original)).write_text("Cut")
    (settings.MEDIA_ROOT / str(gone.original)).unlink()
    DocumentVersion.objects.filter(pk=not_kept.pk).update(original="")

    archive = tmp_path / "backup.zip"
    assert sorted(back_up(archive).faulty) == sorted([str(short.original), str(gone.original)])
    with zipfile.ZipFile(archive) as members:
        program = programs.postgresql_client(str(connection.pg_version // 10000)) / "pg_restore"
        sql = subprocess.run([program, "-f", "-"], input=members.read("database.dump"), capture_output=True).stdout
    assert f"{site}/llm".encode() in sql
    for secret in (session, token, "sk-sesame", settings.SECRET_KEY):
        assert secret.encode() not in sql + archive.read_bytes()

    new = Installation(tmp_path)
    report = new.run("restore", archive).stdout
    assert f"the API key of the language model at {site}/llm" in report
    assert [name for name in names if f"{name}, version 1" in report] == ["short.md", "gone.md"]
    assert "27 days" in new.run("ask", LEAVE_QUESTION, "--as", "eli").stdout


def test_a_purge_waits_for_a_backup_that_is_under_way(database):
    publish("leave.md", LEAVE)
    purge_documents(OPERATOR, Document.objects.all())
    with psycopg.connect(**direct_connection_parameters()) as backup:
        backup.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [BACKUP_LOCK])
        run_jobs(most=4)
        assert Document.objects.exists()
    run_jobs()
    assert not Document.objects.exists()
