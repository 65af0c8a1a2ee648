"""Keeps from spreading what was answered from content that a later reading of its file leaves out as hidden."""

from collections.abc import Iterable

from django.db import transaction

from chat.models import AnswerDependency, VerifiedAnswer
from chat.text.markdown import as_plain_text
from chat.text.tokens import addresses_in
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

    def repeats_hidden(text: str, question: str, quotes: Iterable[tuple[int, str]]) -> bool:
        """Each quote comes with its extraction. Words of the question, or of other sources' quotes, do not count."""
        elsewhere = [question]
        for extraction, quote in quotes:
            if extraction != extraction_id:
                elsewhere.append(quote)
            elif not shown.find(quote):
                return True
        own = set(words_of(text.casefold())) - set(words_of(" ".join(elsewhere).casefold()))
        return not hidden_words.isdisjoint(own)

    for dependency in AnswerDependency.objects.filter(extraction=extraction_id).select_related("answer__turn"):
        answer = dependency.answer
        text = " ".join([as_plain_text(answer.text), *addresses_in(answer.text), *answer.searches])
        quotes = answer.citations.values_list("source__chunk__extraction", "quote")
        if repeats_hidden(text, answer.turn.question, quotes):
            AnswerDependency.objects.filter(pk=dependency.pk).update(is_hidden_content=True)
    for verified in VerifiedAnswer.objects.filter(dependencies__extraction=extraction_id, is_retired=False):
        evidence = verified.evidence.values_list("chunk__extraction", "quote")
        if repeats_hidden(" ".join([verified.text, *addresses_in(verified.markdown)]), verified.question, evidence):
            VerifiedAnswer.objects.filter(pk=verified.pk).update(is_retired=True)
