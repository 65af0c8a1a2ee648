"""Retrieval-augmented generation: retrieve, refuse if nothing is relevant, write, and report conflicting sources."""

from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import asdict, replace
from typing import Any

from django.conf import settings
from django.db import IntegrityError
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from chat.actions.health import record_contradiction
from chat.answering.evidence import MAX_DEEP_SOURCES, closest_block, has_evidence
from chat.answering.model_use import ModelUse
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import retrieve
from chat.answering.run import AnswerRun
from chat.answering.sources import widened, writer_input_for
from chat.answering.writing import Writing
from chat.checking.conflicts import SourceConflict, find_conflict, statement_of
from chat.checking.prompt_injection import without_prompt_injection
from chat.checking.writer import CheckedWriter
from chat.text.drafts import Draft
from chat.writers.extractive import ExtractiveWriter
from chat.writers.protocol import WriterInput
from knowledge.index.embedding_models import active_space, reranker_in_use

INJECTION_NOTICE = gettext_lazy("A passage that was found holds text addressed to an AI model. That text was left out.")


class SearchStrategy:
    def accepts(self, request: AnswerRequest) -> bool:
        return True

    def answer(self, request: AnswerRequest, run: AnswerRun) -> Generator[Draft, None, None]:
        writing = Writing(request.options)
        author = writing.author
        run.writer = author.kind if author else ExtractiveWriter.kind
        run.depend_on_history(request)
        run.step(gettext("Searching the documents"))
        retrieved = retrieve(request, MAX_DEEP_SOURCES, run=run)
        found = replace(writer_input_for(request, retrieved, author), on_tick=run.check_for_stop)
        given = widened(found, author)
        run.note_time("search_ms")
        run.describe(retrieved.query, _settings(request, writing), retrieved.passages[len(found.retrieved) :])
        run.add_sources(given.sources)
        screened, draft = replace(given, sources=run.sources), Draft()
        # Quoting refuses by its own measure.
        if not author or found.whole_count or has_evidence(found.sources, found.helpfulness):
            run.step(gettext("Reading the sources"))
            draft = yield from _write(request, writing, found, screened, run)
        if author and run.writer == author.kind and list(screened.retrieved) != list(given.retrieved):
            draft = replace(draft, notice=f"{draft.notice} {INJECTION_NOTICE}".strip())
        run.closest = None if draft.text else closest_block(found)
        yield draft


def _write(
    request: AnswerRequest, writing: Writing, found: WriterInput, screened: WriterInput, run: AnswerRun
) -> Generator[Draft, None, Draft]:
    """Yield the drafts and return the last, with the other side of any conflict between the sources."""
    compared = replace(found, sources=list(map(without_prompt_injection, found.sources))) if writing.author else found
    conflict = find_conflict(compared, request.scope.as_of or timezone.localdate())
    if conflict:
        found, screened = conflict.without_other(found), conflict.without_other(screened)
    draft = Draft()
    with closing(writing.drafts(found, screened, run)) as drafts:
        for draft in drafts:
            yield conflict.append_to(draft) if conflict and draft.is_provisional and draft.text else draft
    if not (conflict and draft.text):
        return draft
    _tell_owners(request, conflict)
    return conflict.append_to(draft)


def _tell_owners(request: AnswerRequest, conflict: SourceConflict) -> None:
    """Record a conflict between two of the company's current documents, for content health."""
    excerpts = conflict.leading, conflict.other
    if not (request.scope.as_of or any(each.passage.is_attachment for each in excerpts)):
        with suppress(IntegrityError):  # One has just been purged.
            record_contradiction(map(statement_of, excerpts), was_in_answer=True)


def _settings(request: AnswerRequest, writing: Writing) -> dict[str, Any]:
    space, writes = active_space(), writing.use in (ModelUse.WRITE, ModelUse.WRITE_FROM_CHOSEN)
    return {
        "embedding_space": space.pk,
        "embedder": f"{space.model}@{space.revision}",
        "reranker": reranker_in_use(space),
        "checker": settings.JUDGE_MODEL if writes and isinstance(writing.writer, CheckedWriter) else "",
        "options": asdict(request.options),
        "writer": writing.writer.kind if writes else ExtractiveWriter.kind,
        "model": writing.writer.model_name,
    }
