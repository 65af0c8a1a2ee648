import pytest
from django.urls import reverse
from lxml import html

from chat.models import EvalSet
from knowledge.actions.collections import save_collection
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.admin.navigation import PAGES
from tests.support.documents import LEAVE, publish

MANAGING = {"": ["Home"], "Knowledge": ["Documents", "Collections", "Content health", "Editions", "Decisions"]}
REVIEWING = {"Quality": ["Review queue", "Verified answers", "Insights"]}
ADMINISTERING = {
    "": ["Home"],
    "Knowledge": ["Documents", "Sources", "Collections", "Content health", "Editions", "Decisions"],
    "Quality": ["Overview", "Insights", "Evaluation", "Playground"],
    "People": ["Users", "Groups", "Directory", "Audit log"],
    "Settings": ["Answers", "Models", "Company"],
}


def sections_in(reply):
    lists = html.fromstring(reply.text).xpath("//nav[@aria-label='Console']/ul")
    return {each.xpath("string(preceding-sibling::p[1])"): each.xpath(".//a/text()") for each in lists}


def current_in(reply):
    return html.fromstring(reply.text).xpath("//nav[@aria-label='Console']//a[@aria-current='page']/text()")


@pytest.mark.parametrize(
    ("name", "is_manager", "sections"),
    [
        ("admin", False, ADMINISTERING),
        ("hana", True, MANAGING),
        ("rae", False, REVIEWING),
        ("rae", True, MANAGING | REVIEWING),
        ("eli", False, {}),
    ],
)
def test_each_role_is_shown_exactly_the_pages_that_it_may_open(people, client, name, is_manager, sections):
    user = getattr(people, name)
    if is_manager:
        save_collection(OPERATOR, "Offices", [], False, managers=Audience(users=[user]))
    client.force_login(user)
    listed = [label for labels in sections.values() for label in labels]
    for page in PAGES:
        reply = client.get(reverse(page.route), follow=True)
        if page.label in listed:
            assert (reply.status_code, sections_in(reply), current_in(reply)) == (200, sections, [page.label])
        else:
            assert (reply.status_code, sections_in(reply)) == (403, {}), page.label
    assert sections_in(client.get("/account")) == {}


def test_a_page_below_a_listed_one_marks_that_one(people, client):
    document, questions = publish("leave.md", LEAVE), EvalSet.objects.create(name="Pay")
    client.force_login(people.admin)
    marked = {
        f"knowledge/document/{document.pk}/versions/": "Documents",
        f"chat/evalset/{questions.pk}/": "Evaluation",
        "chat/evalcase/add/": "Evaluation",
        "accounts/user/add/": "Users",
        "directory/scim/": "Directory",
        "models/local/": "Models",
        "models/reranker/": "Models",
        "knowledge/embeddingspace/": "Models",
    }
    assert {path: " ".join(current_in(client.get(f"/admin/{path}"))) for path in marked} == marked
