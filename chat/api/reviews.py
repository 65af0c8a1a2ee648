"""The review queue, verdicts and verified answers."""

import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import HttpRequest
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext
from ninja import Query, Router
from pydantic import BaseModel, Field, StringConstraints

from chat import access
from chat.actions import evaluations, queue, verdicts, verified
from chat.api.question_sets import QuestionOut
from chat.models import Evidence, Review, Verdict, VerifiedAnswer
from chat.presentation.answers import show_inspected
from chat.presentation.schemas import AnswerOut
from chat.queries.staleness import with_outdated
from chat.reviewing.workbench import Offer, VerdictForm, offers, unused_passages
from knowledge.access import quotable_extractions, readable_extractions
from knowledge.models import Extraction
from knowledge.retrieval.scope import Scope, chunks_in
from knowledge.retrieval.search import checked_question, search
from ragsite.accounts.actions import find_user
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User
from ragsite.errors import NotFound
from ragsite.inference.scheduler import admitted
from ragsite.paging import Page, Paging
from ragsite.request_context import site_url_of
from ragsite.schemas import Text
from ragsite.validation import invalid_fields, require_valid

router = Router(tags=["Reviews"])

MAX_PASSAGES, MAX_EVIDENCE = 5, 100


class ReviewQuery(Paging):
    state: Literal["open", "done", "all"] = "all"


class ReviewOut(BaseModel):
    answer_id: UUID
    question: str
    is_open: bool
    is_flagged: bool
    is_unconfirmed: bool
    is_sampled: bool
    flag_reason: str
    flag_comment: str
    assignee: str | None
    created_at: datetime.datetime

    @classmethod
    def of(cls, review: Review) -> "ReviewOut":
        feedback = getattr(review.answer, "feedback", None)
        return cls(
            answer_id=review.pk,
            question=review.answer.turn.question,
            is_open=review.is_open,
            is_flagged=review.is_flagged,
            is_unconfirmed=review.is_unconfirmed,
            is_sampled=review.is_sampled,
            flag_reason=feedback.reason if feedback else "",
            flag_comment=feedback.comment if feedback else "",
            assignee=review.assignee.username if review.assignee else None,
            created_at=review.created_at,
        )


class EvidenceOut(BaseModel):
    document_id: UUID
    title: str
    quote: str

    @classmethod
    def of(cls, extraction: Extraction, quote: str) -> "EvidenceOut":
        return cls(document_id=extraction.version.document_id, title=extraction.title, quote=quote)


class OfferOut(EvidenceOut):
    token: str = Field(description="Put it in a verdict's `evidence`.")

    @classmethod
    def of_each(cls, offered: list[Offer]) -> list["OfferOut"]:
        return [cls(**dict(EvidenceOut.of(each.chunk.extraction, each.text)), token=each.token) for each in offered]


class WorkbenchOut(ReviewOut):
    answer: AnswerOut
    cited: list[OfferOut]
    unused: list[OfferOut] = Field(description="Passages that were found, and are not cited.")
    correction: str = Field(description="The one that stands.")
    evidence: list[OfferOut] = Field(description="The passages that the standing correction rests on.")


class AssignmentIn(BaseModel):
    assignee: str | None = Field(description="A reviewer's username, or null for nobody.")


class PassageSearchIn(BaseModel):
    query: str


class CitationSupport(BaseModel):
    n: int
    support: Verdict.Support


class VerdictIn(BaseModel):
    result: Verdict.Result
    cause: Verdict.Cause | None = Field(None, description="Required if the result is `partly` or `wrong`.")
    correction: Text = Field("", description="Empty leaves an earlier correction in place.")
    evidence: list[Annotated[str, StringConstraints(max_length=200)]] = Field(
        [], max_length=MAX_EVIDENCE, description="The tokens of the passages that hold the right answer."
    )
    citations: list[CitationSupport] = []
    uses_only_evidence: bool = Field(
        False, description="The correction repeats nothing but the answer's sources and the evidence."
    )
    retracts: bool = Field(False, description="Takes the earlier corrections back.")


