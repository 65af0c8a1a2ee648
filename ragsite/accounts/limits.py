"""Rate limits, counted in the database so that they hold across web processes."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.models import F
from django.utils.translation import gettext

from ragsite.accounts.models import RateLimitCounter, User
from ragsite.errors import TooMany
from ragsite.request_context import current_request

SIGN_IN_WINDOW_S = 15 * 60
# A stranger's guesses from one address do not lock a person out elsewhere; an office may share one address.
MAX_FAILURES_PER_PAIR, MAX_FAILURES_PER_NAME, MAX_FAILURES_PER_ADDRESS = 5, 50, 200
MAX_LINKS_PER_NAME, MAX_LINKS_PER_ADDRESS = 3, 50  # In an hour.
_COUNT = f"""
    INSERT INTO {RateLimitCounter._meta.db_table} AS counter VALUES (%s, 1, now() + make_interval(secs => %s))
    ON CONFLICT (key) DO UPDATE SET
        count = CASE WHEN counter.ends_at > now() THEN counter.count + 1 ELSE 1 END,
        ends_at = CASE WHEN counter.ends_at > now() THEN counter.ends_at ELSE excluded.ends_at END
    RETURNING count, extract(epoch FROM ends_at - now())
"""


def count_request(user: User) -> None:
    limit = settings.REQUESTS_PER_MINUTE
    if wait := _count(_key("requests", user.pk), limit, 60):
        message = gettext("You have reached the limit of {limit} requests a minute; try again in {wait} s.")
        raise TooMany(message.format(limit=limit, wait=wait), wait)


@contextmanager
def password_attempt(account: User | str) -> Iterator[None]:
    """Count a failure up front, and undo it if the block succeeds, so that parallel guesses cannot slip through.

    An account's failures are counted against its present password, so a new one ends a lockout. `account` is the typed
    name if no account has it.
    """
    name, address = account.casefold() if isinstance(account, str) else (account.pk, account.password), _address()
    both = _key("both", name, address)
    others = {_key("name", name): MAX_FAILURES_PER_NAME, _key("address", address): MAX_FAILURES_PER_ADDRESS}
    for key, limit in {both: MAX_FAILURES_PER_PAIR, **others}.items():
        if wait := _count(key, limit, SIGN_IN_WINDOW_S):
            message = gettext("Too many wrong passwords; try again in {wait} min.")
            raise TooMany(message.format(wait=math.ceil(wait / 60)), wait)
    yield
    RateLimitCounter.objects.filter(key=both).delete()
    RateLimitCounter.objects.filter(key__in=others).update(count=F("count") - 1)


def count_link_request(name: str) -> None:
    wait = _count(_key("links from", _address()), MAX_LINKS_PER_ADDRESS, 3600)
    if wait := wait or _count(_key("links", name.casefold()), MAX_LINKS_PER_NAME, 3600):
        message = gettext("Too many links were asked for; try again in {wait} min.")
        raise TooMany(message.format(wait=math.ceil(wait / 60)), wait)


def is_first_time(event: str, window_s: int) -> bool:
    """Return whether the event is new in this window. In a transaction, a second call waits for the first to commit."""
    return not _count(_key("once", event), 1, window_s)


def _count(key: str, limit: int, window_s: int) -> int:
    """Count one event, and return the seconds to wait, or 0 within the limit."""
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, [key, window_s])
        count, left = cursor.fetchone()
    return math.ceil(left) if count > limit else 0


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()  # People type passwords into the wrong field.


def _address() -> str | None:
    request = current_request.get()
    return request.address if request else None
