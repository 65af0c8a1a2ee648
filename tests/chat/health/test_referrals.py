"""Sending a refused question to the owners, their reply, and publishing it."""

import pytest
from django.utils.html import escape

from chat.health.findings import health_counts
from chat.models import Answer, Referral, VerifiedAnswer
from knowledge.access import owned_collections, owners_of
from knowledge.actions.collections import save_collection
from knowledge.actions.documents import withdraw_document
from knowledge.actions.purging import purge_documents
from knowledge.models import Collection, Document
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User
from tests.support.database import tables_holding
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, publish, run_jobs
from tests.support.reviews import link_to

PAGE = "/admin/health/?show=questions"
QUESTION = "May I bring my iguana to work?"
REPLY = "Reptiles are welcome on <b>Fridays</b> [1].\n- Keep *them* in a terrarium."


@pytest.fixture
def refusal(hana, offices):
    publish("parking.md", PARKING, "Offices")
    chat = hana.converse(QUESTION)
    assert Answer.objects.get().outcome == "not_found"
    return chat | {"refer": f"/answers/{chat['answer']}/refer"}


@pytest.fixture
def referral(hana, offices, refusal):
    assert hana.post(refusal["refer"], collection=offices.pk, question=QUESTION).status_code == 302
    return Referral.objects.get()


def test_a_question_reaches_only_the_named_owners_and_the_reply_only_its_asker(
    hana, olga, admin, eli, people, offices, refusal
):
    assert refusal["refer"] in refusal["frames"][-1]["html"]
    assert ("olga" in hana.get(refusal["refer"]).text, "iguana" in olga.get(PAGE).text) == (True, False)
    assert eli.post(refusal["refer"], collection=offices.pk, question="Mine?").status_code == 404
    hana.post(refusal["refer"], collection=offices.pk, question=QUESTION)
    assert hana.post(refusal["refer"], collection=offices.pk, question=QUESTION).status_code == 409
    assert "Sent to the owners" in hana.get(refusal["url"]).text
    assert [QUESTION in each.get(PAGE).text for each in (olga, admin)] == [True, False]
    assert ["1 question waits for your reply" in each.get("/admin/").text for each in (olga, admin)] == [True, False]

    fields = {"action": "reply", "id": Referral.objects.get().pk, "reply": REPLY}
    assert [each.post(PAGE, **fields).status_code for each in (admin, olga, olga)] == [404, 302, 409]
    assert "An owner replied" in hana.get("/notices").text
    assert escape(REPLY) in hana.get(refusal["url"]).text
    assert "Reptiles" not in olga.get(link_to(hana, refusal)).text
    assert not VerifiedAnswer.objects.exists()

    people.hana.groups.clear()
    assert "Reptiles" not in hana.get(refusal["url"]).text
    assert "An owner replied" not in hana.get("/notices").text


def test_a_published_reply_is_served_to_the_collections_readers_until_it_is_withdrawn(
    hana, olga, eli, referral, refusal
):
    olga.post(PAGE, action="reply", id=referral.pk, reply=REPLY, publish="on", question=QUESTION)
    run_jobs()
    served, refused = (Answer.objects.get(pk=each.converse(QUESTION)["answer"]) for each in (hana, eli))
    assert (served.writer, refused.outcome) == ("verified", "not_found")
    assert served.citations.get().quote.split() == REPLY.split()
    assert "&lt;b&gt;Fridays" in hana.get(served.get_absolute_url()).text
    assert hana.get(served.citations.get().get_absolute_url()).status_code == 200

    document = Referral.objects.get().published_as
    withdraw_document(OPERATOR, document)
    assert Answer.objects.get(pk=hana.converse(QUESTION)["answer"]).outcome == "not_found"
    purge_documents(OPERATOR, Document.objects.filter(pk=document.pk))
    run_jobs()
    assert tables_holding("terrarium") == set()


def test_bad_input_is_named_and_sends_nothing(hana, olga, offices, refusal):
    closed = Collection.objects.create(name="Board")
    for fields, cause in [
        ({"question": QUESTION}, "Choose whom"),
        ({"collection": closed.pk, "question": QUESTION}, "no such collection"),
        ({"collection": offices.pk, "question": " \x00?"}, "is empty"),
        ({"collection": offices.pk, "question": "a" * 1001}, "at most 1,000"),
    ]:
        reply = hana.post(refusal["refer"], **fields)
        assert (reply.is_client_error, cause in reply.text, "Board" in reply.text) == (True, True, False)
    publish("leave.md", LEAVE, "Offices")
    answered = f"/answers/{hana.converse(LEAVE_QUESTION)['answer']}/refer"
    assert hana.post(answered, collection=offices.pk, question=QUESTION).status_code == 422
    assert not Referral.objects.exists()

    hana.post(refusal["refer"], collection=offices.pk, question=QUESTION)
    reply = olga.post(PAGE, action="reply", id=Referral.objects.get().pk, reply="Gladly.", publish="on", question="?")
    assert (reply.status_code, "is empty" in reply.text, "Gladly.</textarea>" in reply.text) == (422, True, True)
    assert Referral.objects.get().closed_at is None


def test_a_question_can_be_taken_back_or_closed_and_goes_with_its_conversation(
    hana, olga, owner, offices, referral, refusal
):
    assert health_counts(owner).questions == 1
    hana.post(refusal["refer"], take_back="")
    assert health_counts(owner).questions == 0
    hana.post(refusal["refer"], collection=offices.pk, question=QUESTION)
    olga.post(PAGE, action="decline", id=Referral.objects.get().pk)
    assert all("without a reply" in hana.get(url).text for url in ("/notices", refusal["url"]))
    assert hana.post(refusal["refer"], take_back="").status_code == 409
    hana.post(f"{refusal['url']}/delete")
    assert tables_holding("iguana") == set()


def test_a_purge_erases_a_reply_that_quotes_the_document(olga, referral):
    sentence = "Reptiles need written consent from the landlord."
    document = publish("pets.md", f"# Pets\n\n{sentence}", "Offices")
    olga.post(PAGE, action="reply", id=referral.pk, reply=f"Good question. {sentence}")
    purge_documents(OPERATOR, Document.objects.filter(pk=document.pk))
    run_jobs()
    assert tables_holding("landlord") == set()


def test_owners_are_the_active_managers_or_else_the_admins(people, owner):
    save_collection(OPERATOR, "Pay", [], False, managers=Audience(groups=list(people.hana.groups.all())))
    save_collection(OPERATOR, "Open", [], True)

    def owners():
        names = dict(Collection.objects.values_list("pk", "name"))
        found = {
            (names[pk], each.username) for pk, listed in owners_of(Collection.objects.all()).items() for each in listed
        }
        assert found == {(each.name, user.username) for user in User.objects.all() for each in owned_collections(user)}
        return found

    assert owners() == {("Offices", "olga"), ("Pay", "hana"), ("Open", "admin")}
    User.objects.filter(pk=owner.pk).update(is_active=False)
    assert owners() == {("Offices", "admin"), ("Pay", "hana"), ("Open", "admin")}


def test_a_notice_names_the_document_that_changed(eli, leave):
    eli.converse(LEAVE_QUESTION)
    publish("leave.md", LEAVE.replace("27", "28"))
    assert "<bdi>Leave policy</bdi>”, a source of the answer, has changed" in eli.get("/notices").text
