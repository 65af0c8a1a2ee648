"""Cuts passages into blocks, by the structure that the parser found."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from chat.quoting.blocks import Block, Spans, is_step
from knowledge.retrieval.passages import Passage
from knowledge.text.blocks import TABLE_KINDS, Kind
from knowledge.text.layout import Span
from knowledge.text.sentences import sentence_spans
from knowledge.text.surroundings import Surroundings

# In characters.
MAX_PROSE, MAX_LIST, MAX_PROCEDURE, MAX_LEAD_IN, MAX_LABEL, MAX_EXCEPTION = 400, 600, 900, 250, 80, 300
MAX_SENTENCE = 900  # Text without full stops is cut at a space.
_WARNING = re.compile(r"\W{0,4}(?:(?i:warning|caution|danger|important|attention)\W{0,3}[:!]|WARNING|CAUTION|DANGER)|⚠")
_EXCEPTION = re.compile(
    r"\W{0,2}(?:However|Otherwise|Except|Exceptions?|Unless|But|Only|Note:|NOTE:|Note that|Please note|If not"
    r"|Th(?:is|at|ese)(?: \w+)? (?:(?:does|do) not apply|only appl|appl\w+ only|is not|excludes?))\b:?"
)
KEYWORDS_LINE = re.compile(r"(?:Keywords|Tags): [^\n.]*, ")  # They lead to a document, and answer nothing.


def blocks_of(sources: Sequence[Passage], first: int = 0) -> list[Block]:
    """Return each distinct block that these passages hold or touch. `first` is the number of the first source."""
    blocks: dict[tuple[int, int, int], Block] = {}
    for source, passage in enumerate(sources, first):
        for block in blocks_in_section(source, passage):
            if block.start < passage.end and passage.start < block.end and any(map(str.isalnum, block.text)):
                blocks.setdefault((passage.extraction_id, block.start, block.end), block)
    return list(blocks.values())


def blocks_in_section(source: int, passage: Passage) -> list[Block]:
    """Return the blocks of the passage's section, in reading order, as far as its surroundings reach."""
    if passage.surroundings is None:
        return []
    units = _units(_section(passage, passage.surroundings))
    return _joined(_Cutter(source, passage, passage.surroundings, units).blocks())


def is_warning(span: Span, surroundings: Surroundings) -> bool:
    return span.kind == Kind.WARNING or (
        span.kind == Kind.PARAGRAPH and bool(_WARNING.match(surroundings.text_of(span)))
    )


def length_of(spans: Sequence[Span]) -> int:
    return sum(span.end - span.start for span in spans)


