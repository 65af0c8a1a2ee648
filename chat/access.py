"""Who may see which conversations, answers and citations. Documents are `knowledge.access`'s to decide."""

from functools import lru_cache
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from chat.models import (
    Answer,
    AnswerSource,
    Citation,
    Conversation,
    Evidence,
    Notice,
    Review,
    Turn,
    Verdict,
    VerifiedAnswer,
)
from chat.models.answers import COURTESY
from chat.models.conversations import PEOPLE
from knowledge.access import citable_documents, manages_documents, searchable_documents
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import Role, User
from ragsite.errors import Forbidden, NotFound
from ragsite.translation import gettext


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
    return _visible_answers(reader).all()


def answers_fit_for_prompts(reader: Reader) -> QuerySet[Answer]:
    """A withdrawn or replaced document must not go on answering through the history."""
    sources = AnswerSource.objects.filter(answer=OuterRef("pk"))
    stale = sources.exclude(chunk__extraction__in=searchable_documents(reader).values("live_extraction"))
    return own_answers(reader).filter(~Exists(stale), outcome=Answer.Outcome.ANSWERED)


def conversations_mentioning(reader: Reader, words: str) -> QuerySet[Conversation]:
    """Hidden answers are not searched, since a match would tell what they say."""
    found = own_conversations(reader)
    for word in words.split():
        asked = Turn.objects.filter(conversation=OuterRef("pk"), question__icontains=word)
        answered = visible_answers(reader).filter(turn__conversation=OuterRef("pk"), text__icontains=word)
        found = found.filter(Q(title__icontains=word) | Exists(asked) | Exists(answered))
    return found


def shared_answers(conversation: Conversation) -> QuerySet[Answer]:
    """Closed ones included: for knowing that there are some, never for their questions or what they say."""
    finished = Answer.objects.filter(turn__conversation=conversation, finished_at__lte=conversation.shared_at)
    return finished.filter(turn__is_replaced=False)


def shared_answers_for(reader: Reader, conversation: Conversation) -> QuerySet[Answer]:
    """Only while this reader could be given every source so far by asking, so no old or withdrawn text gets out."""
    serving = searchable_documents(reader).filter(live_extraction=OuterRef("chunk__extraction"))
    return shared_answers(conversation).filter(~Exists(_so_far(AnswerSource.objects.filter(~Exists(serving)))))


def require_reviewer(reader: Reader) -> None:
    if not _reviewers_among(reader).exists():
        raise Forbidden(gettext("Only reviewers may open the review queue."))


def reviews_for(reader: Reader) -> QuerySet[Review]:
    """Queued answers, for reviewers who may read all their sources."""
    return Review.objects.filter(Exists(_reviewers_among(reader)), answer__in=_answers_within_reach(reader))


def inspectable_answers(reader: Reader) -> QuerySet[Answer]:
    """Those whose words this reader may see, as their asker or as a reviewer."""
    as_reviewer = Q(pk__in=reviews_for(reader).values("pk"))
    return Answer.objects.filter(Q(pk__in=visible_answers(reader).values("pk")) | as_reviewer)


def counted_answers(reader: Reader) -> QuerySet[Answer]:
    """What the charts add up: people's finished questions, whoever asked. For counts, never for what they say."""
    if not (manages_documents(reader) or _reviewers_among(reader).exists()):
        raise Forbidden(gettext("Only reviewers and admins may open the charts."))
    asked = Answer.objects.filter(status=Answer.Status.DONE, turn__conversation__channel__in=PEOPLE)
    return asked.exclude(writer=COURTESY).exclude(outcome="")


def unanswered_for(reader: Reader) -> QuerySet[Answer]:
    return counted_answers(reader).filter(outcome=Answer.Outcome.NOT_FOUND, pk__in=_answers_within_reach(reader))


def reads_unanswered_questions(reader: Reader) -> bool:
    """Admins read no one's conversations, so they get the topics alone."""
    return _reviewers_among(reader).exists()


def readable_verdicts(reader: Reader) -> QuerySet[Verdict]:
    """A correction may repeat what its evidence says, and the reviewer may read more than the asker."""
    return verdicts_on(reader, inspectable_answers(reader))


def verdicts_on(reader: Reader, permitted: QuerySet[Answer]) -> QuerySet[Verdict]:
    verdicts = Verdict.objects.filter(review__answer__in=permitted)
    return verdicts.filter(~Exists(_closed_evidence(reader).filter(verdicts=OuterRef("pk"))))


def readable_verified_answers(reader: Reader) -> QuerySet[VerifiedAnswer]:
    """Expired and retired ones included."""
    return VerifiedAnswer.objects.filter(~Exists(_closed_evidence(reader).filter(verified_answers=OuterRef("pk"))))


