"""What Ragsite needs from a chat model."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

from django.utils.translation import gettext

TICK_S = 0.06  # Tokens are passed on in batches this far apart.

Prompt = list[dict[str, str]]


@dataclass
class Completion:
    """What a chat model has said so far."""

    text: str = ""
    finish_reason: str | None = None
    prompt_tokens: int | None = None


class ChatModel(Protocol):
    kind: str
    name: str

    def warm_up(self) -> None: ...

    def context_tokens(self) -> int: ...

    def answer_tokens(self) -> int: ...

    def complete(self, prompt: Prompt, max_tokens: int) -> Generator[Completion, None, None]:
        """Yield the completion so far at every tick, even with no new text, so that the caller can always stop."""


class ModelFailure(Exception):
    """The message finishes the sentence "The language model …", and is shown to the asker."""


class PromptTooLong(ModelFailure):
    def __init__(self) -> None:
        super().__init__(gettext("could not take in the sources"))
