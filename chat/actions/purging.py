from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from chat.actions.answers import end_answer
from chat.models import (
    Answer,
    AnswerEvent,
    AnswerSource,
    EvalCase,
    EvalResult,
    Evidence,
    Feedback,
    Notice,
    Review,
    Verdict,
    VerifiedAnswer,
)
from knowledge.actions.originals import may_erase
from knowledge.actions.purging import erase_document, queue_erasing
from ragsite.translation import gettext

ERASED = gettext("This answer was erased, because a document that it drew on was purged.")


@transaction.atomic
def purge_document(document_id: UUID) -> None:
    """Erases every answer that was given one of its passages, cited or not, and then the document."""
    if not may_erase():
        queue_erasing(document_id, in_seconds=30)
        return
    passages = AnswerSource.objects.filter(chunk__extraction__version__document=document_id)
    answers = list(passages.values_list("answer", flat=True).distinct())
    for answer_id in Answer.objects.filter(pk__in=answers, status=Answer.Status.RUNNING).values_list("pk", flat=True):
        end_answer(answer_id, Answer.Status.INTERRUPTED)
    Answer.objects.filter(pk__in=answers).update(text="", searches=[], checks=[], outcome="", notice=ERASED)
    for model in (AnswerEvent, AnswerSource, Feedback, Notice, Review):
        model.objects.filter(answer__in=answers).delete()
    _erase_what_rests_on(Evidence.objects.filter(chunk__extraction__version__document=document_id))
    EvalResult.objects.filter(documents=document_id).update(answer="", passages=[])
    EvalResult.objects.filter(case__written_from=document_id).delete()
    erase_document(document_id)


def _erase_what_rests_on(evidence: QuerySet[Evidence]) -> None:
    EvalResult.objects.filter(case__reviewed_evidence__in=evidence).delete()
    EvalCase.objects.filter(reviewed_evidence__in=evidence).delete()
    VerifiedAnswer.objects.filter(evidence__in=evidence).delete()
    Verdict.objects.filter(evidence__in=evidence).delete()
    evidence.delete()