def notices_for(reader: Reader) -> QuerySet[Notice]:
    corrected = readable_verdicts(reader).filter(review=OuterRef("answer")).exclude(correction="")
    return Notice.objects.filter(~Q(kind=Notice.Kind.CORRECTED) | Exists(corrected), answer__in=visible_answers(reader))


def unseen_notices(reader: Reader) -> QuerySet[Notice]:
    """Every page asks, and most people have none, which is far quicker to learn than which they may see."""
    if not Notice.objects.filter(answer__in=own_answers(reader), is_seen=False).exists():
        return Notice.objects.none()
    return notices_for(reader).filter(is_seen=False)


def openable_citations(reader: Reader) -> QuerySet[Citation]:
    """A citation's link shows the document and nothing of the conversation, so it can be passed on.

    A version that no longer serves opens only for the asker, the answer's reviewers and admins.
    """
    citations = Citation.objects.filter(source__chunk__extraction__version__document__in=citable_documents(reader))
    if manages_documents(reader):
        return citations
    serving = searchable_documents(reader).values("live_extraction")
    is_concerned = Q(answer__in=own_answers(reader)) | Q(answer__in=reviews_for(reader).values("pk"))
    return citations.filter(is_concerned | Q(source__chunk__extraction__in=serving))


def get_conversation(reader: Reader, conversation_id: UUID | str) -> Conversation:
    try:
        return own_conversations(reader).get(pk=UUID(str(conversation_id)))
    except (ValueError, Conversation.DoesNotExist):
        raise NotFound(gettext("There is no such conversation.")) from None


def get_shared_conversation(key: UUID) -> Conversation:
    if (conversation := Conversation.objects.filter(share_key=key, owner__is_active=True).first()) is None:
        raise NotFound(gettext("This conversation is not shared, or no longer."))
    return conversation


def get_own_answer(reader: Reader, answer_id: UUID | str) -> Answer:
    try:
        return own_answers(reader).get(pk=UUID(str(answer_id)))
    except (ValueError, Answer.DoesNotExist):
        raise NotFound(gettext("There is no such answer.")) from None


def get_citation(reader: Reader, answer_id: UUID, number: int) -> Citation:
    citation = openable_citations(reader).filter(answer=answer_id, number=number).first()
    if citation is None:
        raise NotFound(gettext("This source does not exist, or you may not read it."))
    return citation


def get_inspectable_answer(reader: Reader, answer_id: UUID) -> Answer:
    if (answer := inspectable_answers(reader).filter(pk=answer_id).first()) is None:
        raise NotFound(gettext("There is no such answer."))
    return answer


def get_review(reader: Reader, answer_id: UUID) -> Review:
    if (review := reviews_for(reader).filter(pk=answer_id).first()) is None:
        raise NotFound(gettext("There is no such answer in your queue."))
    return review


def get_verdict(reader: Reader, verdict_id: int) -> Verdict:
    """For a reviewer to build on."""
    if (verdict := readable_verdicts(reader).filter(review__in=reviews_for(reader), pk=verdict_id).first()) is None:
        raise NotFound(gettext("There is no such verdict."))
    return verdict


@lru_cache(maxsize=256)
def _visible_answers(reader: Reader) -> QuerySet[Answer]:
    """Each frame of a stream needs this, and it takes longer to build than to run. Only copies of it are ever run."""
    return own_answers(reader).filter(~Exists(_closed_sources(reader).filter(answer=OuterRef("pk"))))


def _reviewers_among(reader: Reader) -> QuerySet[User]:
    return User.objects.filter(pk=0 if reader is OPERATOR else reader.pk, role=Role.REVIEWER, is_active=True)


def _answers_within_reach(reader: Reader) -> QuerySet[Answer]:
    return Answer.objects.filter(~Exists(_so_far(_closed_sources(reader))))


def _so_far(sources: QuerySet[AnswerSource]) -> QuerySet[AnswerSource]:
    """A follow-up's question and answer may repeat the answers before it, so their sources count too."""
    return sources.filter(answer__turn__conversation=OuterRef("turn__conversation"), answer__turn__lte=OuterRef("turn"))


def _closed_sources(reader: Reader) -> QuerySet[AnswerSource]:
    return AnswerSource.objects.filter(_is_from_closed_document(reader))


def _closed_evidence(reader: Reader) -> QuerySet[Evidence]:
    return Evidence.objects.filter(_is_from_closed_document(reader))


def _is_from_closed_document(reader: Reader) -> Q:
    """NOT IN would list every document that the reader may read."""
    return Q(~Exists(citable_documents(reader).filter(pk=OuterRef("chunk__extraction__version__document"))))
