"""Who may see which conversations, answers and citations. Documents are `knowledge.access`'s to decide."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from chat.models import Answer, AnswerSource, Citation, Conversation
from knowledge.access import citable_documents, manages_documents, searchable_documents
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.errors import NotFound


def own_conversations(reader: Reader) -> QuerySet[Conversation]:
    """Nobody reads another's, admins included."""
    if reader is OPERATOR:
        return Conversation.objects.filter(owner=None)
    return Conversation.objects.filter(owner=reader.pk, owner__is_active=True)


def own_answers(reader: Reader) -> QuerySet[Answer]:
    """Hidden ones included: for knowing that an answer exists, never for what it says."""
    return Answer.objects.filter(turn__conversation__in=own_conversations(reader))


def visible_answers(reader: Reader) -> QuerySet[Answer]:
    """An answer is hidden once any of its sources is, since a model may use one without citing it."""
    sources = AnswerSource.objects.filter(answer=OuterRef("pk"))
    lost = sources.exclude(chunk__extraction__version__document__in=citable_documents(reader))
    return own_answers(reader).filter(~Exists(lost))


def answers_fit_for_prompts(reader: Reader) -> QuerySet[Answer]:
    """A withdrawn or replaced document must not go on answering through the history."""
    sources = AnswerSource.objects.filter(answer=OuterRef("pk"))
    stale = sources.exclude(chunk__extraction__in=searchable_documents(reader).values("live_extraction"))
    return own_answers(reader).filter(~Exists(stale), outcome=Answer.Outcome.ANSWERED)


def openable_citations(reader: Reader) -> QuerySet[Citation]:
    """A citation's link shows the document and nothing of the conversation, so it can be passed on.

    A version that no longer serves opens only for the asker and for admins.
    """
    citations = Citation.objects.filter(source__chunk__extraction__version__document__in=citable_documents(reader))
    if manages_documents(reader):
        return citations
    serving = searchable_documents(reader).values("live_extraction")
    return citations.filter(Q(answer__in=own_answers(reader)) | Q(source__chunk__extraction__in=serving))


def get_conversation(reader: Reader, conversation_id: UUID | str) -> Conversation:
    try:
        return own_conversations(reader).get(pk=UUID(str(conversation_id)))
    except (ValueError, Conversation.DoesNotExist):
        raise NotFound("There is no such conversation.") from None


def get_own_answer(reader: Reader, answer_id: UUID) -> Answer:
    try:
        return own_answers(reader).get(pk=answer_id)
    except Answer.DoesNotExist:
        raise NotFound("There is no such answer.") from None


def get_citation(reader: Reader, answer_id: UUID, number: int) -> Citation:
    citation = openable_citations(reader).filter(answer=answer_id, number=number).first()
    if citation is None:
        raise NotFound("This source does not exist, or you may not read it.")
    return citation
