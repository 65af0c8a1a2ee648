"""Sending an unanswered question to a collection's owners, and their reply."""

import re
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from chat import access
from chat.actions.verified import MAX_OWNER_ANSWER_CHARS, publish_owner_answer
from chat.models import Answer, Notice, Referral
from chat.queries.provenance import has_all_terms
from knowledge.access import readable_collections
from knowledge.models import Chunk
from knowledge.text.sentences import sentence_spans
from knowledge.text.terms import terms_of
from ragsite.accounts.models import User
from ragsite.errors import Conflict, NotFound, UserError
from ragsite.text import clean

MAX_QUESTION_CHARS = 1000
MAX_REPLY_CHARS = MAX_OWNER_ANSWER_CHARS  # So that any reply can be published.
MAX_WAITING = 20  # For each asker.
MIN_QUOTED_TERMS = 4  # A shorter sentence, such as "Ask HR.", is in many documents.


def may_be_referred(answer: Answer) -> bool:
    return answer.status == Answer.Status.DONE and (answer.outcome == Answer.Outcome.NOT_FOUND or answer.is_unsure)


@transaction.atomic
def refer_question(user: User, answer_id: UUID, collection_id: int, question: str) -> Referral:
    """Send the question to the owners of a collection that its asker may read."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)  # Serialises the checks below.
    answer, question = access.get_visible_answer(user, answer_id), clean(question).strip()
    if not may_be_referred(answer):
        raise UserError(gettext("Only a question that was not answered can be sent to an owner."))
    if Referral.objects.filter(answer=answer).exists():
        raise Conflict(gettext("This question has been sent already."))
    if (collection := readable_collections(user).filter(pk=collection_id).first()) is None:
        raise NotFound(gettext("There is no such collection."))
    if not re.search(r"\w", question):
        raise UserError(gettext("The question is empty."))
    if len(question) > MAX_QUESTION_CHARS:
        raise UserError(gettext("The question may have at most {limit:,} characters.").format(limit=MAX_QUESTION_CHARS))
    if access.own_referrals(user).filter(closed_at=None).count() >= MAX_WAITING:
        message = gettext("You have {limit} questions waiting for a reply; take one back before you send another.")
        raise UserError(message.format(limit=MAX_WAITING))
    return Referral.objects.create(answer=answer, collection=collection, question=question)


def take_back_referral(user: User, answer_id: UUID) -> None:
    deleted, _ = access.own_referrals(user).filter(answer=answer_id, closed_at=None).delete()
    if not deleted:
        raise Conflict(gettext("This question is not waiting for a reply, so it cannot be taken back."))


@transaction.atomic
def reply_to_referral(owner: User, referral_id: int, reply: str) -> None:
    reply = clean(reply).strip()
    if not reply:
        raise UserError(gettext("The reply is empty."))
    if len(reply) > MAX_REPLY_CHARS:
        raise UserError(gettext("The reply may have at most {limit:,} characters.").format(limit=MAX_REPLY_CHARS))
    _close(owner, referral_id, reply, Notice.Kind.REPLIED)


@transaction.atomic
def decline_referral(owner: User, referral_id: int) -> None:
    """Close the question without a reply, and tell its asker so."""
    _close(owner, referral_id, "", Notice.Kind.DECLINED)


@transaction.atomic
def publish_reply(owner: User, referral_id: int, question: str) -> None:
    """Publish the reply as the verified answer to this wording of the question."""
    referral = access.get_referral(owner, referral_id)
    document = publish_owner_answer(owner, referral.collection, question, referral.reply)
    Referral.objects.filter(pk=referral.pk).update(published_as=document)


def erase_referrals_quoting(passages: QuerySet[Chunk], terms: set[str]) -> None:
    """Delete the referrals that repeat a sentence of these passages, whose terms are `terms`."""

    def is_quoted(sentence: str) -> bool:
        needed = set(terms_of(sentence))
        return len(needed) >= MIN_QUOTED_TERMS and needed <= terms and has_all_terms(passages, sentence)

    quoting = [
        pk
        for pk, *texts in Referral.objects.values_list("pk", "question", "reply").iterator()
        if any(is_quoted(text[start:end]) for text in texts for start, end in sentence_spans(text))
    ]
    Referral.objects.filter(pk__in=quoting).delete()


def _close(owner: User, referral_id: int, reply: str, kind: str) -> None:
    referral = access.get_referral(owner, referral_id)
    # Conditional, since two owners may reply at once.
    waiting = Referral.objects.filter(pk=referral.pk, closed_at=None)
    if not waiting.update(reply=reply, closed_by=owner, closed_at=timezone.now()):
        raise Conflict(gettext("This question has been replied to or closed already."))
    fresh = {"is_seen": False, "created_at": timezone.now()}
    Notice.objects.update_or_create(answer_id=referral.answer_id, kind=kind, defaults=fresh)
