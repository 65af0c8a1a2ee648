import html
import re

from django.contrib.auth.models import Group

from knowledge.readers.audiences import Audience
from tests.support.clients import Visitor
from tests.support.documents import PARKING, publish

BONUS = """# Bonus plan

## How large is the yearly bonus for managers?

Managers get a bonus of twelve percent of their salary, paid each April once the board has approved the accounts.
"""


def test_the_library_and_the_welcome_page_show_only_what_one_may_read(site, people, eli, leave):
    bonus = publish("bonus.md", BONUS, audience=Audience(groups=[Group.objects.get()]))
    publish("board.md", PARKING, "Board")
    hana = Visitor(site, "hana")
    for address in ("/", "/library", "/library?q=bonus", "/library?q=what+do+managers+earn"):
        assert ["Bonus plan" in each.get(address).text for each in (hana, eli)] == [True, False], address
        assert "Board" not in hana.get(address).text
    assert [eli.get(each).status_code for each in ("/library?collection=Board", f"/?document={bonus.pk}")] == [404, 404]
    assert 'value="bonus.md"' in hana.get(f"/?document={bonus.pk}").text


def test_a_passage_that_was_found_opens_highlighted(eli, leave):
    link = re.search(r'href="(/documents/[^"]*start=[^"]*)"', eli.get("/library?q=doctor").text)[1]
    assert re.search(r"<mark[^>]*>You need a doctor", eli.get(html.unescape(link)).text)
    assert "<mark" not in eli.get(f"/documents/{leave.pk}?start=9&end=999999").text
    assert "Nothing that you can read" in eli.get("/library?q=volcano+eruptions").text
