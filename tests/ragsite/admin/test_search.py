import pytest
from django.contrib.auth.models import Group
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from lxml import html

from chat.actions.attachments import add_attachment
from chat.models import EvalSet, VerifiedAnswer, VerifiedDependency
from knowledge.actions.collections import save_collection
from knowledge.actions.documents import withdraw_document
from knowledge.actions.sources import save_source
from knowledge.models import Source
from knowledge.readers.audiences import Audience
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.admin.navigation import PAGES
from ragsite.admin.search import documents, pages
from ragsite.admin.search.results import Search
from ragsite.errors import Outage
from tests.support.documents import LEAVE, PARKING, publish, run_jobs


@pytest.fixture
def search(client):
    def search(user, words, **more):
        client.force_login(user)
        return html.fromstring(client.get("/search", {"q": words, **more}).text)

    return search


def names_on(page):
    sections = page.xpath("//section[@data-kind]")
    return {each.get("data-kind"): sorted(name.text for name in each.find_class("search-name")) for each in sections}


def test_each_kind_is_limited_by_the_searchers_rights(people, search, client):
    save_collection(OPERATOR, "Heron offices", [], False, managers=Audience(users=[people.hana]))
    publish("a.md", "# Heron desks\n\nBook a desk.", "Heron offices")
    board = publish("b.md", "# Heron merger\n\nIt closes in May.", "Heron board")
    shared = publish("c.md", "# Birds\n\nA heron nests on the roof.", "General")
    publish("d.md", "# Heron pay\n\nIt is secret.", "General", Audience(users=[people.eli]))
    withdraw_document(OPERATOR, publish("e.md", "# Heron rules\n\nThey are old.", "General"))
    for user in (people.admin, people.rae):
        add_attachment(user, "heron.md", ContentFile(b"My heron."), None)
    run_jobs()
    save_source(OPERATOR, Source(name="Heron share", kind="folder", collection=shared.collection), {})
    save_user(OPERATOR, "heron", "employee", ["Heron team"])
    EvalSet.objects.create(name="Heron questions")
    for question, document in [("Where is the heron?", shared), ("When does Heron close?", board)]:
        verified = VerifiedAnswer.objects.create(question=question, text="See the source.")
        VerifiedDependency.objects.create(verified=verified, extraction=document.live_extraction)
    expected = {
        people.admin: {
            "collections": ["Heron board", "Heron offices"],
            "sources": ["Heron share"],
            "people": ["heron"],
            "groups": ["Heron team"],
            "documents": ["Heron desks", "Heron merger", "Heron pay", "Heron rules"],
            "sets": ["Heron questions"],
            "text": ["Birds", "Heron desks", "Heron merger", "Heron pay"],
        },
        people.hana: {"collections": ["Heron offices"], "documents": ["Heron desks"], "text": ["Birds", "Heron desks"]},
        people.rae: {"verified": ["Where is the heron?"], "text": ["Birds"]},
    }
    for user, names in expected.items():
        assert names_on(search(user, "heron", dialog=1)) == names
        links = [url for words in ("heron", "birds") for url in search(user, words, dialog=1).xpath("//a/@href")]
        assert {client.get(url).status_code for url in links} == {200}
    assert names_on(search(people.hana, "heron", kind="people")) == expected[people.hana]
    client.force_login(people.eli)
    assert client.get("/search", {"q": "heron"}).status_code == 403


def test_text_needs_every_word_and_opens_at_the_passage(people, search, client):
    publish("hr/leave.md", LEAVE)
    publish("parking.md", PARKING + " Doctors park <b>free</b>.")
    page = search(people.admin, "doctors notes")
    assert (names_on(page), page.xpath("//mark/text()")) == ({"text": ["Leave policy"]}, ["doctor", "note"])
    viewer = html.fromstring(client.get(*page.xpath("//section//a/@href")).text)
    assert "fourth day" in "".join(viewer.xpath("//mark//text()"))
    assert names_on(search(people.admin, "HR/ polic")) == {"documents": ["Leave policy"]}


@pytest.mark.parametrize(
    ("words", "url"),
    [
        ("sso", "/admin/directory/"),
        ("audit", "/admin/accounts/auditevent/"),
        ("logo", "/admin/company/#id_logo"),
        ("context window", "/admin/models/writer/#id_context_tokens"),
        ("cautious", "/admin/chat/evalset/answering/#id_helpfulness"),
    ],
)
def test_pages_and_settings_are_found_by_those_who_may_open_them(people, search, words, url):
    assert search(people.admin, words).xpath("//section//a/@href")[0] == url
    assert names_on(search(people.rae, words)) == {}


def test_every_page_that_is_described_is_listed(people):
    listed = {(page.route,) for page in PAGES} | {(each.route, *each.args) for each in pages.SUBPAGES}
    assert {*pages.KEYWORDS, *pages.FORMS, *((each.parent,) for each in pages.SUBPAGES)} <= listed
    everything = Search(people.admin, [page.route for page in PAGES], "", 1000)
    assert "None" not in [result.name for result in pages.pages_and_settings(everything)]


def test_the_closest_name_leads_and_more_take_no_more_queries(people, search):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            search(people.admin, "team")
        return len(queries)

    def add(number):
        save_user(OPERATOR, f"team{number}", "employee", [f"A team {number}"])
        publish(f"team{number}.md", f"The team has {number} desks.")

    add(0)
    count_queries()
    few = count_queries()
    for number in range(1, 7):
        add(number)
    Group.objects.create(name="Team")
    assert count_queries() == few
    [groups] = search(people.admin, "team", dialog=1).xpath("//section[@data-kind='groups']")
    assert [name.text for name in groups.find_class("search-name")][:2] == ["Team", "A team 0"]
    assert groups.xpath(".//a/@href")[5:] == ["/search?q=team&kind=groups"]
    assert len(names_on(search(people.admin, "team", kind="groups"))["groups"]) == 8


def test_odd_input_stays_text(people, search):
    publish("parking.md", PARKING)
    for words in ("%", "_", "\\", "' OR 1=1 --", "<script>x</script>", "\0zz", "zq " * 60):
        page = search(people.admin, words, dialog=1)
        assert ("Nothing matches" in page.text_content(), page.xpath("//script")) == (True, []), words
    assert "at most 200 characters" in search(people.admin, "x" * 201).text_content()


def test_an_outage_of_the_index_leaves_the_other_kinds(people, search, monkeypatch):
    def fail(*arguments):
        raise Outage("The search server is not available.")

    monkeypatch.setattr(documents, "corpus_in", fail)
    page = search(people.admin, "hana")
    assert (names_on(page)["people"], "is not available" in page.text_content()) == (["hana"], True)
