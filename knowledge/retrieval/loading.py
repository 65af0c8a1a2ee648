"""Loads chunks from the database, and turns them into passages."""

from django.db.models import QuerySet

from knowledge.models import Chunk, Extraction
from knowledge.retrieval.passages import Passage, Scores

UNRANKED = Scores(vector=None, keyword=None, fused=0.0, rerank=None, final=0.0)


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
    )
