"""Saving a reviewer's verdict, and deciding which documents its correction depends on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Now

from chat import access
from chat.actions.verified import verified_answers_behind
from chat.models import Evidence, Notice, Review, ReviewSearchHit, Verdict, VerdictDependency
from chat.text.markdown import as_plain_text
from knowledge.access import readable_extractions
from ragsite.accounts.identity import Reader, user_of
from ragsite.accounts.models import User


@dataclass(frozen=True)
class VerdictInput:
    result: str
    citations: Mapping[int, str] = field(default_factory=dict)
    cause: str = ""
    correction: str = ""  # Empty leaves an earlier correction in place.
    evidence: Sequence[Evidence] = ()  # Not yet saved.
    uses_only_evidence: bool = False  # The reviewer declares that the correction repeats no other passage.
    retracts: bool = False  # Takes the earlier corrections back.


def record_search_hits(reviewer: User, review: Review, extraction_ids: Iterable[int]) -> None:
    hits = (ReviewSearchHit(review=review, reviewer=reviewer, extraction_id=pk) for pk in set(extraction_ids))
    ReviewSearchHit.objects.bulk_create(hits, ignore_conflicts=True)


@transaction.atomic
def give_verdict(reader: Reader, answer_id: UUID, submitted: VerdictInput) -> Verdict:
    """Save the verdict and return it. Sending the same one again returns the first."""
    review = Review.objects.select_for_update().get(pk=access.get_review(reader, answer_id).pk)
    Review.objects.filter(pk=review.pk).update(is_open=False)
    corrections = access.readable_corrections(reader).filter(review=review)
    standing = corrections.last()
    dependencies = _dependencies(reader, review, submitted, standing)
    if submitted.retracts:
        Verdict.objects.filter(pk__in=corrections.values("pk")).update(is_retracted=True)
    if (verdict := _identical_verdict(reader, review, submitted, dependencies)) is None:
        verdict = _save(reader, review, submitted, dependencies)
    if submitted.correction and (standing is None or standing.correction != submitted.correction):
        review.search_hits.filter(reviewer=user_of(reader)).delete()
        _announce_correction(review)
    elif submitted.correction and standing and not _dependencies_of([standing]) <= dependencies:
        _announce_correction(review)  # The asker may see it now for the first time.
    _retire_contradicted(reader, review, verdict)
    return verdict


def _dependencies(reader: Reader, review: Review, submitted: VerdictInput, standing: Verdict | None) -> set[int]:
    """Return the extractions that the correction may repeat, which decide who sees it."""
    ticked = {each.chunk.extraction_id for each in submitted.evidence}
    if not submitted.correction or submitted.uses_only_evidence:
        return ticked
    kept = ticked | _dependencies_of([standing] if standing else [])
    if standing and standing.correction == submitted.correction:
        return kept
    # A tick that the form carried over says nothing about what the reviewer has found since.
    carried_over = set(standing.evidence.values_list("chunk", flat=True)) if standing else set()
    if any(each.chunk_id not in carried_over for each in submitted.evidence):
        return kept
    found = set(review.search_hits.filter(reviewer=user_of(reader)).values_list("extraction", flat=True))
    if ticked:
        return kept | found
    runners_up = readable_extractions(reader).filter(chunks__in=[place[0] for place in review.answer.runners_up])
    earlier = _dependencies_of(access.readable_verdicts(reader).filter(review=review))
    return kept | found | earlier | set(runners_up.values_list("pk", flat=True))


def _dependencies_of(verdicts: Iterable[Verdict]) -> set[int]:
    return set(VerdictDependency.objects.filter(verdict__in=list(verdicts)).values_list("extraction", flat=True))


def _identical_verdict(
    reader: Reader, review: Review, submitted: VerdictInput, dependencies: set[int]
) -> Verdict | None:
    def places(evidence: Iterable[Evidence]) -> set[tuple[int, int, int]]:
        return {(each.chunk_id, each.start, each.end) for each in evidence}

    last = review.verdicts.last()
    is_same = (
        last is not None
        and not last.is_retracted
        and last.reviewer == user_of(reader)
        and (last.result, last.cause, last.correction) == (submitted.result, submitted.cause, submitted.correction)
        and last.citations == {str(pk): support for pk, support in submitted.citations.items()}
        and places(last.evidence.all()) == places(submitted.evidence)
        and _dependencies_of([last]) == dependencies
    )
    return last if is_same else None


def _save(reader: Reader, review: Review, submitted: VerdictInput, dependencies: set[int]) -> Verdict:
    verdict = review.verdicts.create(
        reviewer=user_of(reader),
        result=submitted.result,
        citations=dict(submitted.citations),
        cause=submitted.cause,
        correction=submitted.correction,
    )
    verdict.evidence.set(Evidence.objects.bulk_create(submitted.evidence))
    VerdictDependency.objects.bulk_create(VerdictDependency(verdict=verdict, extraction_id=pk) for pk in dependencies)
    return verdict


def _announce_correction(review: Review) -> None:
    fresh = {"is_seen": False, "created_at": Now()}
    Notice.objects.update_or_create(answer=review.answer, kind=Notice.Kind.CORRECTED, defaults=fresh)


def _retire_contradicted(reader: Reader, review: Review, verdict: Verdict) -> None:
    """Retire the review's verified answers that match neither the standing correction nor an answer judged right."""
    correction = access.readable_corrections(reader).filter(review=review).last()
    upheld = [correction.correction] if correction else []
    contradicted = verified_answers_behind(reader, review.answer)
    if verdict.result == Verdict.Result.RIGHT:
        contradicted = contradicted.filter(verdict__review=review).exclude(verdict__correction="")
        upheld.append(as_plain_text(review.answer.text))
    contradicted.exclude(text__in=upheld).update(is_retired=True)
