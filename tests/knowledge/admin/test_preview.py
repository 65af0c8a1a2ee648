"""A document's text beside its original."""

import io

import lxml.html
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from knowledge.actions.collections import save_collection
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import AuditEvent
from tests.support.documents import LEAVE, publish, queue
from tests.support.files import drawn, lines


@pytest.fixture
def manager(people, client):
    save_collection(OPERATOR, "General", [], True, managers=Audience(users=[people.hana]))
    client.force_login(people.hana)
    return client


def address_of(document):
    return f"/admin/knowledge/document/{document.pk}/preview/"


def panes(client, document, **query):
    """The original's pane, and the words in the other."""
    original, text = lxml.html.fromstring(client.get(address_of(document), query).text).find_class("pane-body")
    return original, " ".join(text.text_content().split())


def test_each_page_of_a_pdf_is_beside_its_own_text(manager):
    document = publish("guide.pdf", drawn(lines("Keys are at the desk."), lines("Bicycles go downstairs."), lines()))
    original, text = panes(manager, document, page=2)
    assert (original.xpath(".//svg/@aria-label"), len(original.xpath(".//rect"))) == (["Page 2 of 3"], 1)
    assert ("Bicycles go downstairs." in text, "Keys" in text) == (True, False)
    assert panes(manager, document, page=99)[1] == "No text was read on this page."


def test_a_picture_is_shown_once(manager):
    Image.new("RGB", (40, 40), "teal").save(file := io.BytesIO(), "PNG")
    document = publish("site/logo.png", file.getvalue())
    original, text = panes(manager, document)
    assert manager.get(original.xpath(".//img/@src")[0]).headers["Content-Type"] == "image/webp"
    assert text == "No text was read."


def test_a_web_page_is_shown_as_its_source_and_that_is_audited_once(manager):
    source = '<p>Ada leads.</p><p hidden>She earns 52,000.</p><script>alert("x")</script>'
    document = publish("staff.html", source.encode())
    original, text = panes(manager, document)
    assert (original.find("pre").text, text) == (source, "Ada leads.")
    assert "52,000.&lt;" not in manager.get(address_of(document), headers={"X-Live-Refresh": "1"}).text
    assert AuditEvent.objects.filter(action="downloaded").count() == 1
    default_storage.delete(document.versions.get().original.name)
    assert "original is missing" in panes(manager, document)[0].text_content()


def test_other_formats_offer_the_file_and_other_documents_nothing(manager):
    original, text = panes(manager, publish("leave.docx", LEAVE))
    assert ("cannot show this format" in original.text_content(), "27 days" in text) == (True, True)
    assert "No version has been read yet" in manager.get(address_of(queue("new.md", b"New."))).text
    assert manager.get(address_of(queue("plan.md", b"Plan.", "Board"))).status_code == 404
