"""The ingestion pipeline: parse, chunk, embed and publish. Search sees nothing until the last step."""

import atexit
import errno
import logging
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils import timezone
from django.utils.translation import gettext

from knowledge.actions import archives, checkpoints, extractions, reading, waits
from knowledge.actions.originals import open_original
from knowledge.actions.pictures import belongs_to_documents
from knowledge.index.embedding_models import active_space, embedder_of
from knowledge.ingestion.chunks import chunks_of
from knowledge.ingestion.scratch import scratch_folder
from knowledge.models import Chunk, Embedding, EmbeddingSpace, Extraction, Status
from knowledge.parsing import ParsedFile, Unpacked
from knowledge.parsing.isolation import ParserPool, Request
from knowledge.parsing.reading import NO_ROOM, NoText
from ragsite.errors import Outage, SetupError, UserError, is_disk_full
from ragsite.inference.batching import LOCAL_BATCH_SIZE, MAX_BATCH_SIZE, embed_in_batches
from ragsite.inference.embedders import Embedder, Vector

logger = logging.getLogger(__name__)

REPORT_S = 1
# The limits of the slot that is kept for small uploads. Time counts only while another upload waits.
QUICK_S, QUICK_CHARACTERS, QUICK_MEMBERS = 4, 300_000, 20

parser = ParserPool()
atexit.register(parser.stop)


def ingest(extraction_id: int, must_be_quick: bool = False) -> None:
    """Parse, chunk, embed and publish a file. With `must_be_quick`, raise `TooSlowForUploadSlot` for a slow one."""
    extraction = extractions.begin_extraction(extraction_id)
    if extraction is None:
        return
    row = Extraction.objects.filter(pk=extraction_id)
    ingestion = _Ingestion(extraction, must_be_quick)
    try:
        with suppress(extractions.ExtractionCancelled):
            ingestion.run()
    except (OperationalError, InterfaceError):
        raise  # The database is away; the job is tried again.
    except Outage as outage:
        waits.record_wait(row, outage)
        raise
    except reading.TooSlowForUploadSlot:
        row.filter(status=Status.PROCESSING).update(status=Status.QUEUED)
        raise
    except (UserError, SetupError) as error:
        extractions.fail_extraction(extraction_id, str(error))
    except Exception as error:
        extractions.fail_extraction(extraction_id, _reason_for(error, extraction_id))
    if ingestion.may_have_checkpoints:
        checkpoints.discard(extraction_id)


def _reason_for(error: Exception, extraction_id: int) -> str:
    if getattr(error, "errno", 0) == errno.EFBIG:
        return gettext("The server's system limits the size of files; raise that limit, and choose “Read again”.")
    if is_disk_full(error):
        return str(NO_ROOM)
    logger.exception("Extraction %d failed", extraction_id)
    return gettext("Ragsite itself failed on this file ({kind}); the server's log has the details.").format(
        kind=type(error).__name__
    )


