"""Embeds passages in batches that fit a server's rate limit."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ragsite.errors import Throttled
from ragsite.inference.embedders import Embedder, Vector

MAX_BATCH_SIZE = 32
LOCAL_BATCH_SIZE = 128  # Cores are idle while a batch ends and is stored.
GROWS_AFTER = 50  # Batches accepted in a row.
LONG_WAIT_S = 600  # Azure names a day for a request that is larger than its whole quota for a minute.
SHARED_PAUSE_S = 60


@dataclass
class _RateLimit:
    """What this process has learned about one embedder's rate limit."""

    size: int = LOCAL_BATCH_SIZE
    accepted: int = 0
    error: Throttled | None = None  # Of the last batch.
    paused_until: float = 0

    def accept(self) -> None:
        self.error, self.accepted = None, self.accepted + 1
        if self.accepted % GROWS_AFTER == 0:
            self.size = min(2 * self.size, LOCAL_BATCH_SIZE)

    def back_off(self, error: Throttled, size: int) -> None:
        """Halve a batch that was refused even after the wait. Raise, unless a smaller one may be tried at once."""
        is_hopeless = error.retry_after_s > LONG_WAIT_S
        if self.error or is_hopeless:
            self.size = max(size // 2, 1)
        self.error, self.accepted = error, 0
        if not (is_hopeless and size > 1):
            self.paused_until = time.monotonic() + min(error.retry_after_s, SHARED_PAUSE_S)
            raise error

    def check_pause(self) -> None:
        """Raise during a pause, which spares the server a refused request from every other waiting file."""
        if self.error and (left := self.paused_until - time.monotonic()) > 0:
            raise Throttled(str(self.error), left)


_limits: WeakKeyDictionary[Embedder, _RateLimit] = WeakKeyDictionary()


def embed_in_batches(
    embedder: Embedder, texts: Sequence[str], size: int = MAX_BATCH_SIZE
) -> Iterator[dict[str, Vector]]:
    """Yield each batch's vectors by their texts, so that the caller can store them before the next may fail."""
    limit, done = _limits.setdefault(embedder, _RateLimit()), 0
    while batch := texts[done : done + min(size, limit.size)]:
        limit.check_pause()
        try:
            vectors = embedder.embed_passages(batch)
        except Throttled as error:
            limit.back_off(error, len(batch))
            continue
        limit.accept()
        done += len(batch)
        yield dict(zip(batch, vectors, strict=True))
