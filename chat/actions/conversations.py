from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from chat.models import Answer, Conversation, Turn
from knowledge.retrieval.scope import Scope
from ragsite.accounts.identity import Reader, user_of
from ragsite.errors import Conflict
from ragsite.text import shorten

LONGEST_TITLE = 80


def start_conversation(reader: Reader, channel: str, question: str) -> Conversation:
    title = shorten(question, LONGEST_TITLE)
    return Conversation.objects.create(owner=user_of(reader), channel=channel, title=title)


@transaction.atomic
def add_turn(conversation: Conversation, question: str, scope: Scope) -> Answer:
    """The new turn's answer, still empty."""
    # The update also locks the row, so two tabs cannot both pass the check below.
    Conversation.objects.filter(pk=conversation.pk).update(updated_at=timezone.now())
    if Answer.objects.filter(turn__conversation=conversation, status=Answer.Status.RUNNING).exists():
        raise Conflict("The last answer is still being written; wait for it, or stop it.")
    turn = Turn.objects.create(conversation=conversation, question=question, query=question, scope=asdict(scope))
    return Answer.objects.create(turn=turn)
