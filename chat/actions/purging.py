from uuid import UUID

from django.db import transaction

from chat.actions.answers import end_answer
from chat.models import Answer, AnswerEvent, AnswerSource, EvalResult
from knowledge.actions.purging import erase_document

ERASED = "This answer was erased, because a document that it drew on was purged."


@transaction.atomic
def purge_document(document_id: UUID) -> None:
    """Erases every answer that was given one of its passages, cited or not, and then the document."""
    passages = AnswerSource.objects.filter(chunk__extraction__version__document=document_id)
    answers = list(passages.values_list("answer", flat=True).distinct())
    for answer_id in Answer.objects.filter(pk__in=answers, status=Answer.Status.RUNNING).values_list("pk", flat=True):
        end_answer(answer_id, Answer.Status.INTERRUPTED)
    Answer.objects.filter(pk__in=answers).update(text="", searches=[], outcome="", notice=ERASED)
    AnswerEvent.objects.filter(answer__in=answers).delete()
    AnswerSource.objects.filter(answer__in=answers).delete()
    EvalResult.objects.filter(documents=document_id).update(answer="", passages=[])
    EvalResult.objects.filter(case__written_from=document_id).delete()
    erase_document(document_id)
