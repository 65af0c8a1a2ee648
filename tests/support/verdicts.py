"""Reviewed answers, stored without asking a model."""

import datetime

from django.utils import timezone

from chat.actions.conversations import add_turn, start_conversation
from chat.actions.verdicts import VerdictInput, give_verdict
from chat.models import Answer, Evidence, Review
from knowledge.retrieval.scope import Scope
from tests.support.documents import LEAVE_QUESTION, LEAVE_QUOTE


def reviewed(asker, reviewer, question, result, evidence=(), days_ago=0, is_sampled=False, scope=None, **fields):
    """`evidence` is a document and a quote from it."""
    answer = add_turn(start_conversation(asker, "web", question), question, scope or Scope())
    asked = timezone.now() - datetime.timedelta(days_ago)
    Answer.objects.filter(pk=answer.pk).update(
        **{"status": "done", "outcome": "answered", "created_at": asked} | fields
    )
    Review.objects.create(answer=answer, is_sampled=is_sampled, is_flagged=not is_sampled)
    ticked = [evidence_in(*evidence)] if evidence else []
    return give_verdict(reviewer, answer.pk, VerdictInput(result, evidence=ticked))


def evidence_in(document, quote):
    extraction = document.live_extraction
    start, chunk = extraction.text.index(quote), extraction.chunks.filter(text__contains=quote).first()
    return Evidence(chunk=chunk, start=start, end=start + len(quote), quote=quote)


def review_enough_to_calibrate(people, leave):
    """Five questions, which are enough once a test has lowered the minimum."""
    questions = [LEAVE_QUESTION, "How much annual leave do employees get?", "How many days of paid leave are there?"]
    for question in questions:
        reviewed(people.eli, people.rae, question, "right", (leave, LEAVE_QUOTE))
    note = (leave, "You need a doctor's note from the fourth day of illness.")
    reviewed(people.eli, people.rae, "When do I need a doctor's note?", "wrong", note)
    reviewed(people.eli, people.rae, "Who won the world cup?", "unanswerable")
