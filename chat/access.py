"""Who may see which conversations, answers and citations. `knowledge.access` decides the same for documents."""

import datetime
from functools import lru_cache
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext

from chat.models import (
    Answer,
    AnswerDependency,
    Citation,
    Conversation,
    DocumentPair,
    GapQuestion,
    Grid,
    GridCell,
    GridRow,
    GridTemplate,
    Notice,
    Referral,
    Review,
    Suggestion,
    SuggestionDependency,
    Turn,
    Verdict,
    VerdictDependency,
    VerifiedAnswer,
    VerifiedDependency,
)
from chat.models.answers import ABOUT_THE_PAST, SMALL_TALK
from chat.models.conversations import PEOPLE
from chat.models.dependencies import ON_ATTACHMENT
from knowledge.access import (
    current_documents,
    extractions_of_readable_versions,
    is_admin_or_operator,
    managed_collections,
    owned_collections,
    quotable_extractions,
    readable_collections,
    readable_documents,
    readable_extractions,
    searchable_documents,
)
from knowledge.models import Extraction, Status
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import Role, User
from ragsite.errors import Forbidden, NotFound

# The dependencies that decide who sees a turn through a link.
_BEARS_ON_SHARING = Q(is_only_retrieved=False) | Q(is_hidden_content=True) | ON_ATTACHMENT


def own_conversations(reader: Reader) -> QuerySet[Conversation]:
    """Return the reader's conversations. Nobody reads another's, not even an admin."""
    if reader is OPERATOR:
        return Conversation.objects.filter(owner=None)
    return Conversation.objects.filter(owner=reader.pk, owner__is_active=True)


def own_answers(reader: Reader) -> QuerySet[Answer]:
    """Return the reader's answers, hidden ones included. Use it to know that one exists, never to show its text."""
    return Answer.objects.filter(turn__conversation__in=own_conversations(reader))


def visible_answers(reader: Reader) -> QuerySet[Answer]:
    """Return the reader's answers whose dependencies are all open to them, since a model may repeat one uncited."""
    return _visible_answers(reader).all()


def answers_for_history(reader: Reader) -> QuerySet[Answer]:
    """Return the reader's answers that depend only on live documents, so that no old text answers through history."""
    stale = AnswerDependency.objects.filter(_is_stale(reader), answer=OuterRef("pk"))
    return own_answers(reader).filter(~Exists(stale), outcome=Answer.Outcome.ANSWERED)


def conversations_mentioning(reader: Reader, words: str) -> QuerySet[Conversation]:
    """Search the reader's conversations. Hidden answers are skipped, since a match would reveal what they say."""
    found = own_conversations(reader)
    for word in words.split():
        asked = Turn.objects.filter(conversation=OuterRef("pk"), question__icontains=word)
        answered = visible_answers(reader).filter(turn__conversation=OuterRef("pk"), text__icontains=word)
        found = found.filter(Q(title__icontains=word) | Exists(asked) | Exists(answered))
    return found


def shared_answers(conversation: Conversation, at: datetime.datetime | None = None) -> QuerySet[Answer]:
    """Return every answer under the share link, or under one made `at` that time. Never use it to show them."""
    at = at or conversation.shared_at
    finished = Answer.objects.filter(turn__conversation=conversation, finished_at__lte=at)
    return finished.filter(Q(turn__is_replaced=False) | Q(turn__replaced_at__gt=at))


def shared_answers_for(reader: Reader, conversation: Conversation) -> QuerySet[Answer]:
    """Return the shared answers before the first that may repeat a version which is closed to the reader."""
    is_closed = _is_outside(_unwithdrawn(extractions_of_readable_versions(reader))) | Q(is_hidden_content=True)
    return _before_first_closed(shared_answers(conversation), _BEARS_ON_SHARING & (is_closed | ON_ATTACHMENT))


def sharing_dependencies(conversation: Conversation) -> QuerySet[AnswerDependency]:
    """Return the dependencies that can keep a turn from a colleague. Use it to explain that to the owner."""
    return AnswerDependency.objects.filter(_BEARS_ON_SHARING, answer__turn__conversation=conversation)


