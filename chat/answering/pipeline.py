"""search → enough evidence? → write → check → cite → store."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from chat.actions import answers
from chat.answering.evidence import MOST_DEEP_SOURCES, choose_sources, closest_excerpt, has_evidence
from chat.answering.long_context import whole_documents
from chat.answering.request import Inquiry
from chat.answering.retrieval import Findings, find
from chat.answering.strategies.small_talk import courtesy_reply
from chat.answering.strategies.verified import as_draft, verified_answer_for
from chat.checking.conflicts import disagreement_in
from chat.checking.prompt_injection import without_planted_text
from chat.checking.writer import CheckedWriter
from chat.models import Answer
from chat.models.answers import COURTESY, VERIFIED
from chat.text.drafts import Draft
from chat.writers import configured_writer
from chat.writers.excerpts import Excerpt
from chat.writers.extractive import QuotingWriter
from chat.writers.generative import GenerativeWriter
from chat.writers.protocol import Brief, ModelFailure, Writer
from knowledge.index.embedding_models import active_space, reranker_in_use
from knowledge.llm.configuration import configuration
from knowledge.retrieval import search
from knowledge.retrieval.followups import standalone_query
from knowledge.retrieval.options import Options, live_options
from knowledge.retrieval.passages import Passage
from ragsite.errors import Refusal, SetupError
from ragsite.runtime import metrics
from ragsite.translation import gettext

logger = logging.getLogger(__name__)

NOT_FOUND = gettext("I could not find an answer in the documents that you can read.")
NOTHING_CONFIRMED = gettext(
    "The language model wrote no answer that could be confirmed, so the documents were quoted instead."
)
PLANTED = gettext("A passage that was found holds text addressed to an AI model. That text was left out.")
STOP_CHECK_S = 0.5  # While a model is silent, nothing else would notice a Stop.


def produce_answer(answer_id: UUID, inquiry: Inquiry) -> None:
    try:
        _Production(answer_id, inquiry).run()
    except answers.AnswerEnded:
        pass
    except Refusal as error:
        answers.end_answer(answer_id, Answer.Status.FAILED, notice=str(error))
    except Exception as error:
        logger.exception("Answer %s failed", answer_id)
        cause = (
            gettext("A model could not be loaded") if isinstance(error, SetupError) else gettext("Something went wrong")
        )
        answers.end_answer(
            answer_id,
            Answer.Status.FAILED,
            notice=gettext("{cause}; the server's log has the details.").format(cause=cause),
        )


def warm_up() -> None:
    search.warm_up()
    _writer_for(live_options()).warm_up()


def brief_for(inquiry: Inquiry, findings: Findings) -> Brief:
    whole = whole_documents(inquiry)
    sources = [*whole, *choose_sources(findings.passages, findings.leading)]
    helpfulness = inquiry.options.helpfulness
    brief = Brief(inquiry.question, findings.query, inquiry.history, sources, findings.parts, len(whole), helpfulness)
    return replace(brief, instructions=configuration().instructions)


def guarded(brief: Brief) -> Brief:
    return replace(brief, sources=[without_planted_text(source) for source in brief.sources])


def _writer_for(options: Options) -> Writer:
    writer = configured_writer()
    needs_checking = isinstance(writer, GenerativeWriter) and (options.check_sentences or options.strict)
    judge = QuotingWriter() if options.strict and options.strictly_on_point else None
    return CheckedWriter(writer, options.strict, judge) if needs_checking else writer


class _Production:
    def __init__(self, answer_id: UUID, inquiry: Inquiry) -> None:
        self.answer_id, self.inquiry = answer_id, inquiry
        self.writer = _writer_for(inquiry.options)
        self.sources: Sequence[Passage] = ()  # As they are stored, with nothing left out.
        self.started = self.checked_at = time.monotonic()
        self.timings: dict[str, int] = {}

    def run(self) -> None:
        if reply := courtesy_reply(self.inquiry.question):
            self._end(Draft(reply), COURTESY)
        elif verified := verified_answer_for(self.inquiry):
            draft, self.sources = as_draft(verified)
            answers.record_dependencies(self.answer_id, [each.extraction_id for each in verified.dependencies.all()])
            about = {"writer": VERIFIED, "verified_on": str(timezone.localdate(verified.created_at))}
            query = standalone_query(self.inquiry.question, self.inquiry.history)
            answers.record_sources(self.answer_id, query, self.sources, about)
            self._end(draft, VERIFIED)
        else:
            self._answer(self._search())

    def _search(self) -> Brief:
        answers.record_dependencies(self.answer_id, self.inquiry.history_dependencies)
        answers.record_step(self.answer_id, gettext("Searching the documents"))
        findings = find(
            self.inquiry,
            MOST_DEEP_SOURCES,
            on_step=self._record_search,
            on_tick=self._check_for_stop,
            on_read=self._record_reading,
        )
        brief = brief_for(self.inquiry, findings)
        self.sources, runners_up = brief.sources, findings.passages[len(brief.found) :]
        self._note_time("search_ms")
        answers.record_sources(self.answer_id, findings.query, self.sources, self._settings(), runners_up)
        return guarded(brief)

    def _answer(self, brief: Brief) -> None:
        draft = Draft()
        if brief.whole or has_evidence(brief.sources, brief.helpfulness):
            answers.record_step(self.answer_id, gettext("Reading the sources"))
            disagreement = disagreement_in(brief, self.inquiry.scope.as_of or timezone.localdate())
            draft = self._write_or_quote(disagreement.settled(brief) if disagreement else brief)
            draft = disagreement.told_in(draft) if disagreement and draft.text else draft
        if list(brief.found) != list(self.sources[brief.whole :]):
            draft = replace(draft, notice=f"{draft.notice} {PLANTED}".strip())
        self._end(draft, self.writer.kind, None if draft.text else closest_excerpt(brief))

    def _end(self, draft: Draft, writer: str, closest: Excerpt | None = None) -> None:
        outcome = Answer.Outcome.ANSWERED if draft.text else Answer.Outcome.NOT_FOUND
        answers.record_draft(self.answer_id, draft if draft.text else draft.with_text(NOT_FOUND), self.sources)
        if closest:
            answers.record_closest(self.answer_id, closest.source, closest.span, closest.text)
        self._note_time("total_ms")
        metrics.ANSWER_SECONDS.labels(writer, outcome).observe(self.timings["total_ms"] / 1000)
        answers.end_answer(self.answer_id, Answer.Status.DONE, outcome=outcome, writer=writer, timings=self.timings)

    def _record_search(self, step: str) -> None:
        answers.record_step(self.answer_id, step, is_search=True)

    def _record_reading(self, passages: Sequence[Passage]) -> None:
        answers.record_dependencies(self.answer_id, [each.extraction_id for each in passages])

    def _check_for_stop(self) -> None:
        if time.monotonic() - self.checked_at > STOP_CHECK_S:
            self.checked_at = time.monotonic()
            answers.check_still_wanted(self.answer_id)

    def _write_or_quote(self, brief: Brief) -> Draft:
        try:
            draft = self._write(brief)
        except ModelFailure as failure:
            self.writer = QuotingWriter()
            # Translators: as in “did not reply in time”.
            return self._write(
                brief,
                gettext("The language model {failure}, so the documents were quoted instead.").format(failure=failure),
            )
        if draft.withheld and not draft.text:
            self.writer = QuotingWriter()
            quoted = self._write(brief)
            return replace(quoted, notice=NOTHING_CONFIRMED if quoted.text else "", withheld=draft.withheld)
        return draft

    def _write(self, brief: Brief, notice: str = "") -> Draft:
        draft, stored, stored_at = Draft(), Draft(), 0.0
        with closing(self.writer.write(brief)) as drafts:
            for draft in drafts:
                draft = replace(draft, notice=draft.notice or notice)
                if draft != stored or time.monotonic() - stored_at > STOP_CHECK_S:
                    answers.record_draft(self.answer_id, draft, self.sources)
                    stored, stored_at = draft, time.monotonic()
                if draft.text:
                    self._note_time("first_text_ms")
        return draft

    def _note_time(self, name: str) -> None:
        self.timings.setdefault(name, round(1000 * (time.monotonic() - self.started)))

    def _settings(self) -> dict[str, Any]:
        space = active_space()
        return {
            "embedding_space": space.pk,
            "embedder": f"{space.model}@{space.revision}",
            "reranker": reranker_in_use(space),
            "checker": settings.ENTAILMENT_MODEL if isinstance(self.writer, CheckedWriter) else "",
            "options": asdict(self.inquiry.options),
            "writer": self.writer.kind,
            "model": self.writer.model_name,
        }
