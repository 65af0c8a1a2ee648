"""Writes a block as Markdown, under the headings that govern it, with a citation for each unbroken stretch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chat.quoting.blocks import Block
from chat.quoting.cutting import is_warning
from chat.text.drafts import Check, Draft
from chat.text.markdown import escape, fenced, link
from knowledge.text.addresses import external_address, local_address
from knowledge.text.blocks import TABLE_KINDS, Kind, Mark, MarkKind
from knowledge.text.layout import Span
from knowledge.text.surroundings import Surroundings
from knowledge.text.terms import terms_of

MAX_HEADINGS = 3  # The nearest.
_LIST_MARKER = re.compile(r"(?P<number>\d{1,9}[.)]) |[^\w\s(\[] ")


def add_block(draft: Draft, block: Block, with_title: bool = False) -> Draft:
    """Append the block. With `with_title`, its document is named too, as when another's block is beside it."""
    title = set(terms_of(block.passage.title))
    names = [name for name in dict.fromkeys(block.passage.headings) if set(terms_of(name)) != title][-MAX_HEADINGS:]
    if caption := " › ".join(filter(None, [block.passage.title if with_title else "", *names])):
        line = f"#### {escape(caption).rstrip('# ')}"
        if re.findall(r"(?m)^#### .*", draft.text)[-1:] != [line]:
            draft = draft.with_paragraph(line)
    spans, writer = quoted_spans(block), _Markdown(block)
    start = claim_start = None
    for index, (span, following) in enumerate(zip(spans, [*spans[1:], None], strict=True)):
        gap, text = writer.piece(span, spans[index - 1] if index else None)
        draft = draft.with_text(gap if draft.text else "")
        if span.kind == Kind.HEADER_ROW and following:  # A row's citation is the row alone.
            draft = draft.with_text(text)
            continue
        start, claim_start = (span.start, len(draft.text)) if start is None else (start, claim_start)
        draft = draft.with_text(text)
        if following is None or not _runs_into(span, following, block.surroundings):
            claim = (claim_start or 0, len(draft.text))
            draft = draft.with_citation(block.source, start, span.end, claim)
            draft, start = replace(draft, checks=(*draft.checks, Check(*claim))), None
        draft = draft.with_text(" |" if span.kind in TABLE_KINDS else "")
    return draft


def quoted_spans(block: Block) -> list[Span]:
    """Return what is shown of a block. A warning that stands before a command stays before it."""
    surroundings, spans = block.surroundings, list(block.spans)
    extra = [each for each in block.qualifiers if not any(span.start <= each.start < span.end for span in spans)]
    spans = sorted([*spans, *extra], key=lambda span: span.start) if block.has(Kind.CODE) else [*spans, *extra]
    return [span for span in spans if surroundings.holds(span)]


def _adjoin(span: Span, following: Span, surroundings: Surroundings) -> bool:
    return span.end <= following.start and not surroundings.text_between(span.end, following.start).strip()


def _runs_into(span: Span, following: Span, surroundings: Surroundings) -> bool:
    is_set_apart = any(
        each.kind in TABLE_KINDS or (is_warning(each, surroundings) and not each.level) for each in (span, following)
    )
    return _adjoin(span, following, surroundings) and (not is_set_apart or span.kind == following.kind == Kind.ROW)


