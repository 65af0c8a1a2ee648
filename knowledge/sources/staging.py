"""Holds a sync's new and changed files until the whole source has been surveyed."""

import hashlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Self

from django.conf import settings

from knowledge.sources.connector import Found

MAX_STAGED_BYTES = 2**30  # So much new content is no maintenance page, and need not wait for the end of the survey.
BUFFER_BYTES = 2**20


@dataclass(frozen=True)
class StagedFile:
    found: Found
    checksum: str
    start: int
    size: int


class Stage(dict[str, StagedFile]):
    """Staged files by path. Their bytes share one unnamed file, of which a killed worker leaves nothing."""

    def __enter__(self) -> Self:
        self._file = tempfile.SpooledTemporaryFile(BUFFER_BYTES)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def is_full(self) -> bool:
        return self._file.tell() > MAX_STAGED_BYTES

    def add(self, path: str, found: Found, content: IO[bytes]) -> None:
        """Stage a file. One that is too large is cut just past the limit, so that it is still refused."""
        start, digest = self._file.tell(), hashlib.sha256()
        while self._file.tell() - start <= settings.MAX_FILE_BYTES and (piece := content.read(BUFFER_BYTES)):
            digest.update(piece)
            self._file.write(piece)
        self[path] = StagedFile(found, digest.hexdigest(), start, self._file.tell() - start)

    def drain(self) -> Iterator[tuple[str, Found, IO[bytes]]]:
        """Yield each file with its content, and leave the stage empty."""
        for path, staged in self.items():
            self._file.seek(staged.start)
            with tempfile.SpooledTemporaryFile(BUFFER_BYTES) as content:
                for done in range(0, staged.size, BUFFER_BYTES):
                    content.write(self._file.read(min(BUFFER_BYTES, staged.size - done)))
                content.seek(0)
                yield path, staged.found, content
        self.clear()
        self._file.seek(0)
        self._file.truncate()
