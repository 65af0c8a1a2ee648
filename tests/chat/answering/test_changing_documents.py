import datetime

from knowledge.actions.documents import withdraw_document
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import Visitor
from tests.support.documents import LEAVE, LEAVE_QUESTION, LEAVE_QUOTE, narrow, publish
from tests.support.endpoint import FINISH
from tests.support.reviews import flag, link_to

OLD_MARK = f"<mark>{LEAVE_QUOTE}</mark>"


def set_history(admin_api, is_open):
    body = {"name": "General", "everyone": True, "open_history": is_open}
    admin_api.post("/collections", json=body).raise_for_status()


def assert_quote_alone(visitor, url):
    for page in (visitor.get(url + query).text for query in ("", "?panel", "?text", "?from=0", "?page=1")):
        assert (OLD_MARK in page, "only the quoted passage" in page, "fourth day" in page) == (True, True, False)
    assert visitor.get(f"{url}/original").status_code == 404


def test_a_new_version_changes_the_answer_and_the_old_citation_still_opens(ask, eli, hana, admin_api, leave):
    [old] = ask()["citations"]
    publish("leave.md", LEAVE.replace("27 days", "32 days"))
    reply = ask()
    assert ("32 days" in reply["answer"], "27" in reply["answer"]) == (True, False)
    assert (old["version"], reply["citations"][0]["version"]) == (1, 2)
    assert_quote_alone(eli, old["url"])
    assert ("There is a newer one" in eli.get(old["url"]).text, hana.get(old["url"]).status_code) == (True, 404)
    set_history(admin_api, True)
    page = hana.get(old["url"]).text
    assert (OLD_MARK in page, "fourth day" in page, "There is a newer one" in page) == (True, True, True)
    assert eli.get(old["url"] + "/original").text == LEAVE
    assert "There is a newer one" not in eli.get(reply["citations"][0]["url"]).text


def test_a_deleted_document_stops_answering_at_once(site, people, ask, eli, leave):
    [citation] = ask()["citations"]
    colleague = Visitor(site, people.rae)
    assert OLD_MARK in colleague.get(citation["url"]).text
    withdraw_document(OPERATOR, leave)
    reply = ask()
    assert (reply["outcome"], reply["nearest"]) == ("not_found", [])
    assert_quote_alone(eli, citation["url"])
    assert "was withdrawn" in eli.get(citation["url"]).text
    assert Visitor(site, people.admin).get(f"{citation['url']}/original").text == LEAVE
    assert colleague.get(citation["url"]).status_code == 404
    assert eli.get(f"/documents/{leave.pk}").status_code == 404


def test_a_withdrawn_version_stays_closed_when_its_document_comes_back(eli, rae, admin_api, leave):
    set_history(admin_api, True)
    chat = eli.converse(LEAVE_QUESTION)
    review = flag(eli, chat)
    assert "fourth day" in rae.get(review).text
    withdraw_document(OPERATOR, leave)
    publish("leave.md", "# Leave policy\n\nAsk your manager.")
    for visitor in (eli, rae):
        assert_quote_alone(visitor, f"/answers/{chat['answer']}/citations/1")
    page = rae.get(review).text
    assert ("27 days" in page, "fourth day" in page) == (True, False)


def test_opening_a_document_does_not_open_the_answers_from_its_earlier_versions(people, hana, rae, admin_api):
    document = publish("leave.md", LEAVE, audience=Audience(users=[people.hana]))
    chat = hana.converse(LEAVE_QUESTION)
    review, link = flag(hana, chat), link_to(hana, chat)
    publish("leave.md", "# Leave policy\n\nAsk your manager.")
    narrow(document, None)
    set_history(admin_api, True)
    assert rae.get(f"/documents/{document.pk}").status_code == 200
    urls = (review, link, "/review?csv", f"/answers/{chat['answer']}/receipt", f"/answers/{chat['answer']}/citations/1")
    assert [url for url in urls if "27 days" in rae.get(url).text] == []
    assert "27 days" in hana.get(chat["url"]).text


def test_an_answer_about_the_past_reaches_reviewers_only_while_they_may_open_its_versions(ask, eli, rae, admin_api):
    publish("leave.md", LEAVE, effective_date=datetime.date(2024, 1, 1))
    publish("leave.md", LEAVE.replace("27", "32"))
    set_history(admin_api, True)
    reply = ask(as_of="2024-06-01")
    review = flag(eli, {"answer": reply["id"]})
    assert "27 days" in rae.get(review).text
    set_history(admin_api, False)
    assert (rae.get(review).status_code, eli.get(f"/answers/{reply['id']}/receipt").status_code) == (404, 200)


def test_an_outdated_answer_leaves_the_history(eli, leave, endpoint):
    endpoint.will(["It is twenty-seven [1].", FINISH])
    chat = eli.converse(LEAVE_QUESTION)
    eli.converse("And when do they expire?", chat["conversation"])
    publish("leave.md", LEAVE.replace("27 days", "32 days"))
    eli.converse("And how many is that now?", chat["conversation"])
    # A follow-up makes two requests: to rewrite it, and to answer it.
    assert ["twenty-seven" in str(request) for request in endpoint.requests] == [False, True, True, False, False]
    assert "Older version" in eli.get(chat["url"]).text
