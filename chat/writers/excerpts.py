"""Split passages into sentences and rows, which the checker cites and conflicts are found between."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chat.quoting.cutting import KEYWORDS_LINE
from chat.text.drafts import Check, Draft
from chat.text.markdown import escape
from knowledge.index.embedding_models import active_space, reranker_of
from knowledge.retrieval.passages import Passage
from knowledge.text.blocks import TABLE_KINDS, Kind
from knowledge.text.layout import CELL_SEPARATOR
from knowledge.text.sentences import sentence_spans

_LIST_MARKER = re.compile(r"(?:[-*•]|\d{1,3}[.)]) ")
_LINE = re.compile(r"[^\n]+")
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)\W{0,2}\d[\d.,]*(?: ?\S+)?")


@dataclass(frozen=True)
class Excerpt:
    """A sentence or a table row. Offsets are within the passage's body."""

    source: int
    passage: Passage
    start: int
    end: int
    table_header: str = ""
    is_row: bool = False  # Its table may have no header.

    @property
    def text(self) -> str:
        return self.passage.body[self.start : self.end]

    @property
    def span(self) -> tuple[int, int]:
        """Return the offsets in the extraction's text."""
        return self.passage.start + self.start, self.passage.start + self.end

    @property
    def prose(self) -> str:
        """Return the text, with a table row as `name: value` pairs, which models read better."""
        if not self.table_header:
            return self.text
        pairs = zip(self.table_header.split(CELL_SEPARATOR), self.text.split(CELL_SEPARATOR), strict=False)
        return ", ".join(f"{name}: {value}" for name, value in pairs if value.strip()) + "."


def excerpts_of(source: int, passage: Passage) -> list[Excerpt]:
    excerpts, header = [], passage.table_header
    lines = list(_LINE.finditer(passage.body))
    kinds = _stored_kinds(passage, lines) if passage.surroundings else _guessed_kinds(passage)
    for line, kind, following in zip(lines, kinds, [*kinds[1:], None], strict=False):
        if kind == Kind.HEADER_ROW and following == Kind.ROW:
            header = line[0]
        elif kind in TABLE_KINDS:
            excerpts.append(Excerpt(source, passage, *line.span(), header if kind == Kind.ROW else "", is_row=True))
        else:
            header = ""
            excerpts += [Excerpt(source, passage, *span) for span in sentence_spans(passage.body, *line.span())]
    return [each for each in excerpts if not KEYWORDS_LINE.match(passage.body, each.start)]


def _stored_kinds(passage: Passage, lines: Sequence[re.Match[str]]) -> list[Kind]:
    """Return the kind of the block that each line lies in."""
    assert passage.surroundings
    spans = [span for span in passage.surroundings.spans if span.start < span.end]
    indexes = (bisect_right(spans, passage.start + line.start(), key=lambda span: span.start) for line in lines)
    return [spans[index - 1].kind if index else Kind.PARAGRAPH for index in indexes]


def _guessed_kinds(passage: Passage) -> list[Kind]:
    """Return each line's kind by its looks. A first row with a figure in it is no header, unless that is a year."""
    kinds: list[Kind] = []
    for block in re.finditer(r"[^\n]+(?:\n[^\n]+)*", passage.body):
        lines = block[0].split("\n")
        if passage.table_header and not kinds:
            kinds += [Kind.ROW] * len(lines)
        elif len(lines) > 1 and all(CELL_SEPARATOR in line for line in lines):
            has_figure = any(map(_FIGURE.fullmatch, lines[0].split(CELL_SEPARATOR)))
            kinds += [Kind.ROW if has_figure else Kind.HEADER_ROW, *[Kind.ROW] * (len(lines) - 1)]
        else:
            kinds += [Kind.PARAGRAPH] * len(lines)
    return kinds


def rerank_scores(query: str, excerpts: Sequence[Excerpt]) -> list[float]:
    texts = [f"{excerpt.passage.place}. {excerpt.prose}" for excerpt in excerpts]
    return reranker_of(active_space()).score(query, texts)


def without_spans(passage: Passage, spans: Sequence[tuple[int, int]]) -> Passage:
    """Overwrite the spans with line breaks, so that offsets hold and no excerpt reaches across them."""
    body = passage.body
    for span in spans:
        start, end = (min(max(edge, 0), len(body)) for edge in span)
        body = body[:start] + "\n" * (end - start) + body[end:]
    return replace(passage, body=body)


def add_excerpt(draft: Draft, excerpt: Excerpt) -> Draft:
    draft = draft.with_text("\n\n" if draft.text else "")
    claim_start = len(draft.text)
    draft = draft.with_text(_as_table(excerpt) if excerpt.table_header else _as_prose(excerpt.text))
    draft = draft.with_citation(excerpt.source, *excerpt.span, (claim_start, len(draft.text)))
    draft = replace(draft, checks=(*draft.checks, Check(claim_start, len(draft.text))))  # A quotation is confirmed.
    return draft.with_text(" |" if excerpt.table_header else "")


def _as_prose(text: str) -> str:
    lines = []
    for line in text.split("\n"):
        marker = _LIST_MARKER.match(line)
        kept = marker[0].replace("•", "-") if marker and "\n" in text else ""
        lines.append(kept + escape(line[marker.end() if marker else 0 :].strip()))
    return "\n".join(lines)


def _as_table(excerpt: Excerpt) -> str:
    """Format a row under its header. The last cell is left open, so that the marker falls inside it."""
    names, values = (row.split(CELL_SEPARATOR) for row in (excerpt.table_header, excerpt.text))
    width = max(len(names), len(values))
    names, values = ([*map(escape, cells), *[""] * (width - len(cells))] for cells in (names, values))
    return f"| {' | '.join(names)} |\n|{' --- |' * width}\n| {' | '.join(values)}"