def suggestions_within(reader: Reader) -> QuerySet[Suggestion]:
    """Return the recent suggestions, failed ones included, whose documents the reader may all search as they were."""
    live = Extraction.objects.filter(live_for__in=searchable_documents(reader))
    earlier = _unwithdrawn(readable_extractions(reader)).filter(shows_hidden=False)
    is_closed = _is_outside(live) & (Q(is_earlier_version=False) | _is_outside(earlier))
    closed = SuggestionDependency.objects.filter(is_closed, suggestion=OuterRef("pk"))
    is_kept = Q(is_answered=True) | Q(checked_at__gt=Now() - Suggestion.LIFETIME_IF_FAILED)
    return Suggestion.objects.filter(~Exists(closed), is_kept, checked_at__gt=Now() - Suggestion.LIFETIME)


def shareable_verdicts(reader: Reader) -> QuerySet[Verdict]:
    """Return the verdicts that depend only on live documents open to the reader. The caller checks their answers."""
    return _verdicts_within(_live_extractions(reader).filter(shows_hidden=False))


def require_reviewer(reader: Reader) -> None:
    if not _as_active_reviewer(reader).exists():
        raise Forbidden(gettext("Only reviewers may open the review queue."))


def reviews_for(reader: Reader) -> QuerySet[Review]:
    """Return the reviews whose sources this reviewer may all read, and none for anyone who is not a reviewer."""
    return Review.objects.filter(Exists(_as_active_reviewer(reader)), answer__in=_reviewable_answers(reader))


def inspectable_answers(reader: Reader) -> QuerySet[Answer]:
    """Return the answers whose text the reader may see, as their asker or as a reviewer."""
    as_reviewer = Q(pk__in=reviews_for(reader).values("pk"))
    return Answer.objects.filter(Q(pk__in=visible_answers(reader).values("pk")) | as_reviewer)


def counted_answers(reader: Reader) -> QuerySet[Answer]:
    """Return everyone's finished answers, for the charts. Use it to count them, never to show them."""
    if not (is_admin_or_operator(reader) or _as_active_reviewer(reader).exists()):
        raise Forbidden(gettext("Only reviewers and admins may open the charts."))
    asked = Answer.objects.filter(status=Answer.Status.DONE, turn__conversation__channel__in=PEOPLE)
    private = AnswerDependency.objects.filter(ON_ATTACHMENT).values("answer")
    return asked.exclude(writer=SMALL_TALK).exclude(outcome="").exclude(pk__in=private)


def unanswered_questions(reader: Reader) -> QuerySet[Answer]:
    return counted_answers(reader).filter(outcome=Answer.Outcome.NOT_FOUND, pk__in=_reviewable_answers(reader))


def reads_unanswered_questions(reader: Reader) -> bool:
    """Return whether the reader sees the questions behind a knowledge gap. Admins get only the topics."""
    return _as_active_reviewer(reader).exists()


def readable_verdicts(reader: Reader) -> QuerySet[Verdict]:
    """Return the verdicts whose answer and dependencies are open to the reader, who may read less than the reviewer."""
    return quotable_verdicts(reader).filter(review__answer__in=inspectable_answers(reader))


def quotable_verdicts(reader: Reader) -> QuerySet[Verdict]:
    """Return the verdicts whose dependencies are open to the reader. The caller checks their answers."""
    return _verdicts_within(quotable_extractions(reader))


def readable_corrections(reader: Reader) -> QuerySet[Verdict]:
    """Return the readable verdicts that have an unretracted correction. The last on an answer is the one shown."""
    return readable_verdicts(reader).filter(is_retracted=False).exclude(correction="")


def readable_verified_answers(reader: Reader) -> QuerySet[VerifiedAnswer]:
    """Return the verified answers whose dependencies are open to the reader, expired and retired ones included."""
    return _verified_answers_within(quotable_extractions(reader))


def servable_verified_answers(reader: Reader) -> QuerySet[VerifiedAnswer]:
    """Return the unretired verified answers with no closed or withdrawn dependency. Their evidence may be stale."""
    unwithdrawn = quotable_extractions(reader).filter(
        version__document__in=readable_documents(reader), version__withdrawn_at=None
    )
    return _verified_answers_within(unwithdrawn).filter(is_retired=False)


def notices_for(reader: Reader) -> QuerySet[Notice]:
    corrected = readable_corrections(reader).filter(review=OuterRef("answer"))
    referred = own_referrals(reader).filter(answer=OuterRef("answer"))
    return Notice.objects.filter(
        ~Q(kind=Notice.Kind.CORRECTED) | Exists(corrected),
        ~Q(kind__in=[Notice.Kind.REPLIED, Notice.Kind.DECLINED]) | Exists(referred),
        answer__in=visible_answers(reader),
    )