class GivenVerdictOut(BaseModel):
    id: int
    reviewer: str | None
    result: str
    cause: str
    correction: str
    evidence: list[EvidenceOut]
    citations: list[CitationSupport]
    is_retracted: bool
    is_outdated: bool = Field(description="A document behind the verdict has changed, or left search, since.")
    created_at: datetime.datetime

    @classmethod
    def of(cls, verdict: Verdict) -> "GivenVerdictOut":
        return cls(
            id=verdict.pk,
            reviewer=verdict.reviewer.username if verdict.reviewer else None,
            result=verdict.result,
            cause=verdict.cause,
            correction=verdict.correction,
            evidence=[EvidenceOut.of(each.chunk.extraction, each.quote) for each in verdict.evidence.all()],
            citations=[
                CitationSupport(n=each.number, support=support)
                for each in verdict.review.answer.citations.all()
                if (support := verdict.citations.get(str(each.pk)))
            ],
            is_retracted=verdict.is_retracted,
            is_outdated=vars(verdict)["is_outdated"],
            created_at=verdict.created_at,
        )


class VerifiedAnswerIn(BaseModel):
    verdict_id: int
    question: str = Field(max_length=4000, description="As people are likely to ask it.")


class VerifiedAnswerOut(BaseModel):
    id: int
    question: str
    text: str
    evidence: list[EvidenceOut]
    published_by: str | None
    is_serving: bool = Field(description="It is not retired, and the versions that it quotes are current.")
    is_retired: bool
    created_at: datetime.datetime

    @classmethod
    def of(cls, answer: VerifiedAnswer) -> "VerifiedAnswerOut":
        return cls(
            id=answer.pk,
            question=answer.question,
            text=answer.text,
            evidence=[EvidenceOut.of(each.chunk.extraction, each.quote) for each in answer.evidence.all()],
            published_by=answer.published_by.username if answer.published_by else None,
            is_serving=vars(answer)["is_serving"],
            is_retired=answer.is_retired,
            created_at=answer.created_at,
        )


@router.get("/reviews", response=Page[ReviewOut])
def list_reviews(request: HttpRequest, query: Query[ReviewQuery]) -> Page[ReviewOut]:
    """List a reviewer's queue, oldest first."""
    listed = access.reviews_for(_reviewer(request)).select_related("answer__turn", "answer__feedback", "assignee")
    if query.state != "all":
        listed = listed.filter(is_open=query.state == "open")
    return query.page_of(listed.order_by("created_at", "pk"), ReviewOut.of)


@router.get("/reviews/{answer_id}", response=WorkbenchOut)
def get_review(request: HttpRequest, answer_id: UUID) -> WorkbenchOut:
    """Return the answer to judge, and the passages that a verdict can name as evidence."""
    user = _reviewer(request)
    review, shown = access.get_review(user, answer_id), show_inspected(user, answer_id)
    quotable, standing = quotable_extractions(user), shown.correction
    cited = shown.answer.citations.filter(is_closest=False).values_list("source__chunk", "start", "end")
    evidence = standing.evidence.values_list("chunk", "start", "end") if standing else ()
    return WorkbenchOut(
        **dict(ReviewOut.of(review)),
        answer=AnswerOut.of(shown, site_url_of(request)),
        cited=OfferOut.of_each(offers(quotable, cited)),
        unused=OfferOut.of_each(unused_passages(user, shown.answer)),
        correction=standing.correction if standing else "",
        evidence=OfferOut.of_each(offers(quotable, evidence)),
    )


@router.patch("/reviews/{answer_id}", response=ReviewOut)
def assign_review(request: HttpRequest, answer_id: UUID, body: AssignmentIn) -> ReviewOut:
    user = _reviewer(request)
    queue.assign_review(user, answer_id, None if body.assignee is None else find_user(body.assignee))
    return ReviewOut.of(access.get_review(user, answer_id))


@router.post("/reviews/{answer_id}/passages", response=list[OfferOut])
def find_evidence(request: HttpRequest, answer_id: UUID, body: PassageSearchIn) -> list[OfferOut]:
    """Search for evidence. A correction that names none is shown only to those who may read all that was found."""
    user = _reviewer(request)
    review = access.get_review(user, answer_id)
    with admitted(user):
        found = search(user, checked_question(body.query), MAX_PASSAGES)
    verdicts.record_search_hits(user, review, (passage.extraction_id for passage in found))
    places = [(passage.chunk_id, passage.start, passage.end) for passage in found]
    return OfferOut.of_each(offers(readable_extractions(user), places))


