from knowledge.actions.documents import withdraw_document
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import Visitor
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish
from tests.support.endpoint import FINISH

OLD_MARK = "<mark>Employees get 27 days of paid annual leave each year.</mark>"


def test_a_new_version_changes_the_answer_and_the_old_citation_still_opens(ask, eli, leave):
    [old] = ask()["citations"]
    publish("leave.md", LEAVE.replace("27 days", "32 days"))
    reply = ask()
    assert ("32 days" in reply["answer"], "27" in reply["answer"]) == (True, False)
    assert (old["version"], reply["citations"][0]["version"]) == (1, 2)
    page = eli.get(old["url"]).text
    assert OLD_MARK in page
    assert "There is a newer one" in page
    assert eli.get(old["url"] + "/original").text == LEAVE
    assert "There is a newer one" not in eli.get(reply["citations"][0]["url"]).text


def test_a_deleted_document_stops_answering_at_once(site, people, ask, eli, leave):
    [citation] = ask()["citations"]
    colleague = Visitor(site, people.rae)
    assert OLD_MARK in colleague.get(citation["url"]).text
    withdraw_document(OPERATOR, leave)
    reply = ask()
    assert (reply["outcome"], reply["nearest"]) == ("not_found", [])
    page = eli.get(citation["url"]).text
    assert OLD_MARK in page
    assert "was withdrawn" in page
    assert colleague.get(citation["url"]).status_code == 404
    assert eli.get(f"/documents/{leave.pk}").status_code == 404


def test_an_outdated_answer_leaves_the_history(eli, leave, endpoint):
    endpoint.will(["It is twenty-seven [1].", FINISH])
    chat = eli.converse(LEAVE_QUESTION)
    eli.converse("And when do they expire?", chat["conversation"])
    publish("leave.md", LEAVE.replace("27 days", "32 days"))
    eli.converse("And how many is that now?", chat["conversation"])
    # A follow-up makes two requests: to rewrite it, and to answer it.
    assert ["twenty-seven" in str(request) for request in endpoint.requests] == [False, True, True, False, False]
    assert "Older version" in eli.get(chat["url"]).text
