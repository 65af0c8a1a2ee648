"""Publishing and retiring verified answers."""

import re

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext

from chat import access
from chat.models import Answer, Evidence, VerifiedAnswer, VerifiedDependency
from chat.models.answers import VERIFIED
from chat.queries.reference_answers import reference_answer_for
from chat.text.questions import question_key, question_terms
from knowledge.access import searchable_documents
from knowledge.models import Chunk
from ragsite.accounts.identity import OPERATOR, Reader, user_of
from ragsite.errors import NotFound, UserError
from ragsite.text import clean_line


@transaction.atomic
def publish_verified_answer(reader: Reader, verdict_id: int, question: str) -> VerifiedAnswer:
    reference, question = reference_answer_for(reader, access.get_verdict(reader, verdict_id)), clean_line(question)
    if not re.search(r"\w", question):
        raise UserError(gettext("The question is empty."))
    if not (reference.text and reference.evidence):
        message = gettext("A verified answer needs its text and its sources: give a correction, and tick a passage.")
        raise UserError(message)
    verified = VerifiedAnswer.objects.create(
        question=question,
        key=question_key(question),
        terms=question_terms(question),
        text=reference.text,
        markdown=reference.markdown,
        stance=reference.stance,
        verdict=reference.verdict,
        published_by=user_of(reader),
    )
    verified.evidence.set(reference.evidence)
    VerifiedDependency.objects.bulk_create(
        VerifiedDependency(verified=verified, extraction_id=pk) for pk in reference.dependencies_with(question)
    )
    everything = Chunk.objects.filter(extraction__live_for__in=searchable_documents(OPERATOR))
    if not verified_answers_within(reader, everything).filter(pk=verified.pk).exists():
        message = gettext(
            "A passage that it draws on has changed or been withdrawn; tick one from the current version."
        )
        raise UserError(message)
    earlier = access.readable_verified_answers(reader).filter(key=verified.key).exclude(pk=verified.pk)
    earlier.update(is_retired=True)
    return verified


def retire_verified_answer(reader: Reader, verified_id: int) -> None:
    access.require_reviewer(reader)
    if not access.readable_verified_answers(reader).filter(pk=verified_id).update(is_retired=True):
        raise NotFound(gettext("There is no such verified answer."))


def verified_answers_behind(reader: Reader, answer: Answer) -> QuerySet[VerifiedAnswer]:
    """Return the unretired verified answers that were served as this answer, or published from a verdict on it."""
    unretired = access.readable_verified_answers(reader).filter(is_retired=False)
    related = Q(verdict__in=access.readable_verdicts(reader).filter(review=answer.pk))
    if answer.writer == VERIFIED:
        for served in VerifiedAnswer.objects.filter(evidence__chunk__in=answer.sources.values("chunk")).distinct():
            if re.fullmatch(rf"{re.escape(served.served_text)}(\s*\[\d+\])+", answer.text):
                # The same text may have been published for other wordings of the question.
                related |= Q(text=served.text, evidence__in=served.evidence.all())
    return unretired.filter(pk__in=VerifiedAnswer.objects.filter(related).values("pk"))


def verified_answers_within(reader: Reader, chunks: QuerySet[Chunk]) -> QuerySet[VerifiedAnswer]:
    """Return the servable verified answers whose evidence lies wholly in the versions of these chunks."""
    same_version = chunks.filter(extraction__version=OuterRef("chunk__extraction__version"))
    outside = Evidence.objects.filter(~Exists(same_version), verified_answers=OuterRef("pk"))
    return access.servable_verified_answers(reader).filter(~Exists(outside))
