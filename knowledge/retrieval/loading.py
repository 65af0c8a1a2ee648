"""Loads chunks from the database, and turns them into passages."""

import json
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet

from knowledge.models import Chunk, Extraction
from knowledge.retrieval.passages import Passage, Scores
from knowledge.text.blocks import Kind, Mark, MarkKind
from knowledge.text.layout import Span
from knowledge.text.surroundings import Surroundings
from ragsite.runtime.database import fetch_rows

SURROUNDING_CHARS = 6000  # To each side.
UNRANKED = Scores(vector=None, keyword=None, fused=0.0, rerank=None, final=0.0)
# Spans and marks are picked in the database, since a large sheet has megabytes of them.
_OVERLAPPING = "strict $[*] ? (@[2] > $start && @[1] < $stop)"
_SURROUNDINGS = f"""
    SELECT number - 1, substr(text, start + 1, stop - start),
        jsonb_path_query_array(spans, %s, to_jsonb(wanted))::text,
        jsonb_path_query_array(marks, %s, to_jsonb(wanted))::text
    FROM unnest(%s::bigint[], %s::integer[], %s::integer[]) WITH ORDINALITY AS wanted (id, start, stop, number)
    JOIN {Extraction._meta.db_table} USING (id)
"""


def load_chunks(chunks: QuerySet[Chunk], ids: list[int]) -> list[Chunk]:
    rows = chunks.select_related("extraction__version__document__collection")
    by_id = rows.defer("terms", "extraction__page_starts", *Extraction.bulky_fields("extraction")).in_bulk(ids)
    return [by_id[chunk_id] for chunk_id in ids if chunk_id in by_id]  # One may have just been withdrawn.


def passage_of(chunk: Chunk, scores: Scores = UNRANKED, is_whole_document: bool = False) -> Passage:
    extraction, version = chunk.extraction, chunk.extraction.version
    start, body = (0, extraction.text) if is_whole_document else (chunk.start, chunk.text)
    return Passage(
        chunk_id=chunk.pk,
        extraction_id=chunk.extraction_id,
        document_id=version.document_id,
        filename=version.document.filename,
        version=version.number,
        title=extraction.title,
        headings=() if is_whole_document else tuple(chunk.headings),
        page=chunk.page,
        start=start,
        end=start + len(body),
        body=body,
        table_header=chunk.table_header,
        scores=scores,
        path=version.document.path,
        position=chunk.position,
        style=version.document.collection.style,
        language=extraction.language,
        effective_date=version.effective_date,
        is_dated=version.is_dated,
        is_attachment=version.document.collection.owner_id is not None,
    )


def with_surroundings(passages: Sequence[Passage]) -> list[Passage]:
    """Return the passages with the text and blocks around them. One has none if its document has just been purged."""
    starts = [max(each.start - SURROUNDING_CHARS, 0) for each in passages]
    ends, ids = [each.end + SURROUNDING_CHARS for each in passages], [each.extraction_id for each in passages]
    found = list(passages)
    for index, text, spans, marks in fetch_rows(_SURROUNDINGS, [_OVERLAPPING, _OVERLAPPING, ids, starts, ends]):
        spans = [Span(Kind(kind), *rest) for kind, *rest in json.loads(spans)]
        marks = [Mark(MarkKind(kind), *rest) for kind, *rest in json.loads(marks)]
        if text:
            found[index] = replace(found[index], surroundings=Surroundings(starts[index], text, spans, marks))
    return found
