"""The text view of an extraction: its blocks with their links and pictures, and one range of text marked."""

import datetime
from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from django.utils import timezone

from knowledge.models import Extraction
from knowledge.text.blocks import TABLE_KINDS, Kind, Mark, MarkKind
from knowledge.text.layout import Span, page_at, position_at
from knowledge.text.quotes import words_of
from knowledge.views.links import Addresses, Link, ShownPicture
from ragsite.accounts.identity import Reader

WINDOW = 400  # Blocks shown at once. A long document is paged through.
MAX_LEVEL = 3


class Run(NamedTuple):
    """A stretch of text that looks the same throughout."""

    text: str
    is_marked: bool = False
    is_code: bool = False
    link: Link | None = None


@dataclass
class Row:
    is_header: bool
    cells: list[list[Run]]


@dataclass
class Part:
    """A block, or a whole table."""

    kind: str
    level: int
    new_page: int | None
    new_position: str
    label: str = ""  # The marker of an item, or the language of code.
    runs: list[Run] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    picture: ShownPicture | None = None


@dataclass
class DocumentView:
    extraction: Extraction
    parts: list[Part]
    page: int | None  # Of the mark.
    position: str
    earlier: int | None  # The block at which the window before this one starts.
    later: int | None

    @property
    def is_current(self) -> bool:
        document = self.extraction.version.document
        return document.versions.filter(pk=self.extraction.version_id, extractions__live_for=document).exists()

    @property
    def superseded_on(self) -> datetime.date | None:
        document = self.extraction.version.document
        date = document.superseded_from if document.superseded_by_id else None
        return date if date and date <= timezone.localdate() else None


def view_of(
    reader: Reader, extraction: Extraction, own_url: str, mark: tuple[int, int] = (0, 0), first: int | None = None
) -> DocumentView:
    """Return a window of blocks that starts at `first`, or by default is centred on the mark."""
    spans = extraction.laid_out_spans()
    if first is None:
        first = bisect_left(spans, mark[0], key=lambda span: span.end) - WINDOW // 2
    first = max(0, min(first, len(spans) - WINDOW))
    shown = spans[first : first + WINDOW]
    if shown and shown[0].kind == Kind.ROW:
        above = next((span for span in reversed(spans[:first]) if span.kind != Kind.ROW), None)
        shown[:0] = [above] if above and above.kind == Kind.HEADER_ROW else []
    return DocumentView(
        extraction,
        _Window(reader, extraction, own_url, shown, mark).parts(),
        page=page_at(extraction.page_starts, mark[0]) if mark[1] else None,
        position=position_at(extraction.positions, mark[0]) if mark[1] else "",
        earlier=max(0, first - WINDOW) if first else None,
        later=first + WINDOW if first + WINDOW < len(spans) else None,
    )


def view_of_page(reader: Reader, extraction: Extraction, own_url: str, page: int) -> DocumentView:
    """Return the blocks that start or end on a page, up to a window of them."""

    def is_on_page(span: Span) -> bool:
        return page in {page_at(extraction.page_starts, edge) for edge in (span.start, max(span.start, span.end - 1))}

    numbered = [(index, span) for index, span in enumerate(extraction.laid_out_spans()) if is_on_page(span)]
    parts = _Window(reader, extraction, own_url, [span for _, span in numbered[:WINDOW]], (0, 0)).parts()
    return DocumentView(extraction, parts, None, "", None, later=numbered[WINDOW][0] if numbered[WINDOW:] else None)


def range_of_anchor(extraction: Extraction, anchor: str) -> tuple[int, int]:
    """Return the block that has this anchor, or the heading that a site generator would give it, or (0, 0)."""
    spans = [span for span in extraction.laid_out_spans() if span.start < span.end]
    for mark in extraction.laid_out_marks():
        if mark.kind == MarkKind.ANCHOR and mark.target == anchor and spans:
            span = spans[min(bisect_left(spans, mark.start, key=lambda span: span.end), len(spans) - 1)]
            return span.start, span.end
    headings = (span for span in spans if span.kind == Kind.HEADING)
    named = (span for span in headings if _letters(extraction.text[span.start : span.end]) == _letters(anchor))
    return next(((span.start, span.end) for span in named), (0, 0))


def _letters(text: str) -> str:
    return "".join(words_of(text.casefold()))


class _Window:
    def __init__(
        self, reader: Reader, extraction: Extraction, own_url: str, spans: list[Span], mark: tuple[int, int]
    ) -> None:
        self.extraction, self.spans, self.mark = extraction, spans, mark
        self.marks = [each for each in extraction.laid_out_marks() if each.kind != MarkKind.ANCHOR]
        shown = (each for span in spans for each in self._marks_in(span.start, span.end))
        links = [each.target for each in shown if each.kind == MarkKind.LINK]
        pictures = [span.target for span in spans if span.kind == Kind.PICTURE]
        self.addresses = Addresses(reader, extraction, own_url, links, pictures)

    def parts(self) -> list[Part]:
        parts: list[Part] = []
        page, position = None, ""
        for span in self.spans:
            if span.kind == Kind.PICTURE:
                picture = self.addresses.picture(span.target, span.label)
                parts.append(Part(span.kind, min(span.level, MAX_LEVEL), None, "", picture=picture))
                continue
            if span.kind != Kind.ROW or not parts or not parts[-1].rows:
                before = (page, position)
                page = page_at(self.extraction.page_starts, span.start)
                position = position if span.cell_lengths else position_at(self.extraction.positions, span.start)
                kind = "table" if span.kind in TABLE_KINDS else span.kind
                news = (page if page != before[0] else None, position if position != before[1] else "")
                parts.append(Part(kind, min(span.level, MAX_LEVEL), *news, span.label))
            self._fill(parts[-1], span)
        return parts

    def _fill(self, part: Part, span: Span) -> None:
        if span.kind in TABLE_KINDS:
            part.rows.append(Row(span.kind == Kind.HEADER_ROW, [self._runs(*cell) for cell in span.cell_ranges()]))
        elif span.kind == Kind.ITEM:
            marker = self.extraction.text[span.start : span.end].partition(" ")[0]
            part.label = "•" if marker in {"-", "*"} else marker
            part.runs = self._runs(min(span.start + len(marker) + 1, span.end), span.end)
        else:
            part.runs = self._runs(span.start, span.end)

    def _runs(self, start: int, end: int) -> list[Run]:
        marks = self._marks_in(start, end)
        edges = {start, end, *self.mark, *(edge for mark in marks for edge in (mark.start, mark.end))}
        runs, active, following = [], list[Mark](), 0
        for left, right in pairwise(sorted(edge for edge in edges if start <= edge <= end)):
            while following < len(marks) and marks[following].start <= left:
                active, following = [*active, marks[following]], following + 1
            active = [mark for mark in active if mark.end > left]
            link = next((self.addresses.link(mark.target) for mark in active if mark.kind == MarkKind.LINK), None)
            is_code = any(mark.kind == MarkKind.CODE for mark in active)
            runs.append(Run(self.extraction.text[left:right], self.mark[0] <= left < self.mark[1], is_code, link))
        return runs

    def _marks_in(self, start: int, end: int) -> list[Mark]:
        first, last = (bisect_left(self.marks, edge, key=lambda mark: mark.start) for edge in (start, end))
        return self.marks[first:last]
