"""Keeps a reasoning model's thoughts out of its answer."""

import re

_NAMES = ("think", "thinking", "thought", "reasoning")
_OPENINGS = [*(f"<{name}>" for name in _NAMES), "[THINK]"]
_CLOSINGS = [*(f"</{name}>" for name in _NAMES), "[/THINK]"]
TAG = re.compile(f"({'|'.join(map(re.escape, _OPENINGS + _CLOSINGS))})")
_STARTS = {tag[:length] for tag in _OPENINGS + _CLOSINGS for length in range(1, len(tag))}
_LONGEST = max(map(len, _STARTS))


class ReasoningFilter:
    """Sorts a stream into text and thoughts, reading each piece once. A tag may span pieces.

    With `expects_bare`, the chat template has opened the tag, so all is thought until it closes.
    """

    def __init__(self, expects_bare: bool = False) -> None:
        self.text, self.thoughts, self.were_bare = "", "", False
        self._is_inside, self._is_presumed, self._held = expects_bare, expects_bare, ""

    @property
    def has_thoughts(self) -> bool:
        return not self._is_presumed and bool(self.thoughts.strip())

    def add(self, piece: str) -> None:
        *parts, rest = TAG.split(self._held + piece)
        for before, tag in zip(parts[::2], parts[1::2], strict=True):
            self._keep(before)
            if tag in _CLOSINGS and (self._is_presumed or not self._is_inside):
                self.thoughts, self.text = self.thoughts + self.text, ""
                self.were_bare = bool(self.thoughts.strip())
            self._is_inside, self._is_presumed = tag in _OPENINGS, False
        start = max(rest.rfind("<", -_LONGEST), rest.rfind("[", -_LONGEST))
        self._held = rest[start:] if start >= 0 and rest[start:] in _STARTS else ""
        self._keep(rest.removesuffix(self._held))

    def end(self) -> None:
        """Release what was held back, once the model has ended by itself."""
        self._keep(self._held)
        self._held = ""
        if self._is_presumed:  # No tag came, so it did not think this time.
            self.text, self.thoughts = self.thoughts.lstrip(), ""

    def _keep(self, piece: str) -> None:
        if self._is_inside:
            self.thoughts += piece
        else:
            self.text += piece if self.text else piece.lstrip()
