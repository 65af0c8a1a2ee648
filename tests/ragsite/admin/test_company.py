import base64
import io
import re

from PIL import Image

from tests.support.clients import Visitor
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish


def logo_on(page):
    found = re.search(r'src="data:image/png;base64,(.*?)"', page.text)
    return found and Image.open(io.BytesIO(base64.b64decode(found[1])))


def test_the_name_and_the_logo_are_on_every_page(site, people):
    admin, stranger = Visitor(site, "admin"), Visitor(site)
    Image.new("CMYK", (2000, 1000)).save(picture := io.BytesIO(), "JPEG")
    admin.edit("/admin/company/", files={"logo": ("logo.jpg", picture.getvalue())}, name="Fern & <Co>")
    for page in (stranger.get("/sign-in"), stranger.get("/nowhere"), admin.get("/"), admin.get("/admin/")):
        assert "· Fern &amp; &lt;Co&gt;</title>" in page.text
        assert logo_on(page).size == (112, 56)
    for bad in (b"<svg onload='alert(1)'/>", picture.getvalue()[:900]):
        assert "not a readable" in admin.edit("/admin/company/", files={"logo": ("a.png", bad)}, name="Other").text
    admin.edit("/admin/company/", name="Fern")
    assert logo_on(stranger.get("/sign-in"))
    admin.edit("/admin/company/", name="", removes_logo="on")
    assert (logo_on(page := stranger.get("/sign-in")), "· Ragsite<" in page.text) == (None, True)


def test_the_checklist_follows_what_has_been_done(site, people):
    admin = Visitor(site, "admin")

    def done():
        return re.findall(r'class="is-done"><a[^>]*>(.*?)<', admin.get("/admin/").text)

    assert done() == ["Invite people"]
    publish("leave.md", LEAVE)
    admin.converse(LEAVE_QUESTION)
    assert done() == ["Add documents", "Invite people", "Try a question"]
    admin.post("/admin/checklist/hide/")
    assert "Getting started" not in admin.get("/admin/").text
