"""The right answer according to a verdict, from which verified answers and evaluation cases are made."""

from dataclasses import dataclass

from chat import access
from chat.models import Answer, Evidence, Verdict
from chat.queries.provenance import undeclared_sources
from chat.text.markdown import as_plain_text, escape_outside_code, with_urls, without_markers
from ragsite.accounts.identity import Reader


@dataclass(frozen=True)
class ReferenceAnswer:
    verdict: Verdict
    text: str  # Empty if the verdict does not say what is right.
    evidence: list[Evidence]

    @property
    def markdown(self) -> str:
        """Return the text as it is to be served. An answer that was judged right keeps its cited documents' links."""
        if self.verdict.correction:
            return escape_outside_code(self.verdict.correction)
        answer = self.verdict.review.answer
        links = {each.number: {address: address for address in each.links} for each in answer.citations.all()}
        return without_markers(with_urls(answer.text, links))

    @property
    def stance(self) -> str:
        return "" if self.verdict.correction else self.verdict.review.answer.stance

    def dependencies_with(self, question: str) -> set[int]:
        """Return the evidence's extractions, plus any other of the review's whose terms the text or question uses."""
        ticked = {each.chunk.extraction_id for each in self.evidence}
        behind = [*self.verdict.dependencies.all(), *self.verdict.review.answer.dependencies.all()]
        return ticked | undeclared_sources(f"{question}\n{self.text}", ticked, {each.extraction_id for each in behind})


def reference_answer_for(reader: Reader, verdict: Verdict) -> ReferenceAnswer:
    """Return the verdict's reference answer. A negative verdict with no correction inherits the last one before it."""
    answer = verdict.review.answer
    if verdict.result != Verdict.Result.RIGHT and not verdict.correction:
        earlier = access.readable_corrections(reader).filter(review=verdict.review_id, pk__lt=verdict.pk)
        verdict = earlier.last() or verdict
    is_right = verdict.result == Verdict.Result.RIGHT and answer.outcome == Answer.Outcome.ANSWERED
    text = verdict.correction or (as_plain_text(answer.text) if is_right else "")
    evidence = list(verdict.evidence.select_related("chunk"))
    return ReferenceAnswer(verdict, "" if verdict.is_retracted else text, evidence)
