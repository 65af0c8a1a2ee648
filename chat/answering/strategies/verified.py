"""Gives the answer that a reviewer or an owner has published for this question, in these words or in others."""

import math
from collections.abc import Generator
from dataclasses import replace
from itertools import islice

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from chat.actions.verified import verified_answers_within
from chat.answering.request import AnswerRequest
from chat.answering.run import AnswerRun
from chat.checking.rewordings import have_same_facts, is_rewording
from chat.models import Evidence, VerifiedAnswer
from chat.models.answers import VERIFIED
from chat.text.drafts import Draft
from chat.text.questions import question_key, question_terms
from knowledge.retrieval.conversations import standalone_query
from knowledge.retrieval.loading import passage_of
from knowledge.retrieval.passages import Passage
from knowledge.retrieval.scope import chunks_in

MIN_JACCARD = 0.3  # Of two questions' terms.
MAX_COMPARED, MAX_JUDGED = 50, 2


class VerifiedStrategy:
    def accepts(self, request: AnswerRequest) -> bool:
        return not request.scope.as_of and _similar_to(standalone_query(request.question, request.history)).exists()

    def answer(self, request: AnswerRequest, run: AnswerRun) -> Generator[Draft, None, None]:
        """Yield the published answer, or nothing if its evidence is outside the asker's rights or scope."""
        query = standalone_query(request.question, request.history)
        if (verified := verified_answer_for(request)) is None:
            return
        run.writer = VERIFIED
        run.depend_on([each.extraction_id for each in verified.dependencies.all()])
        run.describe(query, {"writer": VERIFIED, "verified_on": str(timezone.localdate(verified.created_at))})
        sources = list(map(_as_passage, verified.evidence.select_related("chunk__extraction__version__document")))
        draft = Draft(verified.served_text, stance=verified.stance)  # type: ignore[arg-type]
        if verified.key != question_key(query):
            notice = gettext("This answer was verified for the question “{question}”")
            draft = replace(draft, notice=notice.format(question=verified.question))
        claim = (0, len(draft.text))
        for number, source in zip(run.add_sources(sources), sources, strict=True):
            draft = draft.with_citation(number, source.start, source.end, claim)
        yield draft


def verified_answer_for(request: AnswerRequest) -> VerifiedAnswer | None:
    query = standalone_query(request.question, request.history)
    available = verified_answers_within(request.reader, chunks_in(request.scope, request.reader))
    return _match(query, available, is_follow_up=query != request.question)


def _similar_to(query: str) -> QuerySet[VerifiedAnswer]:
    shares_words = Q(key=question_key(query)) | Q(terms__overlap=question_terms(query))
    return VerifiedAnswer.objects.filter(shares_words, is_retired=False)


def _match(query: str, available: QuerySet[VerifiedAnswer], is_follow_up: bool) -> VerifiedAnswer | None:
    """Return the newest answer to the same words, or else the nearest whose question the query rewords."""
    key, terms = question_key(query), set(question_terms(query))
    overlaps = {
        pk: math.inf if other_key == key else len(terms.intersection(other)) / len(terms.union(other))
        for pk, other_key, other in _similar_to(query).values_list("pk", "key", "terms")
    }
    near = [pk for pk, overlap in overlaps.items() if overlap >= MIN_JACCARD]
    questions = dict(available.filter(pk__in=near).values_list("pk", "question"))
    ranked = sorted(questions, key=lambda pk: (-overlaps[pk], -pk))[:MAX_COMPARED]
    if ranked and overlaps[ranked[0]] == math.inf:
        return available.filter(pk=ranked[0]).first()
    if is_follow_up:  # Its query has words of the earlier question, whose answer it does not want again.
        return None
    alike = islice((pk for pk in ranked if have_same_facts(query, questions[pk])), MAX_JUDGED)
    found = next((pk for pk in alike if is_rewording(query, questions[pk])), None)
    return available.filter(pk=found).first() if found else None


def _as_passage(evidence: Evidence) -> Passage:
    return replace(passage_of(evidence.chunk), start=evidence.start, end=evidence.end, body=evidence.quote)
