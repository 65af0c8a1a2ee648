"""Erase a purged document, with everything in the chat that may repeat its words."""

from functools import cache
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy

from chat.actions.answers import end_answers
from chat.actions.conversations import title_for
from chat.actions.referrals import erase_referrals_quoting
from chat.models import (
    Answer,
    AnswerDependency,
    AnswerEvent,
    AnswerSource,
    Conversation,
    EvalCase,
    EvalResult,
    Evidence,
    Feedback,
    Notice,
    Referral,
    Review,
    Suggestion,
    Turn,
    Verdict,
    VerifiedAnswer,
)
from chat.queries.provenance import has_all_terms, terms_in
from knowledge.actions.originals import may_erase
from knowledge.actions.purging import erase_document, queue_erasing
from knowledge.models import Chunk
from knowledge.text.terms import terms_of

ERASED = gettext_lazy("This answer was erased, because a document that it drew on was purged.")
MAX_GENERIC_LABEL_CHARS = 3  # A label such as "Yes" reveals nothing of a document.


@transaction.atomic
def purge_document(document_id: UUID) -> None:
    """Erase every answer, verdict and evaluation case that depends on the document, and then the document."""
    if not may_erase():
        queue_erasing(document_id, delay_s=30)
        return
    depends = Q(dependencies__extraction__version__document=document_id)
    passages = Chunk.objects.filter(extraction__version__document=document_id)
    terms = terms_in(passages)
    answers = list(Answer.objects.filter(depends).values_list("pk", flat=True).distinct())
    _reset_titles(answers, terms)
    _erase_answers(answers)
    _erase_verdicts(depends)
    erase_referrals_quoting(passages, terms)
    Suggestion.objects.filter(depends).delete()
    _erase_evaluations(document_id, depends, passages, terms)
    Evidence.objects.filter(Q(chunk__in=passages) | Q(verdicts=None, verified_answers=None, cases=None)).delete()
    erase_document(document_id)


def _erase_answers(answers: list[UUID]) -> None:
    end_answers(Answer.objects.filter(pk__in=answers), Answer.Status.INTERRUPTED)
    Answer.objects.filter(pk__in=answers).update(
        is_erased=True,
        text="",
        searches=[],
        checks=[],
        chart=None,
        runners_up=[],
        withheld=0,
        outcome="",
        notice=str(ERASED),
        stance="",
        confidence=None,
        is_unsure=False,
    )
    Turn.objects.filter(answers__in=answers).update(query="")  # A model may have rewritten it from the history.
    for model in (AnswerDependency, AnswerEvent, AnswerSource, Feedback, Notice, Referral, Review):
        model.objects.filter(answer__in=answers).delete()


def _reset_titles(answers: list[UUID], terms: set[str]) -> None:
    """Restore the automatic title of conversations that were renamed with the document's words."""
    for conversation in Conversation.objects.filter(turns__answers__in=answers).distinct().iterator():
        if copied := terms & set(terms_of(conversation.title)):
            questions = list(conversation.turns.order_by("pk").values_list("question", flat=True))
            if copied - set(terms_of(" ".join(questions))):
                Conversation.objects.filter(pk=conversation.pk).update(title=title_for(questions[0]))


def _erase_verdicts(depends: Q) -> None:
    VerifiedAnswer.objects.filter(depends).delete()
    verdicts = Verdict.objects.filter(depends)
    reviews = list(verdicts.values_list("review", flat=True))
    verdicts.delete()
    Review.objects.filter(pk__in=reviews, verdicts=None).update(is_open=True)


def _erase_evaluations(document_id: UUID, depends: Q, passages: QuerySet[Chunk], terms: set[str]) -> None:
    others = Chunk.objects.filter(extraction__version__document__purged_at=None)

    @cache
    def is_quoted(label: str) -> bool:
        """Return whether only this document holds the label's terms. Typed and imported labels name no document."""
        needed = set(terms_of(label))
        if not needed or (len(label) <= MAX_GENERIC_LABEL_CHARS and not label.isdecimal()):
            return False
        return needed <= terms and has_all_terms(passages, label) and not has_all_terms(others, label)

    labelled = EvalCase.objects.values_list("pk", "evidence", "answers").iterator()
    quoting = [pk for pk, evidence, answers in labelled if any(map(is_quoted, evidence + answers))]
    cases = EvalCase.objects.filter(depends | Q(written_from=document_id) | Q(pk__in=quoting))
    # A result keeps its case as it was, even after the case has been edited or deleted.
    expected = EvalResult.objects.values_list("pk", "expected__evidence", "expected__answers").iterator()
    quoting = [pk for pk, evidence, answers in expected if any(map(is_quoted, [*(evidence or ()), *(answers or ())]))]
    EvalResult.objects.filter(Q(case__in=cases) | Q(labelled_from=document_id) | Q(pk__in=quoting)).delete()
    EvalResult.objects.filter(documents=document_id).update(answer="", passages=[])
    cases.delete()
