"""Context expansion: extends a chunk to its section, or to the end of a list or a statement that runs on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Q
from django.db.models.functions import Substr

from knowledge.models import Chunk, Collection, Extraction
from knowledge.retrieval.passages import Passage
from knowledge.text.layout import CELL_SEPARATOR

MAX_EXPANDED_LENGTH = 1500  # Characters.
MAX_SECTION_LENGTH = 3000
MAX_NEIGHBOURS = 8  # Chunks to each side.
_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)]) ")
_QUALIFIES = re.compile(r"(?:However|Otherwise|Except|Unless|But|If (?:so|not)|Th(?:is|at) (?:limit|does not))\b")


def expand_context(passages: Sequence[Passage], k: int, follow_run_ons: bool) -> list[Passage]:
    """Return the best `k`, expanded. One that lies within a better one is dropped, and the next takes its place."""
    results: list[Passage] = []
    waiting = list(passages)
    while waiting and len(results) < k:
        batch, waiting = waiting[: k - len(results)], waiting[k - len(results) :]
        neighbours = _neighbours(batch)
        for passage in batch:
            taken = [(other.start, other.end) for other in results if other.extraction_id == passage.extraction_id]
            if not any(start <= passage.start and passage.end <= end for start, end in taken):
                results += _without_overlap(_expanded(passage, neighbours, taken, follow_run_ons), taken)
    return results


def _without_overlap(passage: Passage, taken: list[tuple[int, int]]) -> list[Passage]:
    """Trim the text that better passages hold already, since neighbouring chunks overlap."""
    start = max([passage.start, *(right for left, right in taken if left <= passage.start < right)])
    end = min([passage.end, *(left for left, right in taken if left < passage.end <= right)])
    body = passage.body[start - passage.start : max(end - passage.start, 0)]
    start += len(body) - len(body.lstrip())
    return [replace(passage, start=start, end=start + len(body.strip()), body=body.strip())] if body.strip() else []


def _neighbours(passages: Sequence[Passage]) -> dict[tuple[int, int], Chunk]:
    near = Q()
    for passage in passages:
        positions = (passage.position - MAX_NEIGHBOURS, passage.position + MAX_NEIGHBOURS)
        near |= Q(extraction=passage.extraction_id, position__range=positions)
    return {(chunk.extraction_id, chunk.position): chunk for chunk in Chunk.objects.filter(near).defer("terms")}


def _expanded(
    passage: Passage, chunks: dict[tuple[int, int], Chunk], taken: list[tuple[int, int]], follow_run_ons: bool
) -> Passage:
    wants_section = passage.style != Collection.Style.STANDARD
    first = last = chunks.get((passage.extraction_id, passage.position))
    if first is None or last is None:  # It has just been purged.
        return passage

    limit = MAX_SECTION_LENGTH if wants_section else MAX_EXPANDED_LENGTH

    def fits(chunk: Chunk, length: int) -> bool:
        is_taken = any(left <= chunk.start and chunk.end <= right for left, right in taken)
        return not is_taken and tuple(chunk.headings) == passage.headings and length <= limit

    for _ in range(MAX_NEIGHBOURS if wants_section or follow_run_ons else 0):
        after = chunks.get((passage.extraction_id, last.position + 1))
        if after and fits(after, after.end - first.start) and (wants_section or _runs_on(last, after)):
            last = after
        before = chunks.get((passage.extraction_id, first.position - 1))
        if before and fits(before, last.end - before.start) and (wants_section or _opens_list(before, first)):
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
    return chunk.text.endswith(":") or is_in_steps or is_in_table or bool(_QUALIFIES.match(new))


def _opens_list(chunk: Chunk, following: Chunk) -> bool:
    return bool(_ITEM.match(following.text)) and following.text[0].isdigit() and _runs_on(chunk, following)
