"""From ranked chunks to passages worth reading: without repeats, and whole where a list or a fact runs on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Q
from django.db.models.functions import Substr

from knowledge.models import Chunk, Collection, Extraction
from knowledge.retrieval.passages import Passage
from knowledge.text.layout import CELL_SEPARATOR

NEARLY_THE_SAME = 0.9
LONGEST_GROWN = 1500  # Characters.
LONGEST_SECTION = 3000
REACH = 8  # Chunks to each side.
_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)]) ")
_LEANS_BACK = re.compile(r"(?:However|Otherwise|Except|Unless|But|If (?:so|not)|Th(?:is|at) (?:limit|does not))\b")


def without_repeats(passages: Sequence[Passage]) -> list[Passage]:
    """Of two that differ in a figure or a "not", both stay: that is a disagreement, not a copy."""
    kept: list[tuple[Passage, set[str], list[str]]] = []
    for passage in passages:
        words = set(re.findall(r"\w+", passage.body.casefold()))
        facts = re.findall(r"\d+|\bnot?\b|\bnever\b|n['’]t\b", passage.body.casefold())
        # A short text owes its meaning to its heading: "Yes, with a receipt."
        words |= set(re.findall(r"\w+", " ".join(passage.headings[-1:]).casefold()))
        if not any(
            facts == theirs and len(words & others) >= NEARLY_THE_SAME * len(words | others)
            for _, others, theirs in kept
        ):
            kept.append((passage, words, facts))
    return [passage for passage, _, _ in kept]


def expand_context(passages: Sequence[Passage], k: int, context_expansion: bool) -> list[Passage]:
    """The best `k`. One that lies within a better one is dropped, and the next takes its place."""
    shaped: list[Passage] = []
    waiting = list(passages)
    while waiting and len(shaped) < k:
        batch, waiting = waiting[: k - len(shaped)], waiting[k - len(shaped) :]
        neighbours = _neighbours(batch)
        for passage in batch:
            taken = [(other.start, other.end) for other in shaped if other.extraction_id == passage.extraction_id]
            if not any(start <= passage.start and passage.end <= end for start, end in taken):
                shaped += _without_overlap(_grown(passage, neighbours, taken, context_expansion), taken)
    return shaped


def _without_overlap(passage: Passage, taken: list[tuple[int, int]]) -> list[Passage]:
    """Neighbouring chunks share sentences, which a writer need not read twice."""
    start = max([passage.start, *(right for left, right in taken if left <= passage.start < right)])
    end = min([passage.end, *(left for left, right in taken if left < passage.end <= right)])
    body = passage.body[start - passage.start : max(end - passage.start, 0)]
    start += len(body) - len(body.lstrip())
    return [replace(passage, start=start, end=start + len(body.strip()), body=body.strip())] if body.strip() else []


def _neighbours(passages: Sequence[Passage]) -> dict[tuple[int, int], Chunk]:
    near = Q()
    for passage in passages:
        near |= Q(
            extraction=passage.extraction_id, position__range=(passage.position - REACH, passage.position + REACH)
        )
    return {(chunk.extraction_id, chunk.position): chunk for chunk in Chunk.objects.filter(near).defer("terms")}


def _grown(
    passage: Passage, chunks: dict[tuple[int, int], Chunk], taken: list[tuple[int, int]], context_expansion: bool
) -> Passage:
    wants_section = passage.style != Collection.Style.STANDARD
    first = last = chunks.get((passage.extraction_id, passage.position))
    if first is None or last is None:  # It has just been purged.
        return passage

    def fits(chunk: Chunk | None, start: int, end: int) -> bool:
        is_free = chunk and not any(left <= chunk.start and chunk.end <= right for left, right in taken)
        is_in_section = chunk and tuple(chunk.headings) == passage.headings
        return bool(is_free and is_in_section and end - start <= (LONGEST_SECTION if wants_section else LONGEST_GROWN))

    for _ in range(REACH):
        after = chunks.get((passage.extraction_id, last.position + 1))
        if (
            after
            and fits(after, first.start, after.end)
            and (wants_section or (context_expansion and _runs_on(last, after)))
        ):
            last = after
        before = chunks.get((passage.extraction_id, first.position - 1))
        if (
            before
            and fits(before, before.start, last.end)
            and (wants_section or (context_expansion and _opens_list(before, first)))
        ):
            first = before
    if (first.start, last.end) == (passage.start, passage.end):
        return passage
    piece = Substr("text", first.start + 1, last.end - first.start)
    body = Extraction.objects.filter(pk=passage.extraction_id).values_list(piece, flat=True).first()
    if body is None:
        return passage
    return replace(
        passage, start=first.start, end=last.end, body=body, table_header=first.table_header, page=first.page
    )


def _runs_on(chunk: Chunk, following: Chunk) -> bool:
    new = following.text[max(chunk.end - following.start, 0) :].lstrip()
    last_line = chunk.text.rpartition("\n")[2]
    is_in_steps = bool(_ITEM.match(last_line) and _ITEM.match(new)) and new[0].isdigit()
    is_in_table = bool(following.table_header) and not chunk.table_header and CELL_SEPARATOR in last_line
    return chunk.text.endswith(":") or is_in_steps or is_in_table or bool(_LEANS_BACK.match(new))


def _opens_list(chunk: Chunk, following: Chunk) -> bool:
    return bool(_ITEM.match(following.text)) and following.text[0].isdigit() and _runs_on(chunk, following)