def unseen_notices(reader: Reader) -> QuerySet[Notice]:
    # Every page calls this and most people have none, so try a cheap query before the permission check.
    if not Notice.objects.filter(answer__in=own_answers(reader), is_seen=False).exists():
        return Notice.objects.none()
    return notices_for(reader).filter(is_seen=False)


def openable_citations(reader: Reader) -> QuerySet[Citation]:
    """Return the citations that the reader may open. A link shows none of the conversation, so it can be passed on.

    Of a version that the reader may not open, only the asker and the answer's reviewers get the quoted passage.
    """
    extraction = "source__chunk__extraction"
    is_concerned = Q(answer__in=own_answers(reader)) | Q(answer__in=reviews_for(reader).values("pk"))
    citations = Citation.objects.filter(~_is_outside(quotable_extractions(reader), extraction))
    repeats_hidden = AnswerDependency.objects.filter(
        answer=OuterRef("answer"), extraction=OuterRef(extraction), is_hidden_content=True
    )
    is_open = ~_is_outside(extractions_of_readable_versions(reader), extraction) & ~Q(Exists(repeats_hidden))
    return citations.filter(is_concerned | is_open)


def whole_source_of(reader: Reader, citation: Citation) -> Extraction | None:
    """Return the cited extraction or, if that is closed, its version's latest. With None, the reader gets the quote."""
    cited = citation.source.chunk.extraction
    readings = readable_extractions(reader).filter(version=cited.version_id, status=Status.READY)
    return cited if readings.filter(pk=cited.pk).exists() else readings.order_by("pk").last()


def own_referrals(reader: Reader) -> QuerySet[Referral]:
    """Return the questions that the reader sent to owners, while they may read the collection that a reply is from."""
    return Referral.objects.filter(answer__in=own_answers(reader), collection__in=readable_collections(reader))


def referrals_to(reader: Reader) -> QuerySet[Referral]:
    """Return the questions that were sent to the reader. An admin gets only those that have no manager to go to."""
    return Referral.objects.filter(collection__in=owned_collections(reader))


def gap_questions(reader: Reader) -> QuerySet[GapQuestion]:
    """Return the questions in the managed collections' open gaps. See `reads_unanswered_questions` to show them."""
    return GapQuestion.objects.filter(
        Exists(_reviewable_answers(reader).filter(pk=OuterRef("answer"))),
        document__collection__in=managed_collections(reader),
        gap__isnull=False,
        is_dismissed=False,
    )


def document_pairs(reader: Reader) -> QuerySet[DocumentPair]:
    """Return the pairs of which the reader manages one document, and finds both in search as they were compared."""
    managed = managed_collections(reader)
    live = searchable_documents(reader).filter(Q(live_extraction__shows_hidden=False) | Q(collection__in=managed))
    return DocumentPair.objects.filter(
        Q(first__version__document__collection__in=managed) | Q(second__version__document__collection__in=managed),
        Exists(live.filter(live_extraction=OuterRef("first"))),
        Exists(live.filter(live_extraction=OuterRef("second"))),
    )


def get_visible_answer(reader: Reader, answer_id: UUID) -> Answer:
    if (answer := visible_answers(reader).filter(pk=answer_id).first()) is None:
        raise NotFound(gettext("There is no such answer."))
    return answer


def get_referral(reader: Reader, referral_id: int) -> Referral:
    if (referral := referrals_to(reader).filter(pk=referral_id).first()) is None:
        raise NotFound(gettext("There is no such question; its asker may have taken it back."))
    return referral


def get_document_pair(reader: Reader, pair_id: int) -> DocumentPair:
    if (pair := document_pairs(reader).filter(pk=pair_id).first()) is None:
        raise NotFound(gettext("There is no such pair of documents; one of them may have changed."))
    return pair


def own_grids(reader: Reader) -> QuerySet[Grid]:
    """Return the reader's grids. Nobody reads another's, not even an admin."""
    if reader is OPERATOR:
        return Grid.objects.filter(owner=None)
    return Grid.objects.filter(owner=reader.pk, owner__is_active=True)


def own_grid_templates(user: User) -> QuerySet[GridTemplate]:
    return GridTemplate.objects.filter(owner=user.pk, owner__is_active=True)


def visible_rows(reader: Reader) -> QuerySet[GridRow]:
    return GridRow.objects.filter(grid__in=own_grids(reader), document__in=readable_documents(reader))


