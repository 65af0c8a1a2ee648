"""Uploaded bytes, kept untouched under their SHA-256."""

import hashlib
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection

from knowledge.models import DocumentVersion
from ragsite.errors import DiskFull, Refusal, TooLarge, is_disk_full
from ragsite.translation import gettext

BACKUP_LOCK = "ragsite backup"


@dataclass(frozen=True)
class Original:
    name: str
    sha256: str
    size: int


def store_original(file: "File[Any]") -> Original:
    """Within the transaction that stores its version, so that a purge of the same bytes waits for both."""
    if not file.size:
        raise Refusal(gettext("The file is empty, so it holds no text."))
    if file.size > settings.MAX_FILE_BYTES:
        raise TooLarge(
            gettext("The file is larger than the limit of {max_file_bytes} MB; split it into parts.").format(
                max_file_bytes=settings.MAX_FILE_BYTES >> 20
            )
        )
    sha256 = _sha256_of(file)
    _lock(sha256)
    name = f"{sha256[:2]}/{sha256}"
    try:
        if not is_intact(name, sha256):  # New, or left short by a crash, or damaged since.
            default_storage.delete(name)
            name = default_storage.save(name, file)
    except OSError as error:
        if is_disk_full(error):
            default_storage.delete(name)  # The part that did fit.
            raise DiskFull from error
        raise Refusal(
            gettext("The server could not store the file ({strerror}).").format(strerror=error.strerror)
        ) from error
    return Original(name, sha256, file.size)


def is_intact(name: str, sha256: str) -> bool:
    try:
        with default_storage.open(name) as stored:
            return _sha256_of(stored) == sha256
    except FileNotFoundError:
        return False


def erase_if_unused(sha256: str, name: str) -> None:
    _lock(sha256)
    if not DocumentVersion.objects.filter(sha256=sha256, original=name).exists():
        default_storage.delete(name)


def may_erase() -> bool:
    """Not while a backup is copying the originals. If so, none starts until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock_shared(hashtext(%s))", [BACKUP_LOCK])
        return bool(cursor.fetchone()[0])


def _sha256_of(file: "File[Any]") -> str:
    digest = hashlib.sha256()
    for piece in file.chunks():
        digest.update(piece)
    return digest.hexdigest()


def _lock(sha256: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [sha256])
