import csv
import datetime
import re

import pytest
from django.db import IntegrityError

from chat.models import Answer, EvalCase, Evidence, Feedback, Review, Verdict, VerifiedAnswer
from knowledge.actions.details import set_review_date
from knowledge.actions.purging import purge_documents
from knowledge.models import Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.actions import save_user
from ragsite.accounts.identity import OPERATOR
from tests.support.clients import PASSWORD, Visitor, api_client
from tests.support.documents import LEAVE, LEAVE_ANSWER, LEAVE_QUESTION, LEAVE_QUOTE, PARKING, narrow, publish, run_jobs
from tests.support.reviews import tokens_in

SECRET = "# Leave for directors\n\nDirectors get 45 days of annual leave. Their cars are washed."


@pytest.fixture
def flagged(eli, leave):
    chat = eli.converse(LEAVE_QUESTION)
    eli.post(f"/answers/{chat['answer']}/feedback", reason="wrong", comment="=1+1 <b>").raise_for_status()
    return chat | {"review": f"/review/{chat['answer']}"}


def correct(rae, flagged, correction="It is 27 days, plus public holidays.", evidence=None):
    evidence = tokens_in(rae.get(flagged["review"]))[:1] if evidence is None else evidence
    reply = rae.post(flagged["review"], result="partly", cause="writing", correction=correction, evidence=evidence)
    assert reply.status_code == 302, reply.text
    return f"/review/verdicts/{Verdict.objects.last().pk}"


def rows_of(reply):
    return list(csv.DictReader(reply.content.decode("utf-8-sig").splitlines(keepends=True)))


def test_a_rating_is_counted_and_only_a_flag_is_queued(site, people, ask, rae, leave):
    url, client = f"/answers/{ask()['id']}/feedback", api_client(site, people.eli)
    assert client.post(url, json={"rating": -1}).status_code == 204
    assert (Feedback.objects.get().rating, Review.objects.count()) == (-1, 0)
    for body in ({}, {"rating": 2}, {"reason": "bored"}, {"rating": 1, "reason": "wrong", "comment": "a" * 2001}):
        assert client.post(url, json=body).status_code == 422
    assert api_client(site, people.admin).post(url, json={"reason": "wrong"}).status_code == 404
    client.post(url, json={"reason": "wrong"})
    assert (Feedback.objects.get().rating, LEAVE_QUESTION in rae.get("/review").text) == (-1, True)


def test_sampling_takes_questions_but_not_greetings(ask, leave, settings):
    settings.REVIEW_SAMPLE_PERCENT = 100
    ask("Hello")
    assert [str(pk) for pk in Review.objects.values_list("pk", flat=True)] == []
    assert ask()["id"] == str(Review.objects.get(is_sampled=True).pk)


def test_who_sees_a_queued_answer(site, people, eli, rae, leave, flagged):
    receipt, unflagged = f"/answers/{flagged['answer']}/receipt", eli.converse(LEAVE_QUESTION)["answer"]
    assert [rae.get(url).status_code for url in (flagged["review"], receipt)] == [200, 200]
    assert not re.search(
        r"\beli\b", rae.get(flagged["review"]).text + rae.get(receipt).text + rae.get("/review?csv").text
    )
    assert [rae.get(url).status_code for url in (f"/review/{unflagged}", f"/answers/{unflagged}/receipt")] == [404, 404]
    for other in (Visitor(site, people.admin), Visitor(site, people.hana)):
        urls = (
            "/review",
            "/review?csv",
            "/review/verified",
            flagged["review"],
            f"{flagged['review']}/passages",
            receipt,
        )
        assert [other.get(url).status_code for url in urls] == [403] * 5 + [404]
        assert other.post(flagged["review"], result="right").status_code == 403
    publish("leave.md", LEAVE, audience=Audience(users=[people.eli]))
    assert LEAVE_QUESTION not in rae.get("/review").text + rae.get("/review?csv").text
    assert [rae.get(url).status_code for url in (flagged["review"], receipt)] == [404, 404]


