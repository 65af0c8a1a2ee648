"""Reads WebVTT and SRT as a transcript: a paragraph for each speaker's turn, with its time as its position."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from knowledge.parsing.decoding import read_text
from knowledge.parsing.reading import Context, Reading
from knowledge.parsing.subtitles.cues import Line, cues_in
from knowledge.parsing.subtitles.repeats import without_repeats
from knowledge.parsing.subtitles.speakers import turns_of
from knowledge.text.blocks import Block, Kind
from knowledge.text.sentences import sentence_spans
from ragsite.text import clean

PARAGRAPH_LENGTH = 500  # Characters. A longer turn is cut between sentences, so that a time is near its words.
PARAGRAPH_SECONDS = 60
MAX_SENTENCE_LENGTH = 800  # Automatic captions may have no punctuation, and are then cut between cues.
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]{2}")


def read(path: Path, context: Context) -> Reading:
    cues = without_repeats(cues_in(clean(read_text(path, context)), context))
    return Reading([block for speaker, lines in turns_of(cues) for block in _paragraphs(speaker, lines)])


def _paragraphs(speaker: str, lines: list[Line]) -> Iterator[Block]:
    text, starts = _joined(lines)

    def seconds_at(offset: int) -> int:
        return lines[bisect_right(starts, offset) - 1].seconds

    cuts = [0]
    for start, end in _pieces(text, starts):
        is_full = end - cuts[-1] > PARAGRAPH_LENGTH or seconds_at(start) - seconds_at(cuts[-1]) > PARAGRAPH_SECONDS
        if is_full and start > cuts[-1]:
            cuts.append(start)
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        time, words = _as_time(seconds_at(start)), text[start:end]
        yield Block(
            Kind.PARAGRAPH,
            f"{speaker}: {words}" if speaker else words,
            position=f"{time}, {speaker}" if speaker else time,
        )


def _joined(lines: list[Line]) -> tuple[str, list[int]]:
    """Return the lines as one text, and where each starts in it."""
    pieces: list[str] = []
    starts, length = [], 0
    for line in lines:
        gap = " " if pieces and not _UNSPACED.match(pieces[-1][-1] + line.text[0]) else ""
        starts.append(length + len(gap))
        pieces.append(gap + line.text)
        length += len(pieces[-1])
    return "".join(pieces), starts


def _pieces(text: str, starts: list[int]) -> Iterator[tuple[int, int]]:
    """Yield the ranges that no paragraph splits: sentences, or the lines of one that is too long."""
    for start, end in sentence_spans(text):
        inner = starts[bisect_right(starts, start) : bisect_right(starts, end - 1)]
        cuts = [start, *(inner if end - start > MAX_SENTENCE_LENGTH else ())]
        yield from zip(cuts, [*cuts[1:], end], strict=True)


def _as_time(seconds: int) -> str:
    minutes, second = divmod(seconds, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
