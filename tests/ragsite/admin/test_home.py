import datetime
import time

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone
from lxml import html

from chat.actions.attachments import add_attachment
from chat.models import Answer, Conversation, Review, Turn
from chat.models.conversations import PEOPLE
from knowledge.actions.collections import save_collection
from knowledge.actions.sources import save_source
from knowledge.llm.configuration import configuration
from knowledge.models import Collection, Document, Extraction, Source
from knowledge.readers.audiences import Audience
from knowledge.server_profiles import learn, profile_of
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from ragsite.admin import attention
from tests.support.documents import LEAVE, PARKING, publish, queue

BROKEN = b"%PDF-1.4 and no more"
LONG_AGO = timezone.now() - datetime.timedelta(days=9)


@pytest.fixture
def home(client, monkeypatch):
    """Opens a user's home page, on a site whose worker runs."""
    monkeypatch.setattr(attention, "running_workers", lambda: 1)

    def home(user):
        client.force_login(user)
        return html.fromstring(client.get("/admin/").text)

    return home


def items_on(page):
    return [(item.findtext("span"), item.findtext("div/h3")) for item in page.find_class("attention-item")]


def add_source(name, collection, **state):
    save_source(OPERATOR, Source(name=name, kind="folder", collection=Collection.objects.get(name=collection)), {})
    Source.objects.filter(name=name).update(**state)


def test_all_is_clear_while_there_is_only_what_can_wait(people, home):
    assert (items_on(page := home(people.admin)), len(page.find_class("all-clear"))) == ([], 1)
    publish("parking.md", PARKING)
    publish("copy.md", PARKING)
    page = home(people.admin)
    assert (items_on(page), len(page.find_class("all-clear"))) == ([("Later", "2 documents have an exact copy")], 1)


def test_items_come_by_priority_and_each_link_opens(people, home, client):
    publish("parking.md", PARKING)
    publish("copy.md", PARKING)
    publish("broken.pdf", BROKEN)
    Document.objects.filter(path="copy.md").update(review_by=LONG_AGO.date())
    add_source("Drive", "General", health="warning")
    add_source("Share", "General", health="unreachable", summary="The folder is gone.")
    add_source("Wiki", "General", health="good", mirrors_permissions=True, permissions_read_at=LONG_AGO)
    add_source("Website", "General", health="good")
    Document.objects.filter(pk=queue("old.md", LEAVE).pk).update(purged_at=LONG_AGO)
    page = home(people.admin)
    assert items_on(page) == [
        ("Urgent", "1 purge is not finished"),
        ("Urgent", "The source “Share” is not syncing"),
        ("Urgent", "The source “Wiki” is closed to its readers"),
        ("Today", "The source “Drive” needs a look"),
        ("Today", "1 document could not be read"),
        ("Today", "1 document is due for review"),
        ("Later", "2 documents have an exact copy"),
    ]
    assert not page.find_class("all-clear")
    [listed] = page.find_class("attention")
    assert {client.get(url).status_code for url in listed.xpath(".//a/@href")} == {200}
    assert client.post(*listed.xpath(".//form/@action")).url == "/admin/"
    assert ("Today", "1 document could not be read") not in items_on(home(people.admin))


def test_a_manager_sees_only_their_collections(people, home, client):
    save_collection(OPERATOR, "Offices", [], False, managers=Audience(users=[people.hana]))
    for collection in ("General", "Offices"):
        publish(f"{collection}-broken.pdf", BROKEN + collection.encode(), collection)
    for collection in ("General", "Offices"):
        queue(f"{collection}-waiting.md", f"About {collection}.", collection)
        add_source(f"{collection} share", collection, health="unreachable", summary="Cannot read /srv/secret.")
    page = home(people.hana)
    assert items_on(page) == [
        ("Urgent", "The source “Offices share” is not syncing"),
        ("Today", "1 document could not be read"),
    ]
    text = page.text_content()
    assert all(words in text for words in ("Offices-broken.pdf", "Offices-waiting.md", "0 of 1 done", "2 documents"))
    assert not any(words in text for words in ("General", "/srv/secret", "Getting started", "active account"))
    assert {client.get(url).status_code for url in page.xpath("//main//a/@href")} == {200}
    assert client.post("/admin/mail/dismiss/").url.startswith("/admin/login/")


def test_the_queue_names_no_attachment(people, home):
    add_attachment(people.eli, "my-diagnosis.md", ContentFile(b"Private."), None)
    assert "diagnosis" not in home(people.admin).text_content()


def test_outages_of_model_servers_are_urgent_while_they_are_recent(people, home, endpoint):
    server = configuration().server
    learn(server, profile_of(server), failure="refused the key", failed_at=time.time())
    queue("leave.md", LEAVE)
    Extraction.objects.update(waiting_for="The embedding server is down.", retry_at=timezone.now())
    assert items_on(home(people.admin)) == [
        ("Urgent", "The language model failed in the last hour"),
        ("Urgent", "Documents are waiting for a server"),
    ]
    learn(server, profile_of(server), failed_at=LONG_AGO.timestamp())
    Extraction.objects.update(waiting_for="", retry_at=None)
    assert items_on(home(people.admin)) == []


def test_an_admin_is_told_of_flags_and_a_reviewer_of_their_queue(people, home):
    save_collection(OPERATOR, "Offices", [], False, managers=Audience(users=[people.rae, people.hana]))
    for why in ("is_flagged", "is_sampled"):
        conversation = Conversation.objects.create(owner=people.eli, channel=PEOPLE[0])
        turn = Turn.objects.create(conversation=conversation, question="My pay?")
        Review.objects.create(
            answer=Answer.objects.create(turn=turn, status="done", outcome="not_found"), **{why: True}
        )
    assert items_on(home(people.rae)) == [("Today", "2 answers wait for your review")]
    assert items_on(home(people.hana)) == []
    assert items_on(page := home(people.admin)) == [("Today", "1 flagged answer waits for review")]
    assert "My pay" not in page.text_content()
    User.objects.filter(role="reviewer").update(is_active=False)
    assert "Choose a reviewer" in home(people.admin).text_content()
