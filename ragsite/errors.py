"""Errors whose message is one sentence, written for the person who will read it."""

import errno
import sys

from django.utils.translation import gettext

MAX_MESSAGE_LENGTH, KEPT_AT_EACH_END = 2000, 250


class UserError(Exception):
    """The request cannot be met as it stands."""

    status = 422
    headers: dict[str, str] = {}

    def __str__(self) -> str:
        """Return the message, without its middle if the input that it quotes has made it very long."""
        message = super().__str__()
        if len(message) <= MAX_MESSAGE_LENGTH:
            return message
        return f"{message[:KEPT_AT_EACH_END]}…{message[-KEPT_AT_EACH_END:]}"


class Forbidden(UserError):
    status = 403


class NotFound(UserError):
    """The object is absent, or closed to this reader. The two cases must look alike."""

    status = 404


class Conflict(UserError):
    status = 409


class TooLarge(UserError):
    status = 413


class TooMany(UserError):
    status = 429

    def __init__(self, message: str, retry_after_s: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(retry_after_s)}


class Unavailable(UserError):
    status = 503


class QueueFull(Unavailable):
    def __init__(self) -> None:
        super().__init__(gettext("Ragsite is busy and its queue is full; try again in a minute."))


class Outage(Unavailable):
    """A server that Ragsite depends on is temporarily unavailable, so a job should wait for it."""

    retry_after_s: float = 5


class Throttled(Outage):
    """A server has asked Ragsite to wait."""

    def __init__(self, message: str, retry_after_s: float) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class DiskFull(UserError):
    """A full disk or a file size limit. Create it while handling the original error, which selects the message."""

    status = 507

    def __init__(self) -> None:
        super().__init__(
            gettext("The server's system limits the size of files, so this was not stored; an admin must raise that.")
            if getattr(sys.exception(), "errno", 0) == errno.EFBIG
            else gettext("The server's disk is full, so this was not stored; an admin must free some space first.")
        )


class SetupError(Exception):
    """Something about the machine or the configuration keeps Ragsite from running."""


class ModelNotLoaded(SetupError):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(gettext("The model {name} could not be loaded ({reason}).").format(name=name, reason=reason))


def is_disk_full(error: BaseException | None) -> bool:
    """Return whether this error, or one that caused it, is the system's or PostgreSQL's report of no space."""
    if error is None:
        return False
    no_room = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    is_full = getattr(error, "errno", 0) in no_room or getattr(error, "sqlstate", "") == "53100"
    return is_full or is_disk_full(error.__cause__)


def first_line(error: BaseException) -> str:
    """Return the first line of an error's message, shortened to fit inside another sentence."""
    lines = str(error).strip().splitlines()
    return (lines[0] if lines else type(error).__name__)[:300].rstrip(". ")
