"""A stretch of a laid-out text, with the blocks and marks that lie in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.text.blocks import Mark
from knowledge.text.layout import Span


@dataclass(frozen=True)
class Surroundings:
    """Offsets are those of the whole text. The first and the last span may reach beyond `text`."""

    start: int
    text: str
    spans: Sequence[Span]
    marks: Sequence[Mark] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def text_between(self, start: int, end: int) -> str:
        return self.text[max(start - self.start, 0) : max(end - self.start, 0)]

    def text_of(self, span: Span) -> str:
        return self.text_between(span.start, span.end)

    def holds(self, span: Span) -> bool:
        return self.start <= span.start and span.end <= self.end