def test_a_follow_up_is_closed_to_reviewers_if_what_came_before_is(people, eli, rae):
    secret = publish("secret.md", SECRET, audience=Audience(users=[people.eli]))
    publish("parking.md", PARKING, "General")
    conversation = eli.converse("How much leave do directors get?")["conversation"]
    turn = eli.post("/ask", question="Where do bicycles go?", conversation=conversation, document="parking.md").json()
    answer = re.search('data-answer="([^"]+)"', turn["html"])[1]
    eli.frames(answer)
    eli.post(f"/answers/{answer}/feedback", reason="wrong")
    assert rae.get(f"/review/{answer}").status_code == 404
    narrow(secret, Audience.of(secret.narrowed_to) | Audience(users=[people.rae]))
    assert rae.get(f"/review/{answer}").status_code == 200


def test_filters_assignment_and_export(people, rae, flagged):
    def listed(query):
        return LEAVE_QUESTION in rae.get(f"/review?{query}").text

    rae.post(f"{flagged['review']}/assign", assignee="hana")
    assert "not a reviewer" in rae.get(flagged["review"]).text
    assert (listed("assignee=nobody"), listed("assignee=me")) == (True, False)
    rae.post(f"{flagged['review']}/assign", assignee="rae")
    queries = ("assignee=me&why=flagged&words=annual", "why=sampled", "state=done", "words=bicycle", "why=%00")
    assert list(map(listed, queries)) == [True, False, False, False, False]
    correct(rae, flagged, "@home")
    assert (listed(""), listed("state=done")) == (False, True)
    [row] = rows_of(rae.get("/review?state=all&csv"))
    assert (row["comment"], row["correction"], row["verdict"]) == ("'=1+1 <b>", "'@home", "partly")


def test_a_verdict_is_checked_kept_and_shown_to_the_asker(eli, rae, flagged):
    refused = rae.post(flagged["review"], result="wrong", correction="Typed with care.", evidence="forged")
    assert refused.status_code == 422
    assert all(words in refused.text for words in ("Typed with care.", "what caused", "no longer there"))
    correct(rae, flagged, "It is <i>27</i> days.")
    assert "A reviewer corrected the answer" in eli.get("/notices").text
    assert "It is &lt;i&gt;27&lt;/i&gt; days." in eli.get(flagged["url"]).text
    with pytest.raises(IntegrityError, match="immutable"):
        Verdict.objects.update(result="right")


def test_what_rests_on_a_closed_passage_stays_with_its_readers(site, people, ask, eli, rae, flagged):
    publish("secret.md", SECRET, audience=Audience(users=[people.rae, people.hana]))
    found = tokens_in(rae.get(f"{flagged['review']}/passages?q=directors"))
    verdict = correct(rae, flagged, "Directors get 45 days.", found[:1])
    assert Evidence.objects.get().quote == "Directors get 45 days of annual leave."
    rae.post(f"{verdict}/publish", question=LEAVE_QUESTION)
    other = Visitor(site, save_user(OPERATOR, "rob", "reviewer", [], PASSWORD)[0])
    receipt = f"/answers/{flagged['answer']}/receipt?download"
    seen = [
        eli.get(flagged["url"]),
        eli.get(receipt),
        *map(other.get, ("/review/verified", flagged["review"], "/review?state=all&csv")),
    ]
    assert [page.status_code for page in seen if "45 days" not in page.text] == [200] * 5
    assert ("45" in ask()["answer"], other.post(f"{verdict}/case").status_code) == (False, 404)
    assert api_client(site, people.hana).post("/ask", json={"question": LEAVE_QUESTION}).json()["writer"] == "verified"


def test_a_verified_answer_serves_until_its_source_changes(ask, rae, flagged):
    rae.post(f"{correct(rae, flagged)}/publish", question=LEAVE_QUESTION)
    reply = ask("how many days of annual leave do employees get, please")
    assert (reply["answer"], reply["writer"]) == ("It is 27 days, plus public holidays. [1]", "verified")
    assert reply["citations"][0]["quote"] == LEAVE_QUOTE
    assert ask("How many days of annual leave do employees not get?")["writer"] == "quoting"
    assert ask(filters={"tags": ["other"]})["outcome"] == "not_found"
    publish("leave.md", LEAVE.replace("27", "32"))
    assert ("32 days" in ask()["answer"], "Expired" in rae.get("/review/verified").text) == (True, True)
    rae.post(f"/review/verdicts/{Verdict.objects.get().pk}/publish", question=LEAVE_QUESTION)
    assert ("has changed" in rae.get(flagged["review"]).text, VerifiedAnswer.objects.count()) == (True, 1)


