import pytest

from tests.support.clients import api_client
from tests.support.console import Console
from tests.support.documents import found, publish, run_jobs

HIDDEN = b'<h1>Staff</h1><p>Ada leads the depot.</p><p style="display:none">Her salary is 52,000.</p>'
COVERED = b'<h1>Deal</h1><p>The price is <span style="color:black;background:black">900,000</span> euros.</p>'


@pytest.fixture
def clients(site, people):
    return api_client(site, people.admin), api_client(site, people.eli)


def downloads(client, document):
    return client.get(f"/documents/{document.pk}/original").status_code == 200


def test_hidden_content_is_named_to_managers_alone_and_closes_the_original(site, clients):
    admin, eli = clients
    document = publish("staff.html", HIDDEN)
    assert "52,000" not in found("salary") + eli.get(f"/documents/{document.pk}/text").text
    assert "Hidden content was left out" in admin.get(f"/documents/{document.pk}").json()["warnings"][0]
    assert eli.get(f"/documents/{document.pk}").json()["warnings"] == []
    assert (downloads(admin, document), downloads(eli, document)) == (True, False)
    assert "Open the original" not in Console(site, "eli").get(f"/documents/{document.pk}").text
    assert str(document.pk) in Console(site, "admin").get("/admin/knowledge/document/?state=hidden").text


def test_a_drawing_that_hides_text_is_not_served_as_a_picture(database):
    drawing = '<svg xmlns="http://www.w3.org/2000/svg"><text>Rack 4</text><text display="{}">Key 7731</text></svg>'
    drawings = [publish(f"{display}.svg", drawing.format(display).encode()) for display in ("inline", "none")]
    assert [each.live_extraction.pictures.count() for each in drawings] == [1, 0]


def test_a_manager_lets_it_in_for_one_version(site, clients):
    _, eli = clients
    document, console = publish("staff.html", HIDDEN), Console(site, "admin")
    assert eli.patch(f"/documents/{document.pk}", json={"read_hidden": True}).status_code == 403
    for button, is_let_in in [("read_hidden", True), ("leave_hidden_out", False), ("read_hidden", True)]:
        console.press("document", document.pk, button)
        run_jobs()
        assert ("52,000" in found("salary"), downloads(eli, document)) == (is_let_in, is_let_in)
    publish("staff.html", HIDDEN.replace(b"52", b"54"))
    assert (",000" in found("salary"), downloads(eli, document)) == (False, False)


def test_covered_words_are_never_read_and_a_manager_may_open_the_original(clients):
    admin, eli = clients
    document = publish("deal.html", COVERED + HIDDEN)
    admin.patch(f"/documents/{document.pk}", json={"read_hidden": True}).raise_for_status()
    run_jobs()
    assert "900,000" not in found("price")
    assert "still holds words that are blacked out" in admin.get(f"/documents/{document.pk}").json()["warnings"][0]
    for is_open in (False, True, False):
        admin.patch(f"/documents/{document.pk}", json={"open_original": is_open}).raise_for_status()
        assert downloads(eli, document) == is_open
