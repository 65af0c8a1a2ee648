import datetime

from django.utils import timezone

from chat.models import Answer, AnswerEvent, Conversation, Review
from chat.tasks import delete_expired_conversations
from knowledge.readers.audiences import Audience
from ragsite.accounts.models import AuditEvent
from tests.support.clients import Visitor, frames_until
from tests.support.documents import LEAVE, LEAVE_QUESTION, publish
from tests.support.endpoint import HANG


def test_people_export_their_own_conversations_without_what_they_may_no_longer_read(site, people, eli, leave):
    assert eli.get("/conversations/export").json() == []
    eli.converse("Thanks!", eli.converse(LEAVE_QUESTION)["conversation"])
    eli.converse("Hello")
    Visitor(site, people.hana).converse("Good morning")
    first, second = eli.get("/conversations/export").json()
    assert [turn["question"] for turn in first["turns"] + second["turns"]] == [LEAVE_QUESTION, "Thanks!", "Hello"]
    assert "27 days" in first["turns"][0]["answer"]["citations"][0]["quote"]
    publish("leave.md", LEAVE, audience=Audience())
    assert "27 days" not in eli.get("/conversations/export").text


def test_deleting_takes_everything_of_a_conversation_even_in_mid_answer(site, people, eli, leave, endpoint):
    endpoint.will(["You get", HANG])
    Visitor(site, people.hana).converse("Hello")
    flagged, running = eli.converse("Hello"), eli.ask(LEAVE_QUESTION)
    eli.post(f"/answers/{flagged['answer']}/feedback", reason="wrong")
    with eli.socket(running["answer"]) as socket:
        frames_until(socket, "You get")
        assert eli.post(f"{running['url']}/delete").status_code == 302
    assert endpoint.client_left.wait(60)
    assert (Conversation.objects.count(), Review.objects.count()) == (2, 1)
    eli.post("/conversations/delete")
    assert (Conversation.objects.get().owner, Review.objects.count()) == (people.hana, 0)
    assert set(AnswerEvent.objects.values_list("answer", flat=True)) == {Answer.objects.get().pk}
    assert AuditEvent.objects.filter(action="answered", actor="eli").exists()


def test_conversations_go_after_the_retention_period(eli, settings):
    old, recent = (eli.converse("Hello")["conversation"] for _ in range(2))
    for conversation, days in ((old, 31), (recent, 29)):
        Conversation.objects.filter(pk=conversation).update(updated_at=timezone.now() - datetime.timedelta(days))
    delete_expired_conversations()
    assert Conversation.objects.count() == 2
    settings.RETENTION_DAYS = 30
    delete_expired_conversations()
    assert str(Conversation.objects.get().pk) == recent
