"""search → enough evidence? → write → cite → store."""

import logging
import time
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any
from uuid import UUID

from chat.actions import answers
from chat.answering.evidence import MOST_DEEP_SOURCES, choose_sources, has_evidence
from chat.answering.finding import Findings, find
from chat.answering.inquiry import Inquiry
from chat.answering.whole import whole_documents
from chat.drafts import Draft
from chat.models import Answer
from chat.writers import configured_writer
from chat.writers.protocol import Brief, ModelFailure, Writer
from chat.writers.quoting import QuotingWriter
from knowledge.retrieval import search
from knowledge.spaces import active_space, reranker_of
from ragsite.errors import Refusal, SetupError

logger = logging.getLogger(__name__)

NOT_FOUND = "I could not find an answer in the documents that you can read."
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
        cause = "A model could not be loaded" if isinstance(error, SetupError) else "Something went wrong"
        answers.end_answer(answer_id, Answer.Status.FAILED, notice=f"{cause}; the server's log has the details.")


def warm_up() -> None:
    search.warm_up()
    configured_writer().warm_up()


def brief_for(inquiry: Inquiry, findings: Findings) -> Brief:
    whole = whole_documents(inquiry)
    sources = [*whole, *choose_sources(findings.passages, findings.leading)]
    return Brief(inquiry.question, findings.query, inquiry.history, sources, findings.parts, len(whole))


class _Production:
    def __init__(self, answer_id: UUID, inquiry: Inquiry) -> None:
        self.answer_id, self.inquiry = answer_id, inquiry
        self.writer: Writer = configured_writer()
        self.started = self.checked_at = time.monotonic()
        self.timings: dict[str, int] = {}

    def run(self) -> None:
        inquiry = self.inquiry
        answers.record_step(self.answer_id, "Searching the documents")
        findings = find(inquiry, MOST_DEEP_SOURCES, on_step=self._record_search, on_tick=self._check_for_stop)
        brief = brief_for(inquiry, findings)
        sources = brief.sources
        self._note_time("search_ms")
        answers.record_sources(self.answer_id, findings.query, sources, self._settings())
        draft = Draft()
        if brief.whole or has_evidence(sources):
            answers.record_step(self.answer_id, "Reading the sources")
            draft = self._write_or_quote(brief)
        outcome = Answer.Outcome.ANSWERED if draft.text else Answer.Outcome.NOT_FOUND
        if not draft.text:
            answers.record_draft(self.answer_id, Draft(NOT_FOUND, notice=draft.notice), sources)
        self._note_time("total_ms")
        answers.end_answer(
            self.answer_id, Answer.Status.DONE, outcome=outcome, writer=self.writer.kind, timings=self.timings
        )

    def _record_search(self, step: str) -> None:
        answers.record_step(self.answer_id, step, is_search=True)

    def _check_for_stop(self) -> None:
        if time.monotonic() - self.checked_at > STOP_CHECK_S:
            self.checked_at = time.monotonic()
            answers.check_still_wanted(self.answer_id)

    def _write_or_quote(self, brief: Brief) -> Draft:
        try:
            return self._write(brief)
        except ModelFailure as failure:
            self.writer = QuotingWriter()
            return self._write(brief, f"The language model {failure}, so the documents were quoted instead.")

    def _write(self, brief: Brief, notice: str = "") -> Draft:
        stored, stored_at = None, 0.0
        with closing(self.writer.write(brief)) as drafts:
            for draft in drafts:
                draft = replace(draft, notice=draft.notice or notice)
                if draft != stored or time.monotonic() - stored_at > STOP_CHECK_S:
                    answers.record_draft(self.answer_id, draft, brief.sources)
                    stored, stored_at = draft, time.monotonic()
                if draft.text:
                    self._note_time("first_text_ms")
        return stored or Draft()

    def _note_time(self, name: str) -> None:
        self.timings.setdefault(name, round(1000 * (time.monotonic() - self.started)))

    def _settings(self) -> dict[str, Any]:
        return {
            "embedding_space": active_space().pk,
            "reranker": reranker_of(active_space()),
            "options": asdict(self.inquiry.options),
            "writer": self.writer.kind,
            "model": self.writer.model_name,
        }
