"""Short calls to the language model, such as rewriting a query. Callers can go on without a reply."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from django.utils.translation import gettext

from knowledge.llm.protocol import ChatModel, Completion, ModelFailure
from knowledge.llm.reasoning import without_reasoning
from ragsite.text import clean

logger = logging.getLogger(__name__)

PATIENCE_S = 30


@dataclass
class AuxiliaryLLM:
    model: ChatModel
    patience_s: float = PATIENCE_S
    on_tick: Callable[[], None] = lambda: None  # May raise, to stop the work.
    failure: str = ""  # Once it has failed, it is not asked again: the asker is waiting.

    def ask(self, instruction: str, content: str, max_tokens: int = 200) -> str:
        """Return the reply, or an empty string if the model fails or takes too long."""
        if self.failure:
            return ""
        prompt = [{"role": "system", "content": instruction}, {"role": "user", "content": content}]
        completion, deadline = Completion(), time.monotonic() + self.patience_s
        try:
            with closing(self.model.complete(prompt, max_tokens)) as completions:
                for completion in completions:  # noqa: B007 - the last is the whole reply.
                    self.on_tick()
                    if time.monotonic() > deadline:
                        raise ModelFailure(gettext("did not reply in time"))
            if completion.finish_reason is None:
                raise ModelFailure(gettext("broke off before the end"))
        except ModelFailure as failure:
            self.failure = gettext("The language model {failure}.").format(failure=failure)
            logger.warning("%s", self.failure)
            return ""
        return without_reasoning(clean(completion.text), True).strip()
