"""Keeps from spreading what was answered from content that a later reading of its file leaves out as hidden."""

from django.db import transaction

from chat.models import AnswerDependency, Citation, VerifiedAnswer
from chat.text.markdown import as_plain_text
from knowledge.models import Extraction
from knowledge.text.quotes import QuoteFinder, words_of


@transaction.atomic
def withhold_answers(extraction_id: int, successor_id: int) -> None:
    """Close to others, and to later turns, the answers that repeat what the successor lacks. Retire verified ones."""
    texts = dict(Extraction.objects.filter(pk__in=[extraction_id, successor_id]).values_list("pk", "text"))
    if len(texts) < 2:  # The document has been purged.
        return
    shown = QuoteFinder(texts[successor_id])
    hidden_words = set(words_of(texts[extraction_id].casefold())) - set(words_of(texts[successor_id].casefold()))

    def repeats_hidden(text: str, quotes: list[str], question: str, other_quotes: list[str]) -> bool:
        own = set(words_of(text.casefold())) - set(words_of(" ".join([question, *other_quotes]).casefold()))
        return not all(map(shown.find, quotes)) or not hidden_words.isdisjoint(own)

    for dependency in AnswerDependency.objects.filter(extraction=extraction_id).select_related("answer__turn"):
        answer, citations = dependency.answer, Citation.objects.filter(answer=dependency.answer_id)
        quotes = list(citations.filter(source__chunk__extraction=extraction_id).values_list("quote", flat=True))
        others = list(citations.exclude(source__chunk__extraction=extraction_id).values_list("quote", flat=True))
        if repeats_hidden(
            " ".join([as_plain_text(answer.text), *answer.searches]), quotes, answer.turn.question, others
        ):
            AnswerDependency.objects.filter(pk=dependency.pk).update(is_hidden_content=True)
    for verified in VerifiedAnswer.objects.filter(dependencies__extraction=extraction_id, is_retired=False):
        quotes = list(verified.evidence.filter(chunk__extraction=extraction_id).values_list("quote", flat=True))
        others = list(verified.evidence.exclude(chunk__extraction=extraction_id).values_list("quote", flat=True))
        if repeats_hidden(verified.text, quotes, verified.question, others):
            VerifiedAnswer.objects.filter(pk=verified.pk).update(is_retired=True)
