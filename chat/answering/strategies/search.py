"""Retrieval-augmented generation: retrieve, refuse if nothing is relevant, write, and report conflicting sources."""

from collections.abc import Generator
from dataclasses import asdict, replace
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from chat.answering.evidence import MAX_DEEP_SOURCES, closest_block, has_evidence
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import retrieve
from chat.answering.run import AnswerRun
from chat.answering.writing import write_with_fallback, writer_for, writer_input_for
from chat.checking.conflicts import find_conflict
from chat.checking.writer import CheckedWriter
from chat.text.drafts import Draft
from chat.writers.extractive import ExtractiveWriter
from chat.writers.protocol import Writer
from knowledge.index.embedding_models import active_space, reranker_in_use

INJECTION_NOTICE = gettext_lazy("A passage that was found holds text addressed to an AI model. That text was left out.")


class SearchStrategy:
    def accepts(self, request: AnswerRequest) -> bool:
        return True

    def answer(self, request: AnswerRequest, run: AnswerRun) -> Generator[Draft, None, None]:
        writer = writer_for(request.options)
        run.writer = writer.kind
        run.depend_on(request.history_dependencies)
        run.step(gettext("Searching the documents"))
        retrieved = retrieve(request, MAX_DEEP_SOURCES, run=run)
        original = writer_input_for(request, retrieved)
        run.note_time("search_ms")
        run.describe(retrieved.query, _settings(request, writer), retrieved.passages[len(original.retrieved) :])
        run.add_sources(original.sources)
        quotes = isinstance(writer, ExtractiveWriter)  # It follows no instruction, and refuses by its own measure.
        writer_input = replace(
            original, sources=original.sources if quotes else run.sources, on_tick=run.check_for_stop
        )

        draft = Draft()
        if quotes or writer_input.whole_count or has_evidence(writer_input.sources, writer_input.helpfulness):
            run.step(gettext("Reading the sources"))
            conflict = find_conflict(writer_input, request.scope.as_of or timezone.localdate())
            settled = conflict.without_other(writer_input) if conflict else writer_input
            draft = yield from write_with_fallback(writer, settled, run)
            draft = conflict.append_to(draft) if conflict and draft.text else draft
        if run.writer != ExtractiveWriter.kind and list(writer_input.retrieved) != list(original.retrieved):
            draft = replace(draft, notice=f"{draft.notice} {INJECTION_NOTICE}".strip())
        run.closest = None if draft.text else closest_block(writer_input)
        yield draft


def _settings(request: AnswerRequest, writer: Writer) -> dict[str, Any]:
    space = active_space()
    return {
        "embedding_space": space.pk,
        "embedder": f"{space.model}@{space.revision}",
        "reranker": reranker_in_use(space),
        "checker": settings.JUDGE_MODEL if isinstance(writer, CheckedWriter) else "",
        "options": asdict(request.options),
        "writer": writer.kind,
        "model": writer.model_name,
    }
