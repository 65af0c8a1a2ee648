"""Turns what retrieval found into the writers' input."""

from dataclasses import replace

from chat.answering.evidence import choose_sources
from chat.answering.long_context import whole_documents
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import RetrievalResult
from chat.answering.sections import with_sections
from chat.writers.protocol import WriterInput
from knowledge.llm.configuration import configuration
from knowledge.llm.protocol import ChatModel
from knowledge.retrieval.loading import with_surroundings


def writer_input_for(request: AnswerRequest, retrieved: RetrievalResult, model: ChatModel | None = None) -> WriterInput:
    """Return the input for quoting, or for a `model` that writes by itself. No source has been screened yet."""
    whole = whole_documents(request, model) if model else []
    chosen = choose_sources(retrieved.passages, retrieved.leading, only_close=model is not None)
    subject = len(whole) + chosen.index(retrieved.subject) if retrieved.subject in chosen else None
    return WriterInput(
        request.question,
        retrieved.query,
        request.history,
        [*whole, *with_surroundings(chosen)],
        retrieved.parts,
        len(whole),
        request.options.helpfulness,
        configuration().instructions,
        retrieved.corrections,
        subject,
    )


def widened(writer_input: WriterInput, model: ChatModel | None) -> WriterInput:
    """Return the input with whole sections in place of the retrieved passages, as far as the model has room."""
    if model is None or writer_input.whole_count:
        return writer_input
    return replace(writer_input, sources=with_sections(writer_input.sources, model))