class _Markdown:
    """Writes a block's spans in turn, and keeps track of the list items that they are inside."""

    def __init__(self, block: Block) -> None:
        self.block, self.surroundings = block, block.surroundings
        self.open_items: list[tuple[int, int]] = []  # The level of each, and the width of its marker.
        self.starts = {span.start for span in self.surroundings.spans}

    def piece(self, span: Span, previous: Span | None) -> tuple[str, str]:
        """Return the gap before the span, and its Markdown."""
        if previous and previous.end <= span.start not in self.starts and _adjoin(previous, span, self.surroundings):
            return " ", self._inline(span.start, span.end)
        self.open_items = [item for item in self.open_items if item[0] < span.level]
        indent = " " * sum(width for _, width in self.open_items)
        text = self._text(span, previous)
        gap = "\n" if previous and self._is_tight(previous, span, text) else "\n\n"
        return gap + indent, re.sub(r"\n(?=[^\n])", f"\n{indent}", text)

    def _is_tight(self, previous: Span, span: Span, text: str) -> bool:
        """Return whether the span goes on the next line, with no empty one between."""
        if previous.kind in TABLE_KINDS:
            return span.kind == Kind.ROW
        if is_warning(previous, self.surroundings) or span not in self.block.spans:
            return False
        if previous.kind == Kind.ITEM or previous.level:
            return span.kind not in TABLE_KINDS and (span.kind == Kind.ITEM or bool(self.open_items))
        is_late_step = re.match(r"(?!1[.)])\d+[.)] ", text)  # Only a list that starts at 1 can follow a line of text.
        is_one_statement = all(each.kind == Kind.PARAGRAPH for each in self.block.spans)
        introduces = previous in self.block.lead_in or (previous.kind == Kind.PARAGRAPH != span.kind)
        return (introduces or is_one_statement) and not is_late_step

    def _text(self, span: Span, previous: Span | None) -> str:
        if span.kind == Kind.CODE:
            return fenced(
                self.surroundings.text_of(span), span.label if re.fullmatch(r"[\w+#.-]{1,30}", span.label) else ""
            )
        if span.kind in TABLE_KINDS:
            return self._row(span, previous)
        if span.kind == Kind.ITEM:
            return self._item(span)
        text = self._inline(span.start, span.end)
        return "> " + text.replace("\n", "\n> ") if is_warning(span, self.surroundings) else text

    def _item(self, span: Span) -> str:
        found = _LIST_MARKER.match(self.surroundings.text_of(span)) if span.start in self.starts else None
        text = self._inline(span.start + (found.end() if found else 0), span.end)
        number = found and found["number"]
        if not number and len(self.block.spans) == 1:
            return text
        marker = f"{number or '-'} "
        self.open_items.append((span.level, len(marker)))
        return marker + text

    def _row(self, span: Span, previous: Span | None) -> str:
        """Write a row, whose last cell is left open so that the marker falls inside it. A table needs a header."""
        width = max(len(self.block.cells(each)) for each in self.block.spans if each.kind in TABLE_KINDS)
        cells = [self._inline(*cell, in_table=True) for cell in span.cell_ranges()] or list(
            map(escape, self.block.cells(span))
        )

        def line(cells: Sequence[str]) -> str:
            return f"| {' | '.join([*cells, *[''] * (width - len(cells))])}"

        rule = f" |\n|{' --- |' * width}"
        if span.kind == Kind.HEADER_ROW and span != self.block.body[-1]:
            return line(cells) + rule
        if previous and previous.kind in TABLE_KINDS:
            return line(cells)
        return f"{line(list(map(escape, self.block.header_out_of_reach()[:width])))}{rule}\n{line(cells)}"

    def _inline(self, start: int, end: int, in_table: bool = False) -> str:
        marks = [mark for mark in self.surroundings.marks if mark.start < end and start < mark.end]
        links = [mark for mark in marks if mark.kind == MarkKind.LINK and _leads_somewhere(mark)]
        code = [mark for mark in marks if mark.kind == MarkKind.CODE]
        pieces: list[str] = []
        for left, right, target in _stretches(start, end, links):
            text = "".join(
                _code_span(self.surroundings.text_between(*edges), in_table)
                if mark
                else escape(self.surroundings.text_between(*edges))
                for *edges, mark in _stretches(left, right, code)
            )
            if target and pieces and pieces[-1].endswith("!"):  # It would make the link an image.
                pieces[-1] = pieces[-1][:-1] + "\\!"
            pieces.append(_link(text, self.surroundings.text_between(left, right), target) if target else text)
        return "".join(pieces)


def _stretches(start: int, end: int, marks: Sequence[Mark]) -> Iterator[tuple[int, int, Mark | None]]:
    """Split a range at the edges of these marks."""
    for mark in sorted(marks, key=lambda mark: mark.start):
        left, right = max(mark.start, start), min(mark.end, end)
        if left < right:
            yield from [(start, left, None)] * (start < left)
            yield left, right, mark
            start = right
    yield from [(start, end, None)] * (start < end)


def _leads_somewhere(mark: Mark) -> bool:
    local = local_address(mark.target)
    return bool(external_address(mark.target) or (local and local.path and not re.search("[{}]", mark.target)))


def _link(label: str, words: str, mark: Mark) -> str:
    if (
        mark.target in (words, f"mailto:{words}")
        and external_address(mark.target)
        and re.fullmatch(r"[^\s<>|]+", words)
    ):
        return f"<{words}>"
    return label if words.isdecimal() else link(label, mark.target)  # A number would be read as a citation's marker.


def _code_span(code: str, in_table: bool) -> str:
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", code))])
    code = code.replace("\n", " ").replace("|", "\\|" if in_table else "|")
    return f"{ticks} {code} {ticks}" if "`" in code else f"{ticks}{code}{ticks}"
