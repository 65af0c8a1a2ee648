"""An answer in progress, through which a strategy reports its steps and sources."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.utils.translation import gettext

from chat.actions import answers, words
from chat.answering.request import AnswerRequest
from chat.checking.prompt_injection import without_prompt_injection
from chat.models import Answer
from chat.quoting.blocks import Block
from chat.text.drafts import Draft
from knowledge.retrieval.passages import Passage
from ragsite.runtime import metrics
from ragsite.text import clean


class AnswerRun:
    """Each method that stores something raises `AnswerEnded` once the asker has pressed Stop.

    It numbers the events, so only one thread may call `step`, `add_sources`, `show` and `finish`.
    """

    def __init__(self, answer_id: UUID) -> None:
        self.answer_id = answer_id
        self.writer = ""  # Its kind, as in `Answer.writer`.
        self.sources: list[Passage] = []  # By number, without prompt injections: what a language model may be given.
        self.closest: Block | None = None  # Offered if there is no answer.
        self._originals: list[Passage] = []
        self._shown = self._recorded = Draft()
        self._recorded_writer = ""
        self._last_number = self._stored_number = 0  # Of the events: the last, and the last known to be stored.
        self._started = self._checked_at = time.monotonic()
        self._timings: dict[str, int] = {}

    def step(self, label: str, is_search: bool = False) -> None:
        """Tell the asker what is being done. Searches stay listed under the answer."""
        self._last_number = self._stored_number = answers.record_step(self.answer_id, label, is_search)

    def check_for_stop(self) -> None:
        """Raise `AnswerEnded` after a Stop. It is cheap enough to call in any loop that stores nothing."""
        if time.monotonic() - self._checked_at > answers.STOP_CHECK_S:
            self._checked_at = time.monotonic()
            answers.check_still_running(self.answer_id)

    def depend_on(self, extraction_ids: Collection[int]) -> None:
        """Tie the answer to extractions that are not its sources, before any step or draft that may repeat them."""
        answers.record_dependencies(self.answer_id, extraction_ids)

    def depend_on_history(self, request: AnswerRequest) -> None:
        answers.record_history(self.answer_id, request.history_dependencies)

    def describe(self, query: str, settings: dict[str, Any], runners_up: Sequence[Passage] = ()) -> None:
        """Store how the answer is made, for its receipt and its reviewer."""
        answers.record_method(self.answer_id, query, settings, runners_up)

    def add_sources(self, passages: Sequence[Passage]) -> list[int]:
        """Store and audit these passages, and return the numbers by which drafts cite them.

        A passage that an earlier call added keeps its number.
        """
        known = {(each.chunk_id, each.start, each.end): number for number, each in enumerate(self._originals)}
        first, numbers = len(self._originals), []
        for passage in passages:
            numbers.append(known.get((passage.chunk_id, passage.start, passage.end), len(self._originals)))
            if numbers[-1] == len(self._originals):
                self._originals.append(passage)
                self.sources.append(without_prompt_injection(passage))
        if not first or self._originals[first:]:
            self._record_sources(self._originals[first:])
        return numbers

    def begin(self, request: AnswerRequest, writer: str, step: str) -> None:
        """Take the request on, for a strategy that reads documents by other means than search."""
        self.writer = writer
        self.depend_on_history(request)
        self.step(step)
        self.describe(request.question, {"writer": writer, "intent": request.intent})

    def placed(self, blocks: Sequence[Block]) -> list[Block]:
        """Add the blocks' passages as sources, and return the blocks with their numbers."""
        numbers = self.add_sources([block.passage for block in blocks]) if blocks else []
        return [replace(block, source=number) for block, number in zip(blocks, numbers, strict=True)]

    def note_time(self, name: str) -> None:
        """Record the milliseconds since the start, the first time that this name is given."""
        self._timings.setdefault(name, round(1000 * (time.monotonic() - self._started)))

    def show(self, draft: Draft) -> None:
        """Send the draft to the asker. Added words go at once, to be stored in a batch; any other is stored first."""
        if draft == self._shown:
            self.check_for_stop()
        elif added := self._words_added_by(draft):
            self._shown, self._last_number = draft, self._last_number + 1
            words.send(self.answer_id, self._last_number, added)
            self.check_for_stop()
        else:
            self._record(draft)
            if draft.text:
                self.note_time("first_text_ms")

    def finish(self, draft: Draft) -> None:
        """End the answer with its last draft, which has been shown. One with no text is a refusal."""
        outcome = Answer.Outcome.ANSWERED if draft.text else Answer.Outcome.NOT_FOUND
        if not draft.text:
            refusal = draft.with_text(gettext("I could not find an answer in the documents that you can read."))
            self._record(refusal)
            if closest := self.closest:
                span = max(closest.start, closest.surroundings.start), min(closest.end, closest.surroundings.end)
                answers.record_closest(self.answer_id, closest.source, span, closest.passage.quote(*span))
        elif self._shown != self._recorded:  # Its last words may hold links.
            self._record(self._shown)
        self.note_time("total_ms")
        metrics.ANSWER_SECONDS.labels(self.writer, outcome).observe(self._timings["total_ms"] / 1000)
        fields = {"outcome": outcome, "writer": self.writer, "timings": self._timings}
        answers.end_answer(self.answer_id, Answer.Status.DONE, **fields)

    def _record_sources(self, passages: Sequence[Passage]) -> None:
        self._last_number = self._stored_number = answers.append_sources(self.answer_id, passages)

    def _record(self, draft: Draft) -> None:
        number = answers.record_draft(self.answer_id, draft, self._originals, self.writer)
        self._last_number = self._stored_number = number
        self._shown, self._recorded, self._recorded_writer = draft, draft, self.writer

    def _words_added_by(self, draft: Draft) -> str:
        """Return the text that the draft adds, if it changes nothing else and may be sent before it is stored."""
        shown, added = self._shown, draft.text[len(self._shown.text) :]
        # Only an answer with stored text is given the event that takes unstored words back.
        may_run_ahead = shown.text and self._last_number - self._stored_number < answers.MAX_UNSTORED - 1
        fits = len(added) <= words.MAX_WORD_CHARS and clean(added) == added
        only_adds = self.writer == self._recorded_writer and draft == shown.with_text(added)
        return added if may_run_ahead and fits and only_adds else ""