def visible_cells(reader: Reader) -> QuerySet[GridCell]:
    """Return the cells of the visible rows, but for those read from a version that may no longer be quoted."""
    is_open = Q(extraction=None) | ~_is_outside(quotable_extractions(reader).filter(shows_hidden=False))
    return GridCell.objects.filter(is_open, row__in=visible_rows(reader))


def get_grid(reader: Reader, grid_id: UUID) -> Grid:
    if (grid := own_grids(reader).filter(pk=grid_id).first()) is None:
        raise NotFound(gettext("There is no such grid."))
    return grid


def get_cell(reader: Reader, grid_id: UUID, cell_id: int) -> GridCell:
    if (cell := visible_cells(reader).filter(row__grid=grid_id, pk=cell_id).first()) is None:
        raise NotFound(gettext("There is no such cell."))
    return cell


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


def get_review(reader: Reader, answer_id: UUID) -> Review:
    if (review := reviews_for(reader).filter(pk=answer_id).first()) is None:
        raise NotFound(gettext("There is no such answer in your queue."))
    return review


def get_verdict(reader: Reader, verdict_id: int) -> Verdict:
    """Return a readable verdict from this reviewer's queue, or raise NotFound."""
    if (verdict := readable_verdicts(reader).filter(review__in=reviews_for(reader), pk=verdict_id).first()) is None:
        raise NotFound(gettext("There is no such verdict."))
    return verdict


@lru_cache(maxsize=256)
def _visible_answers(reader: Reader) -> QuerySet[Answer]:
    # Cached: each frame of a stream needs it, and it takes longer to build than to run. Only run copies of it.
    closed = AnswerDependency.objects.filter(_is_outside(quotable_extractions(reader)), answer=OuterRef("pk"))
    return own_answers(reader).filter(~Exists(closed))


def _as_active_reviewer(reader: Reader) -> QuerySet[User]:
    return User.objects.filter(pk=0 if reader is OPERATOR else reader.pk, role=Role.REVIEWER, is_active=True)


def _reviewable_answers(reader: Reader) -> QuerySet[Answer]:
    """Return the answers whose sources are open to the reader: readable if asked as of a past day, else quotable."""
    is_closed_history = ABOUT_THE_PAST & _is_outside(extractions_of_readable_versions(reader))
    repeats_hidden = Q(is_hidden_content=True) & _is_outside(readable_extractions(reader))
    is_closed = _is_outside(quotable_extractions(reader)) | is_closed_history | repeats_hidden | ON_ATTACHMENT
    return _before_first_closed(Answer.objects.all(), is_closed)


def _before_first_closed(answers: QuerySet[Answer], is_closed: Q) -> QuerySet[Answer]:
    """Drop each conversation's answers from its first erased or closed one on: a later question may repeat it."""
    conversation, turn = OuterRef("turn__conversation"), OuterRef("turn")
    closed = AnswerDependency.objects.filter(is_closed, answer__turn__conversation=conversation, answer__turn__lte=turn)
    erased = Answer.objects.filter(is_erased=True, turn__conversation=conversation, turn__lte=turn)
    return answers.filter(~Exists(closed), ~Exists(erased))


def _verdicts_within(extractions: QuerySet[Extraction]) -> QuerySet[Verdict]:
    closed = VerdictDependency.objects.filter(_is_outside(extractions), verdict=OuterRef("pk"))
    return Verdict.objects.filter(~Exists(closed))


def _verified_answers_within(extractions: QuerySet[Extraction]) -> QuerySet[VerifiedAnswer]:
    closed = VerifiedDependency.objects.filter(_is_outside(extractions), verified=OuterRef("pk"))
    return VerifiedAnswer.objects.filter(~Exists(closed))


def _live_extractions(reader: Reader) -> QuerySet[Extraction]:
    """Return every reading of the live versions, so that reading a file again outdates nothing that rests on it."""
    return extractions_of_readable_versions(reader).filter(
        version__document__in=current_documents(reader), version__document__live_extraction__version=F("version")
    )


def _unwithdrawn(extractions: QuerySet[Extraction]) -> QuerySet[Extraction]:
    return extractions.filter(version__withdrawn_at=None, version__document__withdrawn_at=None)


def _is_stale(reader: Reader) -> Q:
    return _is_outside(_live_extractions(reader)) | Q(is_hidden_content=True)


def _is_outside(extractions: QuerySet[Extraction], field: str = "extraction") -> Q:
    """Match rows whose extraction is not among these. NOT EXISTS, since NOT IN would list them all."""
    return Q(~Exists(extractions.filter(pk=OuterRef(field))))
