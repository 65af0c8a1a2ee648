"""The migrations that trace dependencies, on rows that were stored without any."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from chat import models
from chat.models import Answer, AnswerEvent, AnswerSource, Review, Verdict
from knowledge.actions.purging import erase_document, purge_documents
from knowledge.models import Document
from ragsite.accounts.identity import OPERATOR
from tests.chat.pay import PARKING_QUESTION, PAY_QUESTION, WORD, ask_about_parking, says
from tests.support.database import tables_holding
from tests.support.reviews import flag, judge, link_to, tokens_in


def forget_dependencies():
    for model in (models.AnswerDependency, models.VerdictDependency, models.VerifiedDependency, models.CaseDependency):
        model.objects.all().delete()


def migrate_again():
    MigrationExecutor(connection).migrate([("chat", "0006_translatable_labels")])
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


def purge_by_sources_alone(document):
    purge_documents(OPERATOR, Document.objects.filter(pk=document.pk))
    sources = AnswerSource.objects.filter(chunk__extraction__version__document=document)
    answers = list(sources.values_list("answer", flat=True))
    Answer.objects.filter(pk__in=answers).update(text="", checks=[], outcome="", notice="Diese Antwort ist gelöscht.")
    for model in (AnswerEvent, AnswerSource, Review):
        model.objects.filter(answer__in=answers).delete()
    forget_dependencies()
    erase_document(document.pk)


def test_the_remains_of_a_purge_are_erased_and_closed(hana, eli, pay, endpoint):
    endpoint.will(says(f"How many spaces has the car park of {WORD} [1]?"))
    chat, other = hana.converse(PAY_QUESTION), hana.converse(PAY_QUESTION)
    ask_about_parking(hana, chat)
    purge_by_sources_alone(pay)
    ask_about_parking(hana, chat)  # Its history holds the follow-up that survived.
    endpoint.will(says("The car park has 18 spaces [1]."))
    ask_about_parking(hana, other)  # Its history holds nothing of the document.
    assert {"chat_answer", "chat_answerevent", "chat_turn"} <= tables_holding(WORD)
    migrate_again()
    assert tables_holding(WORD) == set()
    assert PAY_QUESTION not in eli.get(link_to(hana, chat)).text
    assert "18 spaces" in hana.get(other["url"]).text


def test_stored_follow_ups_and_corrections_become_as_closed_as_what_they_repeat(people, ask, hana, eli, rita, pay):
    follow_up = ask_about_parking(hana, hana.converse(PAY_QUESTION))
    chats = [eli.converse(PARKING_QUESTION) for _ in range(3)]
    secret, harmless, published = (flag(eli, chat) for chat in chats)
    judge(rita, secret, f"One is paid under {WORD}.")
    judge(rita, harmless, "Two of the spaces are for visitors.")
    judge(rita, published, "Eighteen.", evidence=tokens_in(rita.get(published))[:1])
    rita.post(f"/review/verdicts/{Verdict.objects.last().pk}/publish", question="Parking?")
    forget_dependencies()
    migrate_again()
    assert (WORD in eli.get(chats[0]["url"]).text, WORD in rita.get(secret).text) == (False, True)
    assert "for visitors" in eli.get(chats[1]["url"]).text
    assert ask("Parking?")["writer"] == "verified"
    receipt = f"/answers/{follow_up['answer']}/receipt"
    assert hana.get(receipt).status_code == 200
    people.hana.groups.clear()
    assert hana.get(receipt).status_code == 404


def test_untraceable_steps_go_and_verified_answers_judged_wrong_retire(ask, eli, rae, parking):
    review = flag(eli, eli.converse(PARKING_QUESTION))
    judge(rae, review, "It has *18*.", evidence=tokens_in(rae.get(review))[:1])
    rae.post(f"/review/verdicts/{Verdict.objects.last().pk}/publish", question="Parking?")
    judge(rae, flag(eli, eli.converse("Parking?")))
    models.VerifiedAnswer.objects.update(is_retired=False)
    stopped = Answer.objects.get(pk=eli.converse("Hello")["answer"])
    Answer.objects.filter(pk=stopped.pk).update(status="stopped", searches=[f"Looking for: {WORD}"])
    stopped.events.create(number=99, kind="step", data={"step": f"Looking for: {WORD}"})
    migrate_again()
    assert (tables_holding(WORD), ask("Parking?")["writer"]) == (set(), "quoting")
