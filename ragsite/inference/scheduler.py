"""Shares the cores among the people who need a model.

Work comes in units of one text, and the next unit is always of whoever has used the least of late. A unit can take a
second and cannot be interrupted, so heavy users' units run on threads of a lower priority, which the kernel preempts.
"""

import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from django.utils.translation import gettext

from ragsite.errors import QueueFull, Unavailable
from ragsite.runtime import environment
from ragsite.runtime.database import release_connection
from ragsite.runtime.machine import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = environment.number("RAGSITE_INFERENCE_THREADS", usable_cores())
HALF_LIFE_S = 10  # Of a person's usage.
HEAVY_USAGE_S = 2.0  # Of processor time. An answer takes about half of it.
HEAVY_NICENESS = 7  # Leaves a light user five sixths of a core, and stays well ahead of the worker.
FORGOTTEN_AFTER_S = 10 * HALF_LIFE_S
MAX_OWN_CALLS, MAX_CALLS_PER_THREAD = 16, 32  # In progress at once.

_user: ContextVar[Hashable] = ContextVar("inference_user", default=None)


@dataclass
class _Share:
    """One person's waiting units, and the processor time that they have had."""

    units: deque[tuple[Callable[[], Any], Future[Any]]] = field(default_factory=deque)
    calls: int = 0
    used_s: float = 0.0
    used_at: float = field(default_factory=time.monotonic)

    def usage(self, now: float) -> float:
        return self.used_s * math.pow(0.5, (now - self.used_at) / HALF_LIFE_S)

    def charge(self, seconds: float) -> None:
        now = time.monotonic()
        self.used_s, self.used_at = self.usage(now) + seconds, now


class Scheduler:
    def __init__(self, threads: int) -> None:
        self._threads, self._is_started = threads, False
        self._lock = threading.Lock()
        self._has_work = {is_heavy: threading.Condition(self._lock) for is_heavy in (False, True)}
        self._shares: dict[Hashable, _Share] = {}

    def run_each(self, call: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return `call`'s result for each item, in order. Several items run at once."""
        if not items:
            return []
        release_connection()
        futures = [Future[Result]() for _ in items]
        with self._lock:
            share = self._share_of(_user.get() or threading.get_ident())
            share.calls += 1
            share.units.extend((partial(call, item), future) for item, future in zip(items, futures, strict=True))
            self._wake(share)
        try:
            futures[-1].exception()  # Sleeps through the others, in place of waking for each.
            return [future.result() for future in futures]
        finally:
            with self._lock:
                share.calls -= 1
            for future in futures:
                future.cancel()

    def require_room(self, user: Hashable) -> None:
        with self._lock:
            own, calls = self._shares.get(user), sum(each.calls for each in self._shares.values())
            if own and own.calls >= MAX_OWN_CALLS:
                message = gettext("You have {limit} requests in progress; wait for one to finish.")
                raise Unavailable(message.format(limit=MAX_OWN_CALLS))
        if calls >= MAX_CALLS_PER_THREAD * self._threads:
            raise QueueFull

    def is_working_for(self, user: Hashable, within_s: float) -> bool:
        """Return whether a model runs for this user, or did so this recently."""
        share = self._shares.get(user)
        return bool(share and (share.calls or time.monotonic() - share.used_at < within_s))

    def _share_of(self, user: Hashable) -> _Share:
        if not self._is_started:
            self._is_started = True
            for is_heavy in [False, True] * self._threads:
                threading.Thread(target=self._work, args=[is_heavy], name="inference", daemon=True).start()
        if user not in self._shares:
            long_ago = time.monotonic() - FORGOTTEN_AFTER_S
            self._shares = {key: each for key, each in self._shares.items() if each.calls or each.used_at > long_ago}
        return self._shares.setdefault(user, _Share())

    def _wake(self, share: _Share) -> None:
        self._has_work[share.usage(time.monotonic()) > HEAVY_USAGE_S].notify(len(share.units))

    def _work(self, is_heavy: bool) -> None:
        if is_heavy and sys.platform == "linux":  # Elsewhere it would lower the whole process.
            os.nice(HEAVY_NICENESS)
        while True:
            with self._lock:
                while not (share := self._next_share(is_heavy)):
                    self._has_work[is_heavy].wait()
                unit, future = share.units.popleft()
            started = time.thread_time()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(unit())
                except BaseException as error:  # The tokenizer's panics are no `Exception`.
                    future.set_exception(error)
            del unit, future
            with self._lock:
                share.charge(time.thread_time() - started)

    def _next_share(self, is_heavy: bool) -> _Share | None:
        """Return the least served share of this class. Usage moves shares between classes, so wake the other too."""
        now = time.monotonic()
        waiting = [(each.usage(now), each) for each in self._shares.values() if each.units]
        own = [pair for pair in waiting if (pair[0] > HEAVY_USAGE_S) == is_heavy]
        if len(own) < len(waiting):
            self._has_work[not is_heavy].notify_all()
        return min(own, key=lambda pair: pair[0])[1] if own else None


@contextmanager
def on_behalf_of(user: Hashable) -> Iterator[None]:
    """Charge the block's inference to this user. Outside such a block, as in a job, each thread counts as one."""
    token = _user.set(user)
    try:
        yield
    finally:
        _user.reset(token)


@contextmanager
def admitted(user: Hashable) -> Iterator[None]:
    """Do as `on_behalf_of` for a request that has no queue of its own, or refuse it if it would wait long."""
    scheduler.require_room(user)
    with on_behalf_of(user):
        yield


scheduler = Scheduler(THREADS)
