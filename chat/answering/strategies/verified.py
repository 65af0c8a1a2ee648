"""Answers that a reviewer has published."""

from dataclasses import replace

from chat.actions.verified import question_key, resting_on
from chat.answering.request import AnswerRequest
from chat.models import VerifiedAnswer
from chat.text.drafts import Draft
from chat.text.markdown import escape
from knowledge.retrieval.followups import standalone_query
from knowledge.retrieval.loading import passage_of
from knowledge.retrieval.passages import Passage, Scores
from knowledge.retrieval.scope import chunks_in


def verified_answer_for(request: AnswerRequest) -> VerifiedAnswer | None:
    key = question_key(standalone_query(request.question, request.history))
    if request.scope.as_of or not VerifiedAnswer.objects.filter(key=key, is_retired=False).exists():
        return None
    return resting_on(request.reader, chunks_in(request.scope, request.reader)).filter(key=key).first()


def as_draft(verified: VerifiedAnswer) -> tuple[Draft, list[Passage]]:
    draft, sources = Draft(escape(verified.text)), []
    claim = (0, len(draft.text))
    for index, evidence in enumerate(verified.evidence.select_related("chunk__extraction__version__document")):
        passage = passage_of(evidence.chunk, Scores(None, None, 0.0, None, 0.0))
        sources.append(replace(passage, start=evidence.start, end=evidence.end, body=evidence.quote))
        draft = draft.with_citation(index, evidence.start, evidence.end, claim)
    return draft, sources
