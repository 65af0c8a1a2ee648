"""Answers a request through the whole pipeline, and stores nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from chat.answering.pipeline import last_draft
from chat.answering.request import AnswerRequest
from chat.answering.run import AnswerRun
from chat.models.answers import CALCULATING, QUOTING
from chat.routing.examples import Intent
from chat.routing.router import intent_of
from chat.text.drafts import Draft
from knowledge.retrieval.passages import Passage


@dataclass(frozen=True)
class Outcome:
    draft: Draft
    cited: Sequence[tuple[int, int, int]] = ()  # Each quote's extraction, start and end.
    dependencies: Collection[int] = ()  # The extractions that the answer may repeat.


class _DryRun(AnswerRun):
    def __init__(self) -> None:
        super().__init__(uuid4())
        self.dependencies = set[int]()

    def step(self, label: str, is_search: bool = False) -> None:
        pass

    def check_for_stop(self) -> None:
        pass

    def depend_on(self, extraction_ids: Collection[int]) -> None:
        self.dependencies.update(extraction_ids)

    def depend_on_history(self, request: AnswerRequest) -> None:
        self.depend_on(request.history_dependencies)

    def describe(self, query: str, settings: dict[str, Any], runners_up: Sequence[Passage] = ()) -> None:
        pass

    def show(self, draft: Draft) -> None:
        pass

    def _record_sources(self, passages: Sequence[Passage]) -> None:
        pass


def dry_run(request: AnswerRequest) -> Outcome:
    """Return what the reader would be answered. A question across documents gets nothing, since it stores a grid."""
    if "@" in request.question or intent_of(request.question) == Intent.ACROSS:  # A mention can change the intent.
        return Outcome(Draft())
    run = _DryRun()
    draft = last_draft(request, run)
    cited = [(run.sources[cite.source].extraction_id, cite.start, cite.end) for cite in draft.citations]
    given = [] if run.writer in (QUOTING, CALCULATING) else [each.extraction_id for each in run.sources]
    return Outcome(draft, cited, run.dependencies.union(given, (extraction for extraction, *_ in cited)))