@router.get("/reviews/{answer_id}/verdicts", response=Page[GivenVerdictOut])
def list_verdicts(request: HttpRequest, answer_id: UUID, paging: Query[Paging]) -> Page[GivenVerdictOut]:
    """List the answer's verdicts, newest first. The newest counts."""
    user = _reviewer(request)
    given = _verdicts(user).filter(review=access.get_review(user, answer_id))
    return paging.page_of(given.order_by("-pk"), GivenVerdictOut.of)


@router.post("/reviews/{answer_id}/verdicts", response=GivenVerdictOut)
def give_verdict(request: HttpRequest, answer_id: UUID, body: VerdictIn) -> GivenVerdictOut:
    """Judge the answer and close its review. A verified answer that this contradicts is retired."""
    user = _reviewer(request)
    review, shown = access.get_review(user, answer_id), show_inspected(user, answer_id)
    citations = dict(shown.answer.citations.filter(is_closest=False).values_list("number", "pk"))
    if unknown := {each.n for each in body.citations} - citations.keys():
        raise invalid_fields({"citations": [gettext("The answer has no citation {n}").format(n=min(unknown))]})
    fields = body.model_dump(mode="json", exclude={"evidence", "citations"})
    fields |= {f"citation_{citations[each.n]}": each.support.value for each in body.citations}
    data = MultiValueDict({name: [value] for name, value in fields.items()} | {"evidence": body.evidence})
    form = VerdictForm(user, shown.answer, shown.correction, data)
    require_valid(form)
    verdict = verdicts.give_verdict(user, review.pk, form.verdict_input())
    return GivenVerdictOut.of(_verdicts(user).get(pk=verdict.pk))


@router.post("/verdicts/{verdict_id}/question", response=QuestionOut)
def add_question_from_verdict(request: HttpRequest, verdict_id: int) -> QuestionOut:
    """Add the question, with what the verdict says is right, to the question set “From reviews”."""
    return QuestionOut.model_validate(evaluations.add_case_from_verdict(_reviewer(request), verdict_id))


@router.get("/verified-answers", response=Page[VerifiedAnswerOut])
def list_verified_answers(request: HttpRequest, paging: Query[Paging]) -> Page[VerifiedAnswerOut]:
    """List the verified answers whose sources you may read, newest first."""
    return paging.page_of(_verified_answers(_reviewer(request)), VerifiedAnswerOut.of)


@router.post("/verified-answers", response=VerifiedAnswerOut)
def publish_verified_answer(request: HttpRequest, body: VerifiedAnswerIn) -> VerifiedAnswerOut:
    """Serve a verdict's correction, or the answer that it judged right, to those who may read its sources."""
    published = verified.publish_verified_answer(_reviewer(request), body.verdict_id, body.question)
    return get_verified_answer(request, published.pk)


@router.get("/verified-answers/{verified_id}", response=VerifiedAnswerOut)
def get_verified_answer(request: HttpRequest, verified_id: int) -> VerifiedAnswerOut:
    if (answer := _verified_answers(_reviewer(request)).filter(pk=verified_id).first()) is None:
        raise NotFound(gettext("There is no such verified answer."))
    return VerifiedAnswerOut.of(answer)


@router.delete("/verified-answers/{verified_id}", response={204: None})
def retire_verified_answer(request: HttpRequest, verified_id: int) -> None:
    """Stop serving a verified answer. It stays in the list, as retired."""
    verified.retire_verified_answer(signed_in_user(request), verified_id)


def _reviewer(request: HttpRequest) -> User:
    access.require_reviewer(user := signed_in_user(request))
    return user


def _verdicts(user: User) -> QuerySet[Verdict]:
    given = access.readable_verdicts(user).select_related("reviewer")
    return with_outdated(given.prefetch_related("review__answer__citations", Prefetch("evidence", _evidence())))


def _verified_answers(user: User) -> QuerySet[VerifiedAnswer]:
    serving = verified.verified_answers_within(user, chunks_in(Scope(), user)).filter(pk=OuterRef("pk"))
    listed = access.readable_verified_answers(user).annotate(is_serving=Exists(serving))
    return listed.select_related("published_by").prefetch_related(Prefetch("evidence", _evidence()))


def _evidence() -> QuerySet[Evidence]:
    evidence = Evidence.objects.select_related("chunk__extraction__version")
    return evidence.defer(*Extraction.bulky_fields("chunk__extraction"))
