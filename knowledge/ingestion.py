"""original → parse → chunk → embed → publish. Nothing shows until the last step."""

import atexit
import logging
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError

from knowledge import chunking
from knowledge.actions import archives, extractions
from knowledge.layout import page_at, with_questions_as_headings
from knowledge.models import Chunk, Collection, Embedding, EmbeddingSpace, Extraction
from knowledge.parsing import ParsedFile, Unpacked, Unreadable
from knowledge.parsing.isolation import ParserProcess, Request
from knowledge.parsing.reading import NO_ROOM
from knowledge.spaces import active_space, embedder_of
from knowledge.terms import as_tsvector, terms_of
from ragsite.errors import Outage, SetupError, Unavailable, is_disk_full
from ragsite.translation import gettext

logger = logging.getLogger(__name__)

REPORT_S = 1
TEXTS_PER_REPORT = 128

parser = ParserProcess()
atexit.register(parser.stop)


def ingest(extraction_id: int) -> None:
    extraction = extractions.begin_extraction(extraction_id)
    if extraction is None:
        return
    try:
        with suppress(extractions.NoLongerWanted), _scratch_folder(extraction) as scratch:
            _Ingestion(extraction).run(scratch)
    except (OperationalError, InterfaceError, Outage):
        raise  # The database or another server is away; the job is tried again.
    except (Unreadable, SetupError, Unavailable) as error:
        extractions.fail_extraction(extraction_id, str(error))
    except Exception as error:
        if is_disk_full(error):
            extractions.fail_extraction(extraction_id, NO_ROOM)
            return
        logger.exception("Extraction %d failed", extraction_id)
        reason = gettext("Ragsite itself failed on this file ({kind}); the server's log has the details.").format(
            kind=type(error).__name__
        )
        extractions.fail_extraction(extraction_id, reason)


@contextmanager
def _scratch_folder(extraction: Extraction) -> Iterator[Path]:
    """In the data folder, which is private. What a killed worker left of this file goes first."""
    parent = settings.DATA_DIR / "scratch"
    parent.mkdir(exist_ok=True)
    for leftover in parent.glob(f"{extraction.pk}-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{extraction.pk}-", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


class _Ingestion:
    def __init__(self, extraction: Extraction) -> None:
        self.extraction = extraction
        self.reported_at = time.monotonic()

    def run(self, scratch: Path) -> None:
        parsed = self._parse(scratch)
        if isinstance(parsed, Unpacked):
            archives.add_members(self.extraction, parsed)
            return
        while True:
            space = active_space()
            chunks = self._chunk(parsed, space)
            with suppress(extractions.SpaceChanged):
                extractions.publish_extraction(self.extraction, parsed, chunks, space, self._embed(chunks, space))
                break
        archives.release_members(self.extraction.version.document, keep=set())  # If it was an archive before.

    def _parse(self, scratch: Path) -> ParsedFile | Unpacked:
        version, path = self.extraction.version, scratch / "original"
        # Parsers want a path, and a storage need not have one.
        try:
            with version.original.open("rb") as original, path.open("wb") as copy:
                shutil.copyfileobj(original, copy)
        except FileNotFoundError as error:
            raise Unreadable(gettext("The stored original is missing; upload the file again.")) from error
        limits = (settings.PARSE_TIMEOUT_S, settings.PARSE_MEMORY_MB)
        request = Request(path, version.document.filename, scratch, settings.OCR_LANGUAGES, *limits)
        return parser.parse(request, lambda share: self._report(Extraction.Stage.READING, share))

    def _chunk(self, parsed: ParsedFile, space: EmbeddingSpace) -> list[Chunk]:
        embedder = embedder_of(space)
        limit = embedder.token_limit - embedder.count_tokens(space.passage_prefix)
        document = self.extraction.version.document
        layout = (
            with_questions_as_headings(parsed.layout)
            if document.collection.style == Collection.Style.FAQ
            else parsed.layout
        )
        # What a language model wrote about a passage is kept for as long as the passage stays the same.
        live = Chunk.objects.filter(extraction__live_for=document).exclude(situation="")
        written = live.values_list("context", "text", "situation") if document.collection.writes_context else []
        situations = {(context, text): situation for context, text, situation in written}
        chunks: list[Chunk] = []
        for piece in chunking.split(
            layout, parsed.title, embedder.count_tokens, limit, *document.collection.chunk_sizes()
        ):
            text = layout.text[piece.start : piece.end]
            chunk = Chunk(
                extraction=self.extraction,
                position=len(chunks),
                start=piece.start,
                end=piece.end,
                page=page_at(layout.page_starts, piece.start),
                text=text,
                headings=list(piece.headings),
                context=piece.context,
                situation=situations.get((piece.context, text), ""),
                table_header=piece.table_header,
            )
            terms = terms_of(chunk.searchable_text)
            chunk.terms, chunk.term_count = as_tsvector(terms), len(terms)
            chunks.append(chunk)
        return chunks

    def _embed(self, chunks: Sequence[Chunk], space: EmbeddingSpace) -> list[Any]:
        """A passage that the live version has too keeps its vector."""
        live = Embedding.objects.filter(space=space, chunk__extraction__live_for=self.extraction.version.document_id)
        vectors = {row.chunk.searchable_text: row.vector for row in live.select_related("chunk").defer("chunk__terms")}
        texts = [chunk.searchable_text for chunk in chunks]
        fresh = [text for text in dict.fromkeys(texts) if text not in vectors]
        for start in range(0, len(fresh), TEXTS_PER_REPORT):
            self._report(Extraction.Stage.EMBEDDING, start / len(fresh))
            batch = fresh[start : start + TEXTS_PER_REPORT]
            vectors.update(zip(batch, embedder_of(space).embed_whole(batch, space.passage_prefix), strict=True))
        return [vectors[text] for text in texts]

    def _report(self, stage: str, share: float) -> None:
        if time.monotonic() - self.reported_at > REPORT_S:
            self.reported_at = time.monotonic()
            extractions.record_progress(self.extraction, stage, share)
