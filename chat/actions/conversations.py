import datetime
import uuid
from dataclasses import asdict

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from chat import access
from chat.actions.answers import end_answers
from chat.actions.attachments import erase_attachments
from chat.models import Answer, Attachment, Conversation, Evidence, Turn
from chat.models.conversations import PEOPLE
from knowledge.retrieval.scope import Scope
from knowledge.text.sentences import sentence_spans
from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR, Reader, user_of
from ragsite.accounts.models import User
from ragsite.errors import Conflict, NotFound, TooMany, UserError
from ragsite.text import clean_line, shorten

MAX_TITLE_CHARS = 80
DELETE_BATCH_SIZE = 200


def start_conversation(reader: Reader, channel: str, question: str) -> Conversation:
    return Conversation.objects.create(owner=user_of(reader), channel=channel, title=title_for(question))


def title_for(question: str) -> str:
    """Return a title: the first full question in the message, without its lead-in, or else the message's start."""
    sentences = [question[start:end] for start, end in sentence_spans(question)]
    asking = [each for each in sentences if each.endswith(("?", "？")) and len(each.split()) > 4]
    return shorten(asking[0] if asking else question, MAX_TITLE_CHARS)


@transaction.atomic
def add_turn(conversation: Conversation, question: str, scope: Scope, replacing: Turn | None = None) -> Answer:
    """Add a turn to the conversation and return its empty, running answer."""
    # The update also locks the row, so two tabs cannot both pass the check below.
    if not Conversation.objects.filter(pk=conversation.pk).update(updated_at=timezone.now()):
        raise NotFound(gettext("There is no such conversation."))
    if Answer.objects.filter(turn__conversation=conversation, status=Answer.Status.RUNNING).exists():
        raise Conflict(gettext("The last answer is still being written; wait for it, or stop it."))
    if conversation.channel in PEOPLE and conversation.owner and not conversation.owner.is_admin:
        _require_below_answer_limit(conversation.owner)
    if replacing:
        replaced = conversation.turns.filter(pk__gte=replacing.pk, is_replaced=False)
        replaced.update(is_replaced=True, replaced_at=timezone.now())
    turn = Turn.objects.create(conversation=conversation, question=question, query=question, scope=asdict(scope))
    return Answer.objects.create(turn=turn)


def rename_conversation(conversation: Conversation, title: str) -> None:
    if not clean_line(title):
        raise UserError(gettext("The title is empty."))
    _update(conversation, title=shorten(title, MAX_TITLE_CHARS))


def pin_conversation(conversation: Conversation, is_pinned: bool) -> None:
    _update(conversation, is_pinned=is_pinned)


def share_conversation(conversation: Conversation) -> None:
    """Share the turns as they are now. Sharing again keeps the link, and brings in newer and edited turns."""
    _update(conversation, share_key=conversation.share_key or uuid.uuid4(), shared_at=timezone.now())


def stop_sharing(conversation: Conversation) -> None:
    _update(conversation, share_key=None, shared_at=None)


def _update(conversation: Conversation, **fields: object) -> None:
    Conversation.objects.filter(pk=conversation.pk).update(**fields)
    vars(conversation).update(fields)


def delete_conversations(reader: Reader, only: Conversation | None = None) -> None:
    own = access.own_conversations(reader)
    _delete(reader, own.filter(pk=only.pk) if only else own, "their own")


def delete_expired_conversations() -> None:
    if settings.RETENTION_DAYS:
        cutoff = timezone.now() - datetime.timedelta(settings.RETENTION_DAYS)
        expired = Conversation.objects.filter(updated_at__lt=cutoff)
        _delete(OPERATOR, expired, f"older than {settings.RETENTION_DAYS} days")


def _delete(actor: Reader, conversations: QuerySet[Conversation], which: str) -> None:
    while True:
        with transaction.atomic():
            batch = list(conversations.select_for_update(of=["self"]).values_list("pk", flat=True)[:DELETE_BATCH_SIZE])
            if not batch:
                return
            # Or their writers would go on adding rows.
            end_answers(Answer.objects.filter(turn__conversation__in=batch), Answer.Status.STOPPED)
            erase_attachments(actor, Attachment.objects.filter(conversation__in=batch))
            Conversation.objects.filter(pk__in=batch).delete()
            Evidence.objects.filter(verdicts=None, verified_answers=None, cases=None).delete()
            audit.record(actor, audit.Action.CONVERSATIONS_DELETED, which, count=len(batch))


def _require_below_answer_limit(user: User) -> None:
    User.objects.select_for_update(no_key=True).get(pk=user.pk)  # Serialises a user's concurrent questions.
    if access.own_answers(user).filter(status=Answer.Status.RUNNING).count() >= settings.ANSWERS_PER_USER:
        message = gettext("You have reached the limit of {limit} answers in progress; wait for one to finish.")
        raise TooMany(message.format(limit=settings.ANSWERS_PER_USER), retry_after_s=5)
