"""Token counting, by which passages are cut to fit a model's window."""

import copy
from typing import Any, Protocol


class TokenCounter(Protocol):
    limit: int  # The most tokens of text that the model reads.

    def count(self, text: str) -> int:
        """Return the number of tokens in the whole text, without special tokens."""


class HuggingFaceTokenCounter:
    def __init__(self, tokenizer: Any, window: int) -> None:
        self._tokenizer = copy.deepcopy(tokenizer)  # The model's own must go on truncating.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self.limit = window - len(self._tokenizer.encode("").ids)

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False).ids)