def _joined(blocks: Iterable[Block]) -> list[Block]:
    """Join short paragraphs that follow each other, since one seldom stands without the next."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else None
        if last and _is_prose(last) and _is_prose(block) and last.end <= block.start:
            spans = tuple(span for span in block.spans if span.start >= last.end)
            is_next = not block.surroundings.text_between(last.end, spans[0].start).strip()
            if is_next and block.end - last.spans[0].start <= MAX_PROSE:
                joined[-1] = replace(last, body=(*last.body, *spans), qualifiers=block.qualifiers)
                continue
        joined.append(block)
    return joined


def _is_prose(block: Block) -> bool:
    return all(span.kind == Kind.PARAGRAPH and not is_warning(span, block.surroundings) for span in block.spans)


def _section(passage: Passage, surroundings: Surroundings) -> list[Span]:
    def is_text(span: Span) -> bool:
        return span.kind not in (Kind.HEADING, Kind.PROPERTIES)

    spans = [span for span in surroundings.spans if span.kind != Kind.PICTURE]
    before = list(takewhile(is_text, reversed([span for span in spans if span.end <= passage.start])))[::-1]
    after = list(takewhile(is_text, (span for span in spans if span.start >= passage.end)))
    inside = [span for span in spans if span.start < passage.end and passage.start < span.end]
    if any(span.kind == Kind.PROPERTIES for span in inside):
        before = after = []
    # A heading with nothing under it is a passage's text.
    section = [span._replace(kind=Kind.PARAGRAPH, level=0) if span.kind == Kind.HEADING else span for span in inside]
    return [
        span._replace(start=max(span.start, surroundings.start), end=min(span.end, surroundings.end))
        if span.kind != Kind.CODE
        else span
        for span in (*before, *section, *after)
        if surroundings.holds(span) or span in section
    ]


def _units(spans: Sequence[Span], depth: int = 0) -> list[Spans]:
    """Group the spans into lists, tables and single ones. `depth` is the number of list items that they are inside."""
    units: list[Spans] = []
    for span in spans:
        first = units[-1][0] if units else None
        is_nested = span.level > depth
        in_list = (
            first and first.kind == Kind.ITEM and (is_nested or (span.kind == Kind.ITEM and _follows(units[-1], span)))
        )
        in_table = first and first.kind in TABLE_KINDS and span.kind == Kind.ROW
        if in_list or in_table:
            units[-1] += (span,)
        else:
            units.append((span,))
    return units


def _follows(items: Spans, item: Span) -> bool:
    """Return whether the item belongs to this list, and does not start another."""
    return is_step(item) == is_step(items[0]) or item.level > items[0].level


@dataclass
class _Cutter:
    source: int
    passage: Passage
    surroundings: Surroundings
    units: list[Spans]

    def blocks(self) -> Iterator[Block]:
        commands = self._commands()
        for index, unit in enumerate(self.units):
            if self._is_only_a_lead_in(index) or KEYWORDS_LINE.match(self._text(unit[0])):
                continue
            for block in self._cut(unit, self._lead_in(index)):
                qualifiers = (*block.qualifiers, *self._qualifiers(index, block))
                yield replace(block, qualifiers=qualifiers, procedure=(block.acts and commands) or block.procedure)

    def _commands(self) -> Spans:
        """Return a procedure that is written as code with text or steps between, if the section has one."""
        acting = [index for index, (span, *_) in enumerate(self.units) if span.kind == Kind.CODE or is_step(span)]
        if len(acting) < 2 or all(is_step(self.units[index][0]) for index in acting):
            return ()
        return (*self._lead_in(acting[0]), *(span for unit in self.units[acting[0] : acting[-1] + 1] for span in unit))

    def _cut(self, unit: Spans, lead_in: Spans) -> Iterator[Block]:
        block, kind = partial(Block, self.source, self.passage, self.surroundings), unit[0].kind
        if kind == Kind.ITEM:
            yield from self._cut_list(unit, lead_in)
        elif kind in TABLE_KINDS:
            header = unit[:1] if kind == Kind.HEADER_ROW and unit[1:] else ()
            yield from (block((row,), (*self._briefly(lead_in), *header)) for row in unit[len(header) :])
        elif kind == Kind.CODE:
            yield block(unit, lead_in)
        else:
            yield from self._cut_prose(unit[0], lead_in)

    def _cut_prose(self, span: Span, lead_in: Spans) -> Iterator[Block]:
        """Yield runs of whole sentences. Neighbours share one, so that a sentence is seen with the one before it."""
        sentences, first = self._sentences(span), 0
        while first < len(sentences):
            last = first
            while last + 1 < len(sentences) and sentences[last + 1][1] - sentences[first][0] <= MAX_PROSE:
                last += 1
            while first and last + 1 == len(sentences) and sentences[last][1] - sentences[first - 1][0] <= MAX_PROSE:
                first -= 1
            run = span._replace(start=sentences[first][0], end=sentences[last][1])
            following = [span._replace(start=start, end=end) for start, end in sentences[last + 1 : last + 2]]
            exceptions = tuple(filter(self._is_exception, following))
            yield Block(self.source, self.passage, self.surroundings, (run,), lead_in, exceptions)
            can_share = following and last > first and following[0].end - sentences[last][0] <= MAX_PROSE
            first = last if can_share else last + 1

    def _cut_list(self, unit: Spans, lead_in: Spans) -> Iterator[Block]:
        block, has_steps = partial(Block, self.source, self.passage, self.surroundings), is_step(unit[0])
        if length_of(unit) <= (MAX_PROCEDURE if has_steps else MAX_LIST) and (unit[1:] or length_of(unit) <= MAX_PROSE):
            yield block(unit, lead_in)
            return
        procedure, runs = (*lead_in, *unit) if has_steps else (), list[Spans]()
        for item in outermost_items(unit):
            if runs and length_of(runs[-1]) + length_of(item) <= MAX_PROSE:
                runs[-1] += item
            else:
                runs.append(item)
        for run in runs:
            lead_in = lead_in if run is runs[0] else self._briefly(lead_in)
            has_code = any(span.kind == Kind.CODE for span in run)
            if length_of(run) <= MAX_PROSE or (run[1:] and length_of(run) <= (MAX_PROCEDURE if has_code else MAX_LIST)):
                parts = [block(run, lead_in)]
            else:
                parts = list(self._cut_item(run, lead_in))
            yield from (replace(part, procedure=procedure or part.procedure) for part in parts)

    def _cut_item(self, item: Spans, lead_in: Spans) -> Iterator[Block]:
        own = item[0]
        if not item[1:] or length_of([own]) > MAX_LEAD_IN:
            yield from self._cut_prose(own, lead_in)
        start, end = self._sentences(own)[-1 if self._text(own).endswith(":") else 0]
        opening = own if length_of([own]) <= MAX_LEAD_IN else own._replace(start=start, end=end)
        above = (*lead_in, opening) if length_of([*lead_in, opening]) <= MAX_PROSE else (opening,)
        nested = replace(self, units=_units(item[1:], own.level + 1))
        for index, unit in enumerate(nested.units):
            if not nested._is_only_a_lead_in(index):
                yield from self._cut(unit, (*above, *nested._lead_in(index)))

    def _lead_in(self, index: int) -> Spans:
        """Return the end of the paragraph that introduces this unit, if one does."""
        if not index:
            return ()
        [before, *_], kind = self.units[index - 1], self.units[index][0].kind
        if before.kind == Kind.CODE and kind == Kind.CODE:
            return self._lead_in(index - 1)
        if before.kind != Kind.PARAGRAPH or is_warning(before, self.surroundings):
            return ()
        text, is_prose = self._text(before), kind in (Kind.PARAGRAPH, Kind.WARNING)
        is_label = len(text) <= MAX_LABEL and text[-1].isalnum() and "\n" not in text
        if not (text.endswith((":", "?", "：", "？")) or is_label or not is_prose):
            return ()
        sentences = self._sentences(before)
        limit = MAX_PROSE if kind == Kind.CODE else MAX_LEAD_IN
        start = next((start for start, _ in sentences if before.end - start <= limit), sentences[-1][0])
        return (before._replace(start=start),)

    def _briefly(self, lead_in: Spans) -> Spans:
        """Return what a later item or row needs of its lead-in. More would make them all look alike to a model."""
        return tuple(
            span._replace(start=self._sentences(span)[-1][0]) if span.kind == Kind.PARAGRAPH else span
            for span in lead_in
            if span.kind != Kind.PARAGRAPH or self._text(span).endswith((":", "：")) or length_of([span]) <= MAX_LABEL
        )

    def _is_only_a_lead_in(self, index: int) -> bool:
        """Return whether the next unit takes all of this one as its lead-in, and it is no answer without that."""
        if index + 1 == len(self.units) or self._lead_in(index + 1) != self.units[index]:
            return False
        is_before_code = self.units[index + 1][0].kind == Kind.CODE
        return (
            is_before_code
            or self._text(self.units[index][0]).endswith((":", "?", "：", "？"))
            or (len(self._text(self.units[index][0])) <= MAX_LABEL and self.units[index + 1][0].kind != Kind.PARAGRAPH)
        )

    def _qualifiers(self, index: int, block: Block) -> Iterator[Span]:
        """Yield an exception or warning that follows the block. Commands and steps get every warning of the section."""
        ends_its_unit = block.end == self.units[index][-1].end or self.units[index][0].kind != Kind.PARAGRAPH
        for place, (span, *_) in enumerate(self.units):
            is_next = place == index + 1 and ends_its_unit
            if place != index and is_warning(span, self.surroundings) and (block.acts or is_next):
                yield span
            elif is_next and span.kind == Kind.PARAGRAPH and self._is_exception(span):
                yield span._replace(
                    end=max(end for _, end in self._sentences(span) if end - span.start <= MAX_EXCEPTION)
                )

    def _is_exception(self, span: Span) -> bool:
        first = self._sentences(span)[0]
        is_whole = not self._text(span).endswith(":")
        return bool(_EXCEPTION.match(self._text(span))) and first[1] - span.start <= MAX_EXCEPTION and is_whole

    def _sentences(self, span: Span) -> list[tuple[int, int]]:
        text, spans = self._text(span), []
        for start, end in sentence_spans(text):
            while end - start > MAX_SENTENCE:
                space = text.rfind(" ", start + MAX_PROSE // 2, start + MAX_PROSE)
                cut = space if space > 0 else start + MAX_PROSE
                spans.append((span.start + start, span.start + cut))
                start = cut + (space > 0)
            spans.append((span.start + start, span.start + end))
        return spans or [(span.start, span.end)]

    def _text(self, span: Span) -> str:
        return self.surroundings.text_of(span)


def outermost_items(spans: Spans) -> list[Spans]:
    """Return each outermost item of a list, with what follows it up to the next."""
    items: list[Spans] = []
    for span in spans:
        if span.kind == Kind.ITEM and (not items or span.level <= items[0][0].level):
            items.append((span,))
        elif items:
            items[-1] += (span,)
    return items
