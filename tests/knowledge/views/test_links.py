import base64

import lxml.html
import pytest
from PIL import Image

from knowledge.readers.audiences import Audience
from tests.support.clients import Visitor
from tests.support.documents import narrow, publish, state_of
from tests.support.files import saved

PHOTO = saved(Image.new("RGB", (40, 30), "teal"), "PNG")


def body_of(visitor, document, query=""):
    return lxml.html.fromstring(visitor.get(f"/documents/{document.pk}{query}").text).find_class("source-body")[0]


def links_in(body):
    return {link.text_content(): link.get("href") for link in body.iter("a")}


@pytest.mark.parametrize(
    "address", ["restore.md", "./Restore.md", "../ops/restore.html", "../restore/", "/ops/restore/", "/site/../restore"]
)
def test_a_link_finds_its_document_as_a_site_generator_would(site, people, address):
    target = publish("docs/ops/restore.md", "# Restore\n\nStop the server.", folder="wiki")
    publish("docs/ops/restore.md", "# Another folder's", folder="other")
    document = publish("docs/ops/backup.md", f"See [restoring]({address}).", folder="wiki")
    assert links_in(body_of(Visitor(site, "eli"), document)) == {"restoring": f"/documents/{target.pk}"}


def test_links_follow_the_readers_rights_and_only_safe_ones_lead_out(site, people):
    closed = publish("pay.md", "# Pay\n\nIntro.\n\n## Pay bands\n\nThree.", audience=Audience(users=[people.hana]))
    page = b"""<p><a href="pay.md#pay-bands">bands</a> <a href="go%00ne(.md">gone</a>
    <a href="javascript:alert(1)">run</a>
    <a href='https://example.com/?a="b'>site</a> <a href="#end">down</a> <code>ls &lt;dir&gt;</code></p>
    <p id="end">End.</p>"""
    document, eli, hana = publish("index.html", page), Visitor(site, "eli"), Visitor(site, "hana")
    body = body_of(eli, document)
    assert links_in(body) == {"site": 'https://example.com/?a="b', "down": f"/documents/{document.pk}?anchor=end"}
    assert body.findtext(".//code") == "ls <dir>"
    assert links_in(body_of(hana, document))["bands"] == f"/documents/{closed.pk}?anchor=pay-bands"
    assert body_of(hana, closed, "?anchor=pay-bands").findtext(".//mark") == "Pay bands"
    assert body_of(eli, document, "?anchor=end").findtext(".//mark") == "End."


def test_pictures_in_and_beside_a_document_are_shown_to_their_readers_and_never_fetched(site, people):
    beside = publish("img/rack.png", PHOTO, folder="wiki")
    inside = f"data:image/png;base64,{base64.b64encode(PHOTO).decode()}"
    text = f"The rack.\n\n![Front](img/rack.png)\n\n![Back]({inside})\n\n![Far](https://example.com/a.png)"
    document, eli = publish("rack.md", text, folder="wiki"), Visitor(site, "eli")
    assert (state_of(beside).status, state_of(beside).warnings) == ("ready", [])
    pictures = {each.get("alt"): each.get("src") for each in body_of(eli, document).iter("img")}
    replies = [eli.get(url) for url in pictures.values()]
    assert list(pictures) == ["Front", "Back"]
    assert {
        (each.headers["Content-Type"], "sandbox" in each.headers["Content-Security-Policy"]) for each in replies
    } == {("image/webp", True)}
    narrow(beside, Audience(users=[people.hana]))
    assert [each.get("alt") for each in body_of(eli, document).iter("img")] == ["Back"]
    assert eli.get(pictures["Front"]).status_code == 404


def test_a_lone_picture_without_words_is_refused_until_a_document_shows_it(database):
    picture = publish("Rack.png", PHOTO)
    assert "holds no text" in state_of(picture).error
    publish("rack.md", "The rack.\n\n![Front](images/rack.png)")
    assert state_of(picture).status == "ready"


def test_tables_are_stored_as_typed_cells(database):
    extraction = publish("fees.md", "| Item | Fee |\n|---|---|\n| Badge | $12.50 |\n| Key | $4.00 |").live_extraction
    cell = extraction.tables.get().typed().cells(0)[1]
    assert (cell.value, cell.measure.type, extraction.text[cell.start : cell.end]) == (12.5, "money", "$12.50")
