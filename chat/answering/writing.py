"""Chooses the writer and its input, and falls back to quoting when a language model fails."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from django.utils.translation import gettext, gettext_lazy

from chat.answering.evidence import choose_sources
from chat.answering.long_context import whole_documents
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import RetrievalResult
from chat.answering.run import AnswerRun
from chat.checking.writer import CheckedWriter
from chat.text.drafts import Draft
from chat.writers import configured_writer
from chat.writers.extractive import ExtractiveWriter
from chat.writers.generative import GenerativeWriter
from chat.writers.protocol import Writer, WriterInput
from knowledge.llm.configuration import configuration
from knowledge.llm.protocol import ModelFailure
from knowledge.retrieval.loading import with_surroundings
from knowledge.retrieval.options import Options

NOTHING_CONFIRMED = gettext_lazy(
    "The language model wrote no answer that could be confirmed, so the documents were quoted instead."
)


def writer_for(options: Options) -> Writer:
    """Return the configured writer, wrapped in the groundedness check if it is a language model's."""
    writer = configured_writer()
    needs_checking = isinstance(writer, GenerativeWriter) and (options.check_sentences or options.strict)
    judge = ExtractiveWriter() if options.strict and options.relevance_check else None
    return CheckedWriter(writer, options.strict, judge) if needs_checking else writer


def writer_input_for(request: AnswerRequest, retrieved: RetrievalResult) -> WriterInput:
    """Return the writer's input. Its sources have not been screened for prompt injection yet."""
    whole = whole_documents(request)
    chosen = choose_sources(retrieved.passages, retrieved.leading)
    sources = [*whole, *map(with_surroundings, chosen)]
    subject = len(whole) + chosen.index(retrieved.subject) if retrieved.subject in chosen else None
    helpfulness, instructions = request.options.helpfulness, configuration().instructions
    return WriterInput(
        request.question,
        retrieved.query,
        request.history,
        sources,
        retrieved.parts,
        len(whole),
        helpfulness,
        instructions,
        retrieved.corrections,
        subject,
    )


def write_with_fallback(writer: Writer, writer_input: WriterInput, run: AnswerRun) -> Generator[Draft, None, Draft]:
    """Yield the writer's drafts and return the last. Quote instead if it fails, or if all that it wrote is withheld."""
    try:
        draft = yield from _write(writer, writer_input, run)
    except ModelFailure as failure:
        # Translators: as in “did not reply in time”.
        notice = gettext("The language model {failure}, so the documents were quoted instead.").format(failure=failure)
        return (yield from _write(ExtractiveWriter(), writer_input, run, notice))
    if draft.withheld and not draft.text:
        quoted = yield from _write(ExtractiveWriter(), writer_input, run)
        return replace(quoted, notice=str(NOTHING_CONFIRMED) if quoted.text else "", withheld=draft.withheld)
    return draft


def _write(
    writer: Writer, writer_input: WriterInput, run: AnswerRun, notice: str = ""
) -> Generator[Draft, None, Draft]:
    run.writer, draft = writer.kind, Draft()
    with closing(writer.write(writer_input)) as drafts:
        for draft in drafts:
            yield (draft := replace(draft, notice=draft.notice or notice))
    return draft