class _Ingestion:
    def __init__(self, extraction: Extraction, must_be_quick: bool) -> None:
        self.extraction, self.must_be_quick = extraction, must_be_quick
        self.may_have_checkpoints = extraction.started_at is not None  # From an earlier try.
        self.reported_at = time.monotonic()
        self.working_since: float | None = None  # Starting a parser does not count as work.

    def run(self) -> None:
        parsed: ParsedFile | Unpacked | None = (
            checkpoints.load_parsed(self.extraction) if self.may_have_checkpoints else None
        )
        if not isinstance(parsed, ParsedFile):
            with scratch_folder(self.extraction.pk) as scratch:
                parsed = self._parse(scratch)
                if isinstance(parsed, Unpacked):
                    if self.extraction.version.document.collection.owner_id:
                        raise NoText(gettext("This file holds other files; attach them one by one."))
                    if self.must_be_quick and len(parsed.members) > QUICK_MEMBERS:
                        raise reading.TooSlowForUploadSlot
                    archives.add_members(self.extraction, parsed)
                    return
        try:
            self._index(parsed)
        except (Outage, reading.TooSlowForUploadSlot):
            checkpoints.save_parsed(self.extraction, parsed)
            raise
        if self.extraction.version.number > 1 or self.extraction.version.document.is_archive:
            archives.release_former_members(self.extraction)

    def _parse(self, scratch: Path) -> ParsedFile | Unpacked:
        version, path = self.extraction.version, scratch / "original"
        # Parsers want a path, and a storage need not have one.
        with open_original(version) as original, path.open("wb") as copy:
            shutil.copyfileobj(original, copy)
        limits = (settings.PARSE_TIMEOUT_S, settings.PARSE_MEMORY_MB)
        request = Request(
            path, version.document.filename, scratch, settings.OCR_LANGUAGES, *limits, version.reads_hidden
        )
        parsed = parser.parse(request, lambda share: self._report(Extraction.Stage.READING, share))
        if isinstance(parsed, ParsedFile) and parsed.is_wordless_picture and not belongs_to_documents(version.document):
            raise NoText(
                gettext("The picture holds no text, and no document shows it; check that it is the right one.")
            )
        return parsed

    def _index(self, parsed: ParsedFile) -> None:
        if self.must_be_quick and len(parsed.layout.text) > QUICK_CHARACTERS:
            raise reading.TooSlowForUploadSlot
        while True:
            space = active_space()
            embedder = embedder_of(space)
            self.working_since = None  # Loading a model does not count as work.
            chunks = chunks_of(self.extraction, parsed, embedder)
            vectors = None if self._is_past() else self._embed(chunks, space, embedder)
            with suppress(extractions.SpaceChanged):
                extractions.publish_extraction(self.extraction, parsed, chunks, space, vectors)
                return

    def _is_past(self) -> bool:
        """Return whether a later version is live. Only live versions keep vectors."""
        version, document = self.extraction.version, self.extraction.version.document
        if document.newest_extraction_id == self.extraction.pk:
            return False  # If one has come since, publishing drops the vectors.
        later = document.versions.filter(number__gt=version.number, serves_from__lte=timezone.localdate())
        return later.filter(extractions__live_for__isnull=False).exists()

    def _embed(self, chunks: Sequence[Chunk], space: EmbeddingSpace, embedder: Embedder) -> list[Vector]:
        """Return each chunk's vector, reusing those of the live version and those that an earlier try stored."""
        texts = [chunk.searchable_text for chunk in chunks]
        vectors = self._known_vectors(texts, space)
        wanted = dict.fromkeys(texts)
        fresh = [text for text in wanted if text not in vectors]
        left = len(fresh)
        if 0 < left < len(wanted):
            extractions.record_progress(self.extraction, Extraction.Stage.EMBEDDING, 1 - left / len(wanted))
        # A quick job can give way only between two batches.
        size = MAX_BATCH_SIZE if space.is_remote or self.must_be_quick else LOCAL_BATCH_SIZE
        for batch in embed_in_batches(embedder, fresh, size):
            vectors |= batch
            if left := left - len(batch):  # The last batch is published at once.
                self.may_have_checkpoints = True
                checkpoints.save_vectors(self.extraction, space, batch, 1 - left / len(wanted))
                self._give_way_if_slow()
        return [vectors[text] for text in texts]

    def _known_vectors(self, texts: Sequence[str], space: EmbeddingSpace) -> dict[str, Vector]:
        document, vectors = self.extraction.version.document, {}
        if document.live_extraction_id or self.extraction.version.number > 1:
            live = Embedding.objects.filter(space=space, chunk__extraction__live_for=document).select_related("chunk")
            vectors = {row.chunk.searchable_text: row.vector for row in live.defer("chunk__terms")}
        if self.may_have_checkpoints:
            vectors |= checkpoints.load_vectors(self.extraction, space, texts)
        return vectors

    def _report(self, stage: str, share: float) -> None:
        """Record progress. Raise `ExtractionCancelled` if the file has been withdrawn or purged."""
        self.working_since = self.working_since or time.monotonic()
        if time.monotonic() - self.reported_at > REPORT_S:
            self.reported_at = time.monotonic()
            extractions.record_progress(self.extraction, stage, share)
            self._give_way_if_slow()

    def _give_way_if_slow(self) -> None:
        self.working_since = self.working_since or time.monotonic()
        if self.must_be_quick and time.monotonic() - self.working_since > QUICK_S and reading.is_upload_waiting():
            raise reading.TooSlowForUploadSlot
