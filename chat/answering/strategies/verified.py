"""Gives the answer that a reviewer has published for this very question."""

from collections.abc import Generator
from dataclasses import replace

from django.utils import timezone

from chat.actions.verified import question_key, verified_answers_within
from chat.answering.request import AnswerRequest
from chat.answering.run import AnswerRun
from chat.models import Evidence, VerifiedAnswer
from chat.models.answers import VERIFIED
from chat.text.drafts import Draft
from knowledge.retrieval.followups import standalone_query
from knowledge.retrieval.loading import passage_of
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.scope import chunks_in


class VerifiedStrategy:
    def accepts(self, request: AnswerRequest) -> bool:
        key = question_key(standalone_query(request.question, request.history))
        return not request.scope.as_of and VerifiedAnswer.objects.filter(key=key, is_retired=False).exists()

    def answer(self, request: AnswerRequest, run: AnswerRun) -> Generator[Draft, None, None]:
        """Yield the published answer, or nothing if its evidence is outside the asker's rights or scope."""
        query = standalone_query(request.question, request.history)
        available = verified_answers_within(request.reader, chunks_in(request.scope, request.reader))
        if (verified := available.filter(key=question_key(query)).first()) is None:
            return
        run.writer = VERIFIED
        run.depend_on([each.extraction_id for each in verified.dependencies.all()])
        run.describe(query, {"writer": VERIFIED, "verified_on": str(timezone.localdate(verified.created_at))})
        sources = list(map(_as_passage, verified.evidence.select_related("chunk__extraction__version__document")))
        draft = Draft(verified.served_text, stance=verified.stance)  # type: ignore[arg-type]
        claim = (0, len(draft.text))
        for number, source in zip(run.add_sources(sources), sources, strict=True):
            draft = draft.with_citation(number, source.start, source.end, claim)
        yield draft


def _as_passage(evidence: Evidence) -> Passage:
    return replace(passage_of(evidence.chunk), start=evidence.start, end=evidence.end, body=evidence.quote)
