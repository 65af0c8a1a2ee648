"""Embeds passages in batches that fit a server's rate limit, and that keep the inference thread free for others."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ragsite.errors import Throttled
from ragsite.inference.embedders import Embedder, Vector

LARGEST = 32
GROWS_AFTER = 50  # Batches accepted in a row.
LONG_WAIT_S = 600  # Azure names a day for a request that is larger than its whole quota for a minute.
SHARED_PAUSE_S = 60


@dataclass
class _Pace:
    """What this process has learned about one embedder's rate limit."""

    size: int = LARGEST
    accepted: int = 0
    refusal: Throttled | None = None  # Of the last batch.
    paused_until: float = 0

    def accept(self) -> None:
        self.refusal, self.accepted = None, self.accepted + 1
        if self.accepted % GROWS_AFTER == 0:
            self.size = min(2 * self.size, LARGEST)

    def refuse(self, refusal: Throttled, size: int) -> None:
        """Halves a batch that was refused even after the wait. Raises, unless a smaller one may be tried at once."""
        is_hopeless = refusal.retry_after_s > LONG_WAIT_S
        if self.refusal or is_hopeless:
            self.size = max(size // 2, 1)
        self.refusal, self.accepted = refusal, 0
        if not (is_hopeless and size > 1):
            self.paused_until = time.monotonic() + min(refusal.retry_after_s, SHARED_PAUSE_S)
            raise refusal

    def check_pause(self) -> None:
        """Spares the server a refused request from every other file that is waiting."""
        if self.refusal and (left := self.paused_until - time.monotonic()) > 0:
            raise Throttled(str(self.refusal), left)


_paces: WeakKeyDictionary[Embedder, _Pace] = WeakKeyDictionary()


def embed_in_batches(embedder: Embedder, texts: Sequence[str]) -> Iterator[dict[str, Vector]]:
    """Yields each batch's vectors by their texts, so that the caller can store them before the next may fail."""
    pace, done = _paces.setdefault(embedder, _Pace()), 0
    while batch := texts[done : done + pace.size]:
        pace.check_pause()
        try:
            vectors = embedder.embed_passages(batch)
        except Throttled as refusal:
            pace.refuse(refusal, len(batch))
            continue
        pace.accept()
        done += len(batch)
        yield dict(zip(batch, vectors, strict=True))
