"""original → parse → chunk → embed → publish. Nothing shows until the last step."""

import logging
import shutil
import tempfile
from pathlib import Path

from django.db import InterfaceError, OperationalError

from knowledge import chunking
from knowledge.actions.extractions import begin_extraction, fail_extraction, publish_extraction
from knowledge.layout import page_at
from knowledge.models import Chunk, DocumentVersion, Extraction
from knowledge.parsing import ParsedFile, Unreadable, parse
from knowledge.spaces import active_space, embedder_of
from knowledge.terms import as_tsvector, terms_of
from ragsite.errors import SetupError

logger = logging.getLogger(__name__)


def ingest(extraction_id: int) -> None:
    extraction = begin_extraction(extraction_id)
    if extraction is None:
        return
    try:
        _index(extraction, _parse(extraction.version))
    except (Unreadable, SetupError) as error:
        fail_extraction(extraction_id, str(error))
    except (OperationalError, InterfaceError):
        raise  # The database is away; the job is tried again.
    except Exception as error:
        logger.exception("Extraction %d failed", extraction_id)
        reason = f"Ragsite itself failed on this file ({type(error).__name__}); the server's log has the details."
        fail_extraction(extraction_id, reason)


def _parse(version: DocumentVersion) -> ParsedFile:
    # Parsers want a path, and a storage need not have one.
    with tempfile.NamedTemporaryFile(prefix="ragsite-") as copy:
        try:
            with version.original.open("rb") as original:
                shutil.copyfileobj(original, copy)
        except FileNotFoundError as error:
            raise Unreadable("The stored original is missing; upload the file again.") from error
        copy.flush()
        return parse(Path(copy.name), version.document.filename)


def _index(extraction: Extraction, parsed: ParsedFile) -> None:
    space = active_space()
    embedder = embedder_of(space)
    limit = embedder.token_limit - embedder.count_tokens(space.passage_prefix)
    chunks, texts = [], []
    for position, piece in enumerate(chunking.split(parsed.layout, parsed.title, embedder.count_tokens, limit)):
        text = parsed.layout.text[piece.start : piece.end]
        texts.append(chunking.searchable_text(piece.context, piece.table_header, text))
        terms = terms_of(texts[-1])
        chunks.append(
            Chunk(
                extraction=extraction,
                position=position,
                start=piece.start,
                end=piece.end,
                page=page_at(parsed.layout.page_starts, piece.start),
                text=text,
                headings=list(piece.headings),
                context=piece.context,
                table_header=piece.table_header,
                terms=as_tsvector(terms),
                term_count=len(terms),
            )
        )
    publish_extraction(extraction, parsed, chunks, space, embedder.embed(texts, space.passage_prefix))
