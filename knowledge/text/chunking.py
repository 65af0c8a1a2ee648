"""Cuts a laid-out text into passages that follow its headings, paragraphs and sentences."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from knowledge.text.blocks import TABLE_KINDS, Kind
from knowledge.text.cells.units import stated_in
from knowledge.text.layout import Layout, Span
from knowledge.text.sentences import sentence_spans

CountTokens = Callable[[str], int]

TARGET_TOKENS = 160
OVERLAP_TOKENS = 40
MAX_UNIT_LINE = 100  # Characters.
MAX_PIECE_LENGTH = 4000  # Characters. A tokenizer may count any unknown run, however long, as one token.
MAX_TOKEN_LENGTH = 10  # Characters, on average. It bounds the passages of a script that the tokenizer does not know.


@dataclass(frozen=True)
class Slice:
    start: int
    end: int
    headings: tuple[str, ...]
    context: str  # Title and headings, shortened if need be: what is embedded ahead of the text.
    table_header: str  # Set where the slice starts below the first row of a table.


@dataclass(frozen=True)
class _Unit:
    """The smallest piece that is kept together: a sentence, a row or a line of code."""

    start: int
    end: int
    tokens: int
    block: int
    is_row: bool
    table_header: str


def searchable_text(context: str, table_header: str, text: str) -> str:
    return "\n".join(part for part in (context, table_header, text) if part)


def split(
    layout: Layout,
    title: str,
    count: CountTokens,
    limit: int,
    target: int = TARGET_TOKENS,
    overlap: int = OVERLAP_TOKENS,
) -> list[Slice]:
    """Split a text into slices, each with a `searchable_text` of at most `limit` tokens."""
    splitter = _Splitter(layout.text, count, limit, target, overlap)
    return [piece for headings, spans in _sections(layout) for piece in splitter.split_section(title, headings, spans)]


def _sections(layout: Layout) -> Iterator[tuple[tuple[str, ...], list[Span]]]:
    path: list[Span] = []
    body: list[Span] = []

    def headings() -> tuple[str, ...]:
        return tuple(layout.text[heading.start : heading.end] for heading in path)

    spans = [span for span in layout.spans if span.kind not in (Kind.PICTURE, Kind.PROPERTIES)]
    for span, following in zip(spans, [*spans[1:], None], strict=False):
        if span.kind != Kind.HEADING:
            body.append(span)
            continue
        # A heading with nothing under it is content: it would be in no slice otherwise.
        is_bare = following is None or (following.kind == Kind.HEADING and following.level <= span.level)
        parents = [heading for heading in path if heading.level < span.level]
        if body and not (is_bare and parents == path):
            yield headings(), body
            body = []
        path = parents if is_bare else [*parents, span]
        if is_bare:
            body.append(span)
    if body:
        yield headings(), body
    if properties := [span for span in layout.spans if span.kind == Kind.PROPERTIES]:
        yield (), properties


@dataclass
class _Splitter:
    text: str
    count: CountTokens
    limit: int
    target: int
    overlap: int

    def split_section(self, title: str, headings: tuple[str, ...], spans: list[Span]) -> Iterator[Slice]:
        context = self._context(title, headings)
        room = self.limit - self.count(context + "\n")
        units = list(self._units(spans, room))
        first = fresh = 0  # Units from `first` up to `fresh` repeat the end of the slice before.
        while fresh < len(units):
            end = self._fill(units, first, fresh, room)
            # Tokens do not add up exactly across a join, so the whole is counted again.
            while not self._fits(context, units[first:end]) and end - first > 1:
                first, end = (first, end - 1) if end - fresh > 1 else (first + 1, end)
            yield Slice(units[first].start, units[end - 1].end, headings, context, units[first].table_header)
            first, fresh = self._overlap_start(units, first, end), end

    def _context(self, title: str, headings: tuple[str, ...]) -> str:
        parts = list(dict.fromkeys(filter(None, (title, *headings))))
        allowance = self.limit // 4
        while len(parts) > 2 and self.count(" > ".join(parts)) > allowance:
            del parts[1]  # The title and the nearest heading say the most.
        if self.count(" > ".join(parts)) > allowance:
            parts = [self._cut(part, allowance // len(parts)) for part in parts]
        return " > ".join(parts)

    def _cut(self, text: str, tokens: int) -> str:
        text = text[:MAX_PIECE_LENGTH]
        while text and self.count(text) > tokens:
            text = text[: len(text) * 4 // 5].rstrip()
        return text

    def _units(self, spans: list[Span], room: int) -> Iterator[_Unit]:
        header = ""
        for block, span in enumerate(spans):
            if span.kind != Kind.ROW:
                header = ""
            is_row = span.kind in TABLE_KINDS
            # The margin is for the line breaks that join context, header and text.
            allowance = room - (self.count(header) if header else 0) - 2
            ranges = [(span.start, span.end)] if is_row else sentence_spans(self.text, span.start, span.end)
            for start, end in ranges:
                for piece in self._pieces(start, end, allowance):
                    yield _Unit(*piece, block, is_row, header)
            if span.kind == Kind.HEADER_ROW:
                header = self._cut(
                    f"{self._unit_line(spans, block)} {self.text[span.start : span.end]}".strip(), room // 3
                )

    def _unit_line(self, spans: list[Span], header: int) -> str:
        """Return a line such as "(in thousands)" from just above a table, which its later passages need too."""
        above = spans[header - 1] if header else None
        text = self.text[above.start : above.end] if above and above.kind == Kind.PARAGRAPH else ""
        return (
            text
            if len(text) <= MAX_UNIT_LINE and not re.search(r"[1-9|\n]", text) and stated_in(text).scale > 1
            else ""
        )

    def _pieces(self, start: int, end: int, allowance: int) -> Iterator[tuple[int, int, int]]:
        """Yield (start, end, tokens) for a range, halving it, at a space if possible, until each piece fits."""
        if end - start <= MAX_PIECE_LENGTH:
            tokens = max(self.count(self.text[start:end]), (end - start) // MAX_TOKEN_LENGTH)
            if tokens <= allowance or end - start == 1:
                yield start, end, tokens
                return
        middle = (start + end) // 2
        space = self.text.rfind(" ", start + (end - start) // 4 + 1, middle + 1)
        cut = space if space > start else middle
        for left, right in ((start, cut), (cut, end)):
            piece = self.text[left:right]
            if piece.strip():
                left += len(piece) - len(piece.lstrip())
                yield from self._pieces(left, left + len(piece.strip()), allowance)

    def _fill(self, units: Sequence[_Unit], first: int, fresh: int, room: int) -> int:
        """Return the index at which the slice ends. It takes at least one unit that no slice has yet."""
        target = min(self.target, room)
        ahead = units[fresh : fresh + room]
        size, end = sum(unit.tokens for unit in units[first:fresh]), fresh
        # Running a little over is better than leaving a scrap as the section's last slice.
        if size + sum(unit.tokens for unit in ahead) <= min(room, target * 5 // 4):
            return fresh + len(ahead)
        for _, members in groupby(ahead, key=lambda unit: unit.block):
            block = list(members)
            if end > fresh and size >= target // 2 and size + sum(unit.tokens for unit in block) > target:
                return end
            for unit in block:
                if end > fresh and size + unit.tokens > target:
                    return end
                size, end = size + unit.tokens, end + 1
        return end

    def _fits(self, context: str, units: Sequence[_Unit]) -> bool:
        text = self.text[units[0].start : units[-1].end]
        return self.count(searchable_text(context, units[0].table_header, text)) <= self.limit

    def _overlap_start(self, units: Sequence[_Unit], first: int, end: int) -> int:
        start, size = end, 0
        # Rows stand alone, and their header is repeated instead.
        while start - 1 > first and not units[start - 1].is_row:
            size += units[start - 1].tokens
            if size > self.overlap:
                break
            start -= 1
        return start
