"""A running site, as its people reach it: through the API, the pages and a synced folder."""

import hashlib
import io
import shutil
import zipfile
from contextlib import contextmanager

import lxml.html

from tests.properties.cast import ADMIN, GROUPS, PEOPLE, ROLES
from tests.support.clients import PASSWORD, api_client
from tests.support.console import Console, Form, errors_on
from tests.support.storage import Storage
from tests.support.waiting import wait_for

DOCUMENTS = "/admin/knowledge/document/"
# One process for all, since each start of a command takes seconds.
ENROL = """
import io, sys
from django.core.management import call_command
for name, role, groups in {people}:
    sys.stdin = io.StringIO({password!r})
    call_command("adduser", name, "--role", role, *groups, "--password-stdin", stdout=io.StringIO())
    call_command("token", name)
"""


@contextmanager
def running_site(installation):
    people = [
        (name, role, [f"--group={group}" for group in GROUPS if name in GROUPS[group]]) for name, role in ROLES.items()
    ]
    with installation.serve() as server, Storage(installation) as storage:
        printed = installation.run("shell", "--command", ENROL.format(people=people, password=PASSWORD)).stdout
        yield Site(
            server, dict(zip(PEOPLE, printed.split()[-len(PEOPLE) :], strict=True)), storage, installation.folder
        )


class Site:
    def __init__(self, server, tokens, storage, folder):
        self.server, self.address, self.tokens, self.storage = server, server.address, tokens, storage
        self.shares = folder / "shares"
        self.api = {name: api_client(self.address, token=token) for name, token in tokens.items()}
        self.pages = {name: Console(self.address, name) for name in PEOPLE}
        self.admin = self.pages[ADMIN]
        self.knows_managers_and_history = True

    def save_collection(self, name, **fields):
        if not self.knows_managers_and_history:
            fields = {key: fields[key] for key in fields.keys() & {"groups", "everyone"}}
        accepted(self.api[ADMIN].post("/collections", json={"name": name, **fields}))

    def upload(self, person, collection, path, content, **fields):
        fields = {name: value for name, value in fields.items() if value} | {"collection": collection, "path": path}
        return self.api[person].post("/documents", files={"file": (path.split("/")[-1], content)}, data=fields)

    def change(self, person, document_id, earlier_versions, **fields):
        if earlier_versions and self.knows_managers_and_history:
            fields["earlier_versions"] = True
        accepted(self.api[person].patch(f"/documents/{document_id}", json=fields))

    def narrow_in_console(self, person, document_id, groups):
        console = self.pages[person]
        choices = self.admin.form(f"{DOCUMENTS}add/", "groups")
        ids = [choices.option("groups", name) for name in groups or ()]
        restricted = None if groups is None else "on"
        console.save(console.document_form(document_id), restricted=restricted, allowed_groups=ids, allowed_users=[])

    def move_in_console(self, person, document_id, collection):
        form = self.pages[person].document_form(document_id)
        self.pages[person].save(form, collection=form.option("collection", collection))

    def supersede(self, newer_id, older_id):
        form = self.admin.document_form(newer_id)
        self.admin.save(form, supersedes=[*form.values.get("supersedes", []), older_id])

    def sync(self, source):
        """Makes the folder hold the source's files. Returns once they are queued, and before they are read."""
        folder = self.shares / source.name
        folder.mkdir(parents=True, exist_ok=True)
        for path in [*folder.rglob("*.md")]:
            if str(path.relative_to(folder)) not in source.files:
                path.unlink()
        for name, file in source.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            if not (folder / name).exists() or (folder / name).read_bytes() != file.content:
                (folder / name).write_bytes(file.content)
        if source.id:
            self.admin.press("source", source.id, "sync")
        else:
            source.id = self.admin.add_folder_source(source.name, folder, source.collection.name)
        if "confirm_removals" in self._page_once_synced(source):
            self.admin.press("source", source.id, "confirm_removals")
            self._page_once_synced(source)

    def listed_ids(self, person=ADMIN):
        return [each["id"] for each in accepted(self.api[person].get("/documents?limit=200")).json()["items"]]

    def newest_checksum(self, document_id):
        return accepted(self.api[ADMIN].get(f"/documents/{document_id}/versions")).json()["items"][0]["sha256"]

    def purge_everything(self):
        page = self.admin.get(DOCUMENTS)
        if ids := lxml.html.fromstring(page.text).xpath("//input[@name='_selected_action']/@value"):
            listing = Form(page, ".//*[@name='_selected_action']")
            self.admin.save(listing, action="purge", _selected_action=ids, select_across="1", confirmed="yes")

    def clear_away(self, sources):
        for source in sources:
            self.admin.post(f"/admin/knowledge/source/{source.id}/delete/", post="yes")
        for pages in self.pages.values():
            pages.post("/conversations/delete")
        shutil.rmtree(self.shares, ignore_errors=True)

    def _page_once_synced(self, source):
        wait_for(lambda: f"source {source.name}" not in self.storage.unfinished_work(), timeout=300)
        return self.admin.get(f"/admin/knowledge/source/{source.id}/change/").text


def accepted(reply):
    assert reply.is_success, f"{reply.request.method} {reply.url.path} gave {errors_on(reply)}"
    return reply


def checksum(file):
    return hashlib.sha256(file.content).hexdigest()


def zipped(files):
    """The same files give the same bytes, whatever the time."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for path, file in files.items():
            archive.writestr(zipfile.ZipInfo(path), file.content, zipfile.ZIP_DEFLATED)
    return output.getvalue()