def test_a_right_answer_can_be_published_as_it_is_and_retired(ask, rae, flagged):
    rae.post(flagged["review"], result="right")
    rae.post(f"/review/verdicts/{Verdict.objects.get().pk}/publish", question="Holiday?")
    assert ask("holiday")["answer"] == LEAVE_ANSWER
    rae.post("/review/verified", retire=VerifiedAnswer.objects.get().pk)
    assert ask("holiday")["writer"] != "verified"


def test_the_receipt_names_the_version_that_was_used(site, people, eli, rae, leave, flagged):
    used = leave.versions.get().sha256
    field = re.search(r'name="(citation_\d+)"', rae.get(flagged["review"]).text)[1]
    rae.post(flagged["review"], result="right", **{field: "supports"})
    publish("leave.md", LEAVE.replace("27", "32"))
    url = f"/answers/{flagged['answer']}/receipt"
    receipt = api_client(site, people.eli).get(url).json()
    assert receipt["versions"] == eli.get(f"{url}?download").json()["versions"]
    assert [(each["version"], each["sha256"]) for each in receipt["versions"]] == [(1, used)]
    assert (receipt["question"], receipt["citations"][0]["stale"]) == (LEAVE_QUESTION, "changed")
    assert (receipt["verdicts"][0]["citations"][0]["support"], receipt["settings"]["options"]["strict"]) == (
        "supports",
        False,
    )
    assert used in eli.get(url).text
    assert "27 days" in rae.get(receipt["citations"][0]["url"]).text


def test_a_case_expects_the_stance_only_of_an_answer_that_was_right(rae, flagged):
    Answer.objects.update(stance="yes")
    rae.post(flagged["review"], result="right")
    rae.post(f"/review/verdicts/{Verdict.objects.get().pk}/case")
    assert EvalCase.objects.get().stance == "yes"
    rae.post(f"{correct(rae, flagged)}/case")
    assert EvalCase.objects.get().stance == ""


def test_a_purge_reaches_everything_that_a_review_made(rae, flagged):
    verdict = correct(rae, flagged)
    rae.post(f"{verdict}/publish", question=LEAVE_QUESTION)
    rae.post(f"{verdict}/case")
    models = (Review, Feedback, Verdict, Evidence, VerifiedAnswer, EvalCase)
    assert [model.objects.count() for model in models] == [1] * 6
    purge_documents(OPERATOR, Document.objects.all())
    run_jobs()
    assert [model.objects.count() for model in (*models, Document)] == [0] * 7


def test_insights(site, people, ask, eli, rae, leave):
    set_review_date(OPERATOR, leave, datetime.date(2020, 1, 1))
    eli.post(f"/answers/{ask()['id']}/feedback", rating="up")
    for question in ("Hello", "Is there pet insurance?", "+ where is the sauna"):
        ask(question)
    Visitor(site, people.hana).converse("Does the pet insurance cover cats?")
    today = rows_of(rae.get("/review/insights?csv=days"))[-1]
    assert [today[name] for name in ("answered", "refused", "helpful")] == ["1", "3", "1"]
    assert [(row["title"], row["answers"]) for row in rows_of(rae.get("/review/insights?csv=cited"))] == [
        ("Leave policy", "1")
    ]
    assert rows_of(rae.get("/review/insights?csv=overdue"))[0]["review_by"] == "2020-01-01"
    pets, sauna = rows_of(rae.get("/review/insights?csv=gaps"))
    assert (pets["topic"], pets["people"], sauna["questions"]) == ("pet, insurance", "2", "'+ where is the sauna")
    assert "hana" not in rae.get("/review/insights").text
    for_admin = Visitor(site, people.admin).get("/review/insights").text
    assert [words in for_admin for words in ("Pet, insurance", "cats", "sauna")] == [True, False, False]
    assert eli.get("/review/insights").status_code == 403


def test_a_gap_is_named_by_its_telling_words_and_not_its_first(ask, rae, leave):
    ask("I was wondering whether somebody could maybe lend me a trombone for the orchestra")
    [gap] = rows_of(rae.get("/review/insights?csv=gaps"))
    assert gap["topic"] == "lend, trombone, orchestra"
