"""The console's pages for keeping documents, sources and the search model in order."""

import datetime
import re

import pytest
from django.conf import settings as django_settings
from django.db import connection

from chat.models import Answer
from knowledge import access
from knowledge.actions.sources import settings_of
from knowledge.models import Collection, Document, EmbeddingSpace, Extraction, Source
from knowledge.queries.backlog import backlog
from knowledge.readers.audiences import Audience
from knowledge.text.diffs import changes_between
from ragsite.accounts.models import User
from tests.support.clients import Visitor, api_client
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, found, publish, queue, run_jobs, state_of
from tests.support.files import archive
from tests.support.sources import serving

DOCUMENTS = "/admin/knowledge/document/"
SOURCES = "/admin/knowledge/source/"
MODELS = "/admin/knowledge/embeddingspace/"


@pytest.fixture
def admin(site, people):
    return Visitor(site, people.admin)


def listed(admin, **filters):
    return set(re.findall(r'field-path">([^<]+)', admin.get(DOCUMENTS, params=filters).text))


def save(admin, document, **fields):
    return admin.edit(f"{DOCUMENTS}{document.pk}/change/", **fields)


def test_the_dashboard_shows_the_queue_and_retries_failures(admin):
    broken = publish("<b>broken.pdf", b"%PDF-1.4")
    queue("leave.md", LEAVE)
    page = admin.get("/admin/").text
    for words in ("&lt;b&gt;broken.pdf", "The PDF is damaged", "leave.md", "0 of 1 done", "No worker is running"):
        assert words in page
    reply = admin.post(f"{DOCUMENTS}{broken.pk}/do/reprocess/", next="//elsewhere.example")
    assert (reply.headers["Location"], state_of(broken).status) == ("/admin/", "queued")


def test_time_left_follows_the_pace_of_recent_files(database):
    publish("done.txt", "a " * 2250)
    start = Extraction.objects.get().started_at
    Extraction.objects.update(finished_at=start + datetime.timedelta(minutes=2))
    queue("waiting.txt", "b " * 12_250)
    estimates = [backlog(workers, Document.objects.all()).time_left_in_words for workers in (1, 2)]
    assert estimates == ["about 10 minutes", "about 5 minutes"]


def test_passages_versions_and_what_changed(admin):
    publish("leave.md", LEAVE)
    document = publish("leave.md", LEAVE.replace("27", "30") + "\n\\<script\\>")
    passages = admin.get(f"{DOCUMENTS}{document.pk}/passages/").text
    assert (passages.count('class="passage"'), "Leave policy &gt; Sick leave" in passages) == (2, True)
    versions = admin.get(f"{DOCUMENTS}{document.pk}/versions/").text
    assert "get <del>27</del><ins>30</ins> days" in versions
    assert "<ins>&lt;script&gt;</ins>" in versions
    first = Extraction.objects.earliest("pk")
    assert admin.get(f"{DOCUMENTS}{document.pk}/versions/{first.pk}/").text == LEAVE


def test_changes_add_up_to_both_texts():
    old, new = "One 1,200.\nTwo.\nThree.", "One 1,500.\nTwo.\nAnother thing."
    for unwanted, expected in (("added", ["One 1,200.", "Three."]), ("removed", ["One 1,500.", "Another thing."])):
        pieces = [
            [piece.text for piece in change.pieces if piece.kind != unwanted] for change in changes_between(old, new)
        ]
        assert ["".join(texts).strip() for texts in pieces] == expected


def test_tags_dates_and_succession(admin):
    old, new = publish("old.md", PARKING), publish("new.md", PARKING.replace("18", "40"))
    save(admin, new, tags="site, cars", review_by="2020-01-01", supersedes=[old.pk], effective_date="2999-01-01")
    assert (listed(admin, tag="cars"), listed(admin, state="review")) == ({"new.md"}, {"new.md"})
    assert ("18 spaces" in found("parking"), "40 spaces" in found("parking")) == (True, False)
    save(admin, new, tags="", effective_date="2026-01-01")
    assert ("18 spaces" in found("parking"), listed(admin, tag="cars")) == (False, set())
    assert "cannot supersede" in save(admin, old, supersedes=[new.pk]).text
    save(admin, new, supersedes=None)
    assert "18 spaces" in found("parking")


def test_the_people_shown_as_readers_are_those_who_can_read(people):
    hr = list(people.hana.groups.all())
    publish("open.md", LEAVE)
    publish("named.md", LEAVE, audience=Audience(hr, [people.rae]))
    publish("closed.md", LEAVE, "Closed")
    publish("granted.md", LEAVE, "HR", Audience(users=[people.hana, people.eli])).collection.groups.set(hr)
    publish("all.zip", archive({"a.txt": "Text."}))
    for document in Document.objects.all():
        able = {user for user in User.objects.all() if access.citable_documents(user).filter(pk=document.pk)}
        assert set(access.people_who_read(document)) == able


def test_bulk_changes_happen_to_all_or_none(admin, people):
    documents = [publish("leave.md", LEAVE), publish("parking.md", PARKING)]
    other = publish("parking.md", "Other text.", "Closed")
    chosen = {"action": "edit", "_selected_action": [str(each.pk) for each in documents]}
    assert "Change 2 documents" in admin.post(DOCUMENTS, **chosen).text
    refused = admin.post(DOCUMENTS, **chosen, confirmed=1, add_tags="x", collection=other.collection_id)
    assert ("Nothing was changed" in refused.text, listed(admin, tag="x")) == (True, set())
    admin.post(DOCUMENTS, **chosen, confirmed=1, add_tags="x", readers="some", users=[people.hana.pk])
    assert listed(admin, tag="x") == {"leave.md", "parking.md"}
    assert (found("leave", people.eli), "27 days" in found("leave", people.hana)) == ("", True)


