from collections.abc import Generator
from typing import Protocol

from chat.answering.request import AnswerRequest
from chat.answering.run import AnswerRun
from chat.text.drafts import Draft


class AnswerStrategy(Protocol):
    def accepts(self, request: AnswerRequest) -> bool:
        """Return whether the request is of this strategy's kind. It is asked for every request, so it must be quick."""

    def answer(self, request: AnswerRequest, run: AnswerRun) -> Generator[Draft, None, None]:
        """Set `run.writer` and yield ever fuller drafts, which cite the numbers from `run.add_sources`.

        A last draft with no text is a refusal. Yielding nothing, before any source is added, passes the request on
        to the next strategy. Closing the generator stops the work.
        """
