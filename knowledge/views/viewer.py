"""The text view of an extraction: its blocks, with one range of text marked."""

import datetime
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils import timezone

from knowledge.models import Extraction
from knowledge.text.blocks import TABLE_KINDS, Kind
from knowledge.text.layout import Span, page_at

WINDOW = 400  # Blocks shown at once. A long document is paged through.
MAX_LEVEL = 3


class Marked(NamedTuple):
    before: str
    mark: str
    after: str


@dataclass
class Row:
    is_header: bool
    cells: list[Marked]


@dataclass
class Part:
    """A block, or a whole table."""

    kind: str
    level: int
    new_page: int | None
    text: Marked | None = None
    marker: str = ""
    rows: list[Row] = field(default_factory=list)


@dataclass
class DocumentView:
    extraction: Extraction
    parts: list[Part]
    page: int | None  # Of the mark.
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


def view_of(extraction: Extraction, mark: tuple[int, int] = (0, 0), first: int | None = None) -> DocumentView:
    """Return a window of blocks that starts at `first`, or by default is centred on the mark."""
    spans = extraction.laid_out_spans()
    if first is None:
        first = bisect_left(spans, mark[0], key=lambda span: span.end) - WINDOW // 2
    first = max(0, min(first, len(spans) - WINDOW))
    shown = spans[first : first + WINDOW]
    if shown and shown[0].kind == Kind.ROW:
        shown[:0] = [span for span in spans[:first] if span.kind == Kind.HEADER_ROW][-1:]
    return DocumentView(
        extraction,
        _parts(extraction, shown, mark),
        page=page_at(extraction.page_starts, mark[0]) if mark[1] else None,
        earlier=max(0, first - WINDOW) if first else None,
        later=first + WINDOW if first + WINDOW < len(spans) else None,
    )


def _parts(extraction: Extraction, spans: list[Span], mark: tuple[int, int]) -> list[Part]:
    text = extraction.text

    def marked(start: int, end: int) -> Marked:
        left, right = (min(max(edge, start), end) for edge in mark)
        return Marked(text[start:left], text[left:right], text[right:end])

    parts: list[Part] = []
    shown_page = None
    for span in spans:
        page = page_at(extraction.page_starts, span.start)
        if span.kind != Kind.ROW or not parts or not parts[-1].rows:
            kind = "table" if span.kind in TABLE_KINDS else span.kind
            parts.append(Part(kind, min(span.level, MAX_LEVEL), page if page != shown_page else None))
            shown_page = page
        if span.kind in TABLE_KINDS:
            parts[-1].rows.append(Row(span.kind == Kind.HEADER_ROW, [marked(*cell) for cell in span.cell_ranges()]))
        elif span.kind == Kind.ITEM:
            marker = text[span.start : span.end].partition(" ")[0]
            parts[-1].marker = "•" if marker in {"-", "*"} else marker
            parts[-1].text = marked(min(span.start + len(marker) + 1, span.end), span.end)
        else:
            parts[-1].text = marked(span.start, span.end)
    return parts