def test_duplicates_are_named_only_to_those_who_may_see_them(admin, site, people):
    publish("secret-plan.md", LEAVE, "Closed")
    copy, _ = publish("leave.md", LEAVE), publish("parking.md", PARKING)
    assert state_of(copy).warnings == ["The same file is also at “secret-plan.md” in Closed."]
    assert api_client(site, people.eli).get(f"/documents/{copy.pk}").json()["warnings"] == []
    assert listed(admin, state="duplicates") == {"secret-plan.md", "leave.md"}


def everything_stored():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str([cursor.execute(f"SELECT t::text FROM {table} t").fetchall() for table in tables])


def test_purging_leaves_no_trace_of_the_text(admin, site, people):
    secret = LEAVE.replace("paid", "zanzibar")
    for days in ("27", "28"):
        publish("all.zip", archive({"leave.md": secret.replace("27", days), "parking.md": PARKING}))
    document = Document.objects.get(path="leave.md")
    save(admin, document, tags="leave")
    eli = Visitor(site, people.eli)
    reply = eli.converse(LEAVE_QUESTION)
    assert "zanzibar" in reply["frames"][-1]["html"]
    originals = [
        version.original.path for each in Document.objects.exclude(path="parking.md") for version in each.versions.all()
    ]

    assert "all.zip (an archive)" in admin.post(f"{DOCUMENTS}{document.pk}/do/purge/").text
    admin.post(f"{DOCUMENTS}{document.pk}/do/purge/", confirmed=1)
    assert "zanzibar" not in found("leave") + str(eli.frames(reply["answer"]))
    run_jobs()
    assert not re.search("zanzibar|Leave policy", everything_stored())
    assert "was erased" in Answer.objects.get().notice
    assert (serving(), len(originals)) == ({"parking.md": 1}, 4)
    assert not any((django_settings.MEDIA_ROOT / path).exists() for path in originals)


def test_purging_spares_the_bytes_that_another_document_has(admin):
    document, twin = publish("a.md", LEAVE), publish("b.md", LEAVE)
    admin.post(DOCUMENTS, action="purge", _selected_action=str(document.pk), confirmed=1)
    assert publish("a.md", PARKING).pk != document.pk
    assert (admin.get(f"/documents/{twin.pk}/original").text, Document.objects.count()) == (LEAVE, 2)


def test_setting_up_sources(admin, tmp_path, settings):
    settings.SOURCE_ROOTS = [tmp_path]
    (tmp_path / "leave.md").write_text(LEAVE)
    assert "S3 bucket" in admin.get(f"{SOURCES}add/").text
    admin.get(f"{SOURCES}add/?kind=folder")
    common = {"name": "Share", "collection": Collection.objects.get().pk, "interval": 60}
    assert "must lie under" in admin.post(f"{SOURCES}add/?kind=folder", folder=str(tmp_path.parent), **common).text
    admin.post(f"{SOURCES}add/?kind=folder", folder=str(tmp_path), **common)
    run_jobs()
    source = Source.objects.get()
    assert listed(admin, source="Share") == {"leave.md"}
    assert listed(admin, source="Other") == set()
    (tmp_path / "leave.md").unlink()
    for button, left in [("sync", {"leave.md": 1}), ("confirm_removals", {})]:
        admin.post(f"{SOURCES}{source.pk}/do/{button}/")
        run_jobs()
        assert serving() == left
    admin.post(f"{SOURCES}{source.pk}/delete/", post="yes")
    assert (Source.objects.count(), Document.objects.count()) == (0, 1)

    bucket = common | {"bucket": "docs", "endpoint": "http://storage:9000", "access_key": "reader"}
    admin.post(f"{SOURCES}add/?kind=bucket", secret_key="sesame-123", **bucket)
    change = f"{SOURCES}{Source.objects.get().pk}/change/"
    admin.edit(change, folder="hr")
    assert settings_of(Source.objects.get()).items() >= {"secret_key": "sesame-123", "folder": "hr"}.items()
    assert "sesame" not in admin.get(change).text + admin.get(SOURCES).text + everything_stored()


def test_changing_the_model_and_changing_back(admin):
    publish("leave.md", LEAVE)
    old = EmbeddingSpace.objects.get()
    admin.post(MODELS, model="intfloat/e5-small-v2", query_prefix="query:", passage_prefix="passage:")
    run_jobs(most=1)
    assert "2 of 2 passages embedded" in admin.get("/admin/").text
    run_jobs()
    assert EmbeddingSpace.objects.get(is_active=True).passage_prefix == "passage:"
    admin.post(f"{MODELS}{old.pk}/do/use/")
    run_jobs()
    assert EmbeddingSpace.objects.get(is_active=True) == old


def test_none_of_it_is_for_others(site, people):
    document = publish("leave.md", LEAVE)
    own, space = f"{DOCUMENTS}{document.pk}/", EmbeddingSpace.objects.get()
    pages = [SOURCES, f"{SOURCES}add/", MODELS, f"{own}passages/", f"{own}versions/"]
    pages.append(f"{own}versions/{document.live_extraction_id}/")
    for user, status in [(people.admin, 200), (people.rae, 403), (people.eli, 403)]:
        visitor = Visitor(site, user)
        assert {visitor.get(url, follow_redirects=True).status_code for url in pages} == {status}
    for url in (f"{own}do/purge/", f"{own}do/withdraw/", MODELS, f"{MODELS}{space.pk}/do/discard/"):
        assert "/admin/login/" in visitor.post(url, confirmed=1, model="x").headers["Location"]
    assert (serving(), EmbeddingSpace.objects.count()) == ({"leave.md": 1}, 1)
