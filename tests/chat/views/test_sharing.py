import datetime
import re

import pytest
from django.contrib.auth.models import Group

from chat.models import Answer, AnswerDependency
from knowledge.actions.documents import withdraw_document
from knowledge.models import Collection
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, narrow, publish
from tests.support.endpoint import FINISH
from tests.support.reviews import link_to

PARKING_QUESTION = "How many spaces has the car park?"
OWNER_IS_TOLD = "Not everyone with your link"


def converse(visitor, question, **fields):
    reply = visitor.post("/ask", question=question, **fields).raise_for_status().json()
    answer = re.search(r'data-answer="(.*?)"', reply["html"])[1]
    return reply | {"answer": answer, "html": visitor.frames(answer)[-1]["html"]}


def only_for_hr(document):
    narrow(document, Audience(groups=[Group.objects.get()]))


@pytest.mark.parametrize("change", ["closed", "replaced", "withdrawn"])
def test_a_quoted_answer_does_not_depend_on_what_search_only_found(hana, eli, leave, parking, change):
    chat = hana.converse(LEAVE_QUESTION)
    hana.converse("When do unused days of leave expire?", chat["conversation"])
    assert AnswerDependency.objects.filter(extraction=parking.live_extraction).count() == 2
    link = link_to(hana, chat)
    if change == "closed":
        only_for_hr(parking)
    else:
        publish("parking.md", f"{PARKING} Or not.") if change == "replaced" else withdraw_document(OPERATOR, parking)
    page = eli.get(link).text
    assert [each in page for each in ("27 days", "days of leave expire?", "Parking", "not shown")] == [1, 1, 0, 0]
    assert OWNER_IS_TOLD not in hana.get(chat["url"]).text


def test_a_written_answer_depends_on_all_that_the_model_was_given(hana, eli, leave, parking, endpoint):
    endpoint.will(["Employees get 27 days of paid annual leave [1].", FINISH])
    chat = hana.converse(LEAVE_QUESTION)
    link = link_to(hana, chat)
    assert ("18 spaces" in str(endpoint.requests), "27 days" in eli.get(link).text) == (True, True)
    only_for_hr(parking)
    page = eli.get(link).text
    assert [each in page for each in ("27 days", LEAVE_QUESTION, "is not shown")] == [False, False, True]
    assert OWNER_IS_TOLD in hana.get(chat["url"]).text
    assert "only those who may read “Parking”" in hana.get(f"{chat['url']}/share").text


def test_a_refusal_lists_the_nearest_documents_to_its_asker_alone(hana, eli, leave, parking):
    only_for_hr(parking)
    chat = converse(hana, "How many days of leave do astronauts get for a trip to Mars, and who pays for the rocket?")
    Answer.objects.get().citations.update(is_closest=True)
    Answer.objects.update(outcome="not_found", text="Nothing was found.", checks=[], is_unsure=False)
    titles = re.findall(r'"source-title">(.*?)<', hana.get(chat["url"]).text)
    assert sorted(titles) == ["Leave policy", "Parking"]
    page = eli.get(link_to(hana, chat)).text
    assert ("astronauts" in page, "Parking" in page) == (True, False)


def test_an_answer_as_of_a_past_day_is_shown_while_the_history_is_open(hana, eli):
    publish("leave.md", LEAVE, effective_date=datetime.date(2024, 1, 1))
    document = publish("leave.md", LEAVE.replace("27", "32"))
    Collection.objects.update(open_history=True)
    chat = converse(hana, LEAVE_QUESTION, as_of="2024-06-01")
    link = link_to(hana, chat)

    def state():
        told = re.search(r"” on: (.*?)</p>", hana.get(f"{chat['url']}/share").text)
        return "27 days" in eli.get(link).text, told and told[1]

    assert (state(), "As of 1 Jun 2024" in eli.get(link).text) == ((True, None), True)
    Collection.objects.update(open_history=False)
    assert state() == (False, "only admins and its managers see it, because “Leave policy” has a new version.")
    Collection.objects.update(open_history=True)
    withdraw_document(OPERATOR, document)
    assert state() == (False, "nobody sees it, because “Leave policy” has been withdrawn.")


def test_an_edit_reaches_the_link_when_it_is_shared_again(hana, eli, leave, parking):
    chat = hana.converse(LEAVE_QUESTION)
    link = link_to(hana, chat)
    edit = converse(hana, PARKING_QUESTION, replacing=chat["answer"])
    assert ("Replaced:" in edit["replaced"], "Include the newer" in hana.get(f"{chat['url']}/share").text) == (1, 1)

    def shown():
        return [each in eli.get(link).text for each in ("27 days", "18 spaces", "Replaced:")]

    assert shown() == [True, False, False]
    link_to(hana, chat)
    assert shown() == [False, True, False]
    only_for_hr(leave)  # The new question may repeat the answer that it replaced.
    assert shown() == [False, False, False]
    assert (
        f"{PARKING_QUESTION}</bdi>” on: only those who may read “Leave policy”" in hana.get(f"{chat['url']}/share").text
    )


def test_the_owner_is_not_told_the_title_of_what_they_can_no_longer_read(people, hana, leave):
    only_for_hr(leave)
    chat = hana.converse(LEAVE_QUESTION)
    people.hana.groups.clear()
    page = hana.get(f"{chat['url']}/share").text
    assert ("you no longer can" in page, "Leave policy" in page) == (True, False)
