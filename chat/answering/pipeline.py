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
from django.utils.translation import gettext, gettext_lazy

from chat.actions import answers
from chat.answering.evidence import MOST_DEEP_SOURCES, choose_sources, closest_excerpt, has_evidence
from chat.answering.long_context import whole_documents
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import RetrievalResult, retrieve
from chat.answering.strategies.small_talk import small_talk_reply
from chat.answering.strategies.verified import as_draft, verified_answer_for
from chat.checking.conflicts import find_conflict
from chat.checking.prompt_injection import without_prompt_injection
from chat.checking.writer import CheckedWriter
from chat.models import Answer
from chat.models.answers import SMALL_TALK, VERIFIED
from chat.text.drafts import Draft
from chat.writers import configured_writer
from chat.writers.excerpts import Excerpt
from chat.writers.extractive import ExtractiveWriter
from chat.writers.generative import GenerativeWriter
from chat.writers.protocol import Writer, WriterInput
from knowledge.index.embedding_models import active_space, reranker_in_use
from knowledge.llm.configuration import configuration
from knowledge.llm.protocol import ModelFailure
from knowledge.retrieval import search
from knowledge.retrieval.followups import standalone_query
from knowledge.retrieval.options import Options, live_options
from knowledge.retrieval.passages import Passage
from ragsite.errors import SetupError, UserError
from ragsite.runtime import metrics

logger = logging.getLogger(__name__)

NOT_FOUND = gettext_lazy("I could not find an answer in the documents that you can read.")
NOTHING_CONFIRMED = gettext_lazy(
    "The language model wrote no answer that could be confirmed, so the documents were quoted instead."
)
INJECTION_NOTICE = gettext_lazy("A passage that was found holds text addressed to an AI model. That text was left out.")
STOP_CHECK_S = 0.5  # While a model is silent, nothing else would notice a Stop.


def produce_answer(answer_id: UUID, request: AnswerRequest) -> None:
    try:
        _Production(answer_id, request).run()
    except answers.AnswerEnded:
        pass
    except UserError as error:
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


def writer_input_for(request: AnswerRequest, retrieved: RetrievalResult) -> WriterInput:
    whole = whole_documents(request)
    sources = [*whole, *choose_sources(retrieved.passages, retrieved.leading)]
    helpfulness = request.options.helpfulness
    writer_input = WriterInput(
        request.question, retrieved.query, request.history, sources, retrieved.parts, len(whole), helpfulness
    )
    return replace(writer_input, instructions=configuration().instructions)


def guarded(writer_input: WriterInput) -> WriterInput:
    return replace(writer_input, sources=[without_prompt_injection(source) for source in writer_input.sources])


def _writer_for(options: Options) -> Writer:
    writer = configured_writer()
    needs_checking = isinstance(writer, GenerativeWriter) and (options.check_sentences or options.strict)
    judge = ExtractiveWriter() if options.strict and options.relevance_check else None
    return CheckedWriter(writer, options.strict, judge) if needs_checking else writer


class _Production:
    def __init__(self, answer_id: UUID, request: AnswerRequest) -> None:
        self.answer_id, self.request = answer_id, request
        self.writer = _writer_for(request.options)
        self.sources: Sequence[Passage] = ()  # As they are stored, with nothing left out.
        self.started = self.checked_at = time.monotonic()
        self.timings: dict[str, int] = {}

    def run(self) -> None:
        if reply := small_talk_reply(self.request.question):
            self._end(Draft(reply), SMALL_TALK)
        elif verified := verified_answer_for(self.request):
            draft, self.sources = as_draft(verified)
            answers.record_dependencies(self.answer_id, [each.extraction_id for each in verified.dependencies.all()])
            about = {"writer": VERIFIED, "verified_on": str(timezone.localdate(verified.created_at))}
            query = standalone_query(self.request.question, self.request.history)
            answers.record_sources(self.answer_id, query, self.sources, about)
            self._end(draft, VERIFIED)
        else:
            self._answer(self._search())

    def _search(self) -> WriterInput:
        answers.record_dependencies(self.answer_id, self.request.history_dependencies)
        answers.record_step(self.answer_id, gettext("Searching the documents"))
        retrieved = retrieve(
            self.request,
            MOST_DEEP_SOURCES,
            on_step=self._record_search,
            on_tick=self._check_for_stop,
            on_read=self._record_reading,
        )
        writer_input = writer_input_for(self.request, retrieved)
        self.sources, runners_up = writer_input.sources, retrieved.passages[len(writer_input.found) :]
        self._note_time("search_ms")
        answers.record_sources(self.answer_id, retrieved.query, self.sources, self._settings(), runners_up)
        return guarded(writer_input)

    def _answer(self, writer_input: WriterInput) -> None:
        draft = Draft()
        if writer_input.whole or has_evidence(writer_input.sources, writer_input.helpfulness):
            answers.record_step(self.answer_id, gettext("Reading the sources"))
            conflict = find_conflict(writer_input, self.request.scope.as_of or timezone.localdate())
            draft = self._write_or_quote(conflict.settled(writer_input) if conflict else writer_input)
            draft = conflict.told_in(draft) if conflict and draft.text else draft
        if list(writer_input.found) != list(self.sources[writer_input.whole :]):
            draft = replace(draft, notice=f"{draft.notice} {INJECTION_NOTICE}".strip())
        self._end(draft, self.writer.kind, None if draft.text else closest_excerpt(writer_input))

    def _end(self, draft: Draft, writer: str, closest: Excerpt | None = None) -> None:
        outcome = Answer.Outcome.ANSWERED if draft.text else Answer.Outcome.NOT_FOUND
        answers.record_draft(self.answer_id, draft if draft.text else draft.with_text(str(NOT_FOUND)), self.sources)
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

    def _write_or_quote(self, writer_input: WriterInput) -> Draft:
        try:
            draft = self._write(writer_input)
        except ModelFailure as failure:
            self.writer = ExtractiveWriter()
            # Translators: as in “did not reply in time”.
            return self._write(
                writer_input,
                gettext("The language model {failure}, so the documents were quoted instead.").format(failure=failure),
            )
        if draft.withheld and not draft.text:
            self.writer = ExtractiveWriter()
            quoted = self._write(writer_input)
            return replace(quoted, notice=str(NOTHING_CONFIRMED) if quoted.text else "", withheld=draft.withheld)
        return draft

    def _write(self, writer_input: WriterInput, notice: str = "") -> Draft:
        draft, stored, stored_at = Draft(), Draft(), 0.0
        with closing(self.writer.write(writer_input)) as drafts:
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
            "options": asdict(self.request.options),
            "writer": self.writer.kind,
            "model": self.writer.model_name,
        }
