"""A reviewer's verdict, and what can be made of it: an evaluation case, or a verified answer."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from chat import access
from chat.markdown import as_plain_text
from chat.models import Answer, EvalCase, EvalSet, Evidence, Notice, Review, Verdict, VerifiedAnswer
from knowledge.access import searchable_documents
from knowledge.models import Chunk
from ragsite.accounts.identity import OPERATOR, Reader, user_of
from ragsite.errors import NotFound, Refusal
from ragsite.text import clean_line
from ragsite.translation import gettext

REVIEWED_SET = "From reviews"
_FILLERS = {"a", "an", "the", "please"}


@dataclass(frozen=True)
class Judgement:
    result: str
    citations: Mapping[int, str] = field(default_factory=dict)
    cause: str = ""
    correction: str = ""
    evidence: Sequence[Evidence] = ()  # Not yet saved.


@transaction.atomic
def give_verdict(reader: Reader, answer_id: UUID, judgement: Judgement) -> Verdict:
    review = access.get_review(reader, answer_id)
    verdict = review.verdicts.create(
        reviewer=user_of(reader),
        result=judgement.result,
        citations=dict(judgement.citations),
        cause=judgement.cause,
        correction=judgement.correction,
    )
    verdict.evidence.set(Evidence.objects.bulk_create(judgement.evidence))
    Review.objects.filter(pk=review.pk).update(is_open=False)
    if verdict.correction:
        fresh = {"is_seen": False, "created_at": Now()}
        Notice.objects.update_or_create(answer=review.answer, kind=Notice.Kind.CORRECTED, defaults=fresh)
    return verdict


@transaction.atomic
def add_case_from_verdict(reader: Reader, verdict_id: int) -> EvalCase:
    """The same question again takes the place of the earlier case."""
    verdict = access.get_verdict(reader, verdict_id)
    answer, evidence = verdict.review.answer, list(verdict.evidence.select_related("chunk__extraction__version"))
    was_rightly_refused = verdict.result == Verdict.Result.RIGHT and answer.outcome == Answer.Outcome.NOT_FOUND
    is_answerable = not (verdict.result == Verdict.Result.UNANSWERABLE or was_rightly_refused)
    if is_answerable and not (right_answer(verdict) or evidence):
        raise Refusal(
            gettext("A case needs to know what is right: give a correction, or tick the passage that answers.")
        )
    values = {
        "is_answerable": is_answerable,
        "answers": list(filter(None, [right_answer(verdict)])) if is_answerable else [],
        "evidence": [each.quote for each in evidence] if is_answerable else [],
    }
    eval_set, _ = EvalSet.objects.select_for_update().get_or_create(name=REVIEWED_SET)
    case = eval_set.cases.filter(question=answer.turn.query).first() or EvalCase(eval_set=eval_set)
    for name, value in {**values, "question": answer.turn.query, "is_model_labelled": False}.items():
        setattr(case, name, value)
    case.save()
    case.reviewed_evidence.set(evidence)
    return case


@transaction.atomic
def publish_verified_answer(reader: Reader, verdict_id: int, question: str) -> VerifiedAnswer:
    verdict, question = access.get_verdict(reader, verdict_id), clean_line(question)
    if not re.search(r"\w", question):
        raise Refusal(gettext("The question is empty."))
    if not (right_answer(verdict) and verdict.evidence.exists()):
        raise Refusal(
            gettext("A verified answer needs its text and its sources: give a correction, and tick a passage.")
        )
    verified = VerifiedAnswer.objects.create(
        question=question,
        key=question_key(question),
        text=right_answer(verdict),
        verdict=verdict,
        published_by=user_of(reader),
    )
    verified.evidence.set(verdict.evidence.all())
    everything = Chunk.objects.filter(extraction__live_for__in=searchable_documents(OPERATOR))
    if not resting_on(everything).filter(pk=verified.pk).exists():
        raise Refusal(
            gettext("A passage that you ticked has changed or been withdrawn; tick one from the current version.")
        )
    earlier = access.readable_verified_answers(reader).filter(key=verified.key).exclude(pk=verified.pk)
    earlier.update(is_retired=True)
    return verified


def retire_verified_answer(reader: Reader, verified_id: int) -> None:
    access.require_reviewer(reader)
    if not access.readable_verified_answers(reader).filter(pk=verified_id).update(is_retired=True):
        raise NotFound(gettext("There is no such verified answer."))


def resting_on(chunks: QuerySet[Chunk]) -> QuerySet[VerifiedAnswer]:
    """Those whose every source is among these: one test for the asker's rights, their filters and expiry."""
    same_version = chunks.filter(extraction__version=OuterRef("chunk__extraction__version"))
    outside = Evidence.objects.filter(~Exists(same_version), verified_answers=OuterRef("pk"))
    return VerifiedAnswer.objects.filter(~Exists(outside), is_retired=False)


def right_answer(verdict: Verdict) -> str:
    answer = verdict.review.answer
    is_right = verdict.result == Verdict.Result.RIGHT and answer.outcome == Answer.Outcome.ANSWERED
    return verdict.correction or (as_plain_text(answer.text) if is_right else "")


def question_key(question: str) -> str:
    """Not by likeness of meaning: "before" and "after" are alike, and the answer would carry a reviewer's word."""
    words = re.findall(r"\d+(?:[.,]\d+)*|\w+[+#]*|[<>$€£%]", re.sub("['’]", "", question.casefold()))
    # Only a lower-case "a" is an article: plan A is not plan B.
    kept = [word for word in words if word not in _FILLERS or (word == "a" and re.search(r"\w A\b", question))]
    return hashlib.sha256(" ".join(kept).encode()).hexdigest()
