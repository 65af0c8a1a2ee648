"""Finds and erases stored originals that no version refers to."""

import datetime
import logging
import re
from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Max
from django.utils import timezone

from knowledge.actions.originals import run_erasure
from knowledge.models import DocumentVersion, Erasure

logger = logging.getLogger(__name__)

FEW = 10  # So many orphans raise no doubt, however small the site.
# A storage adds a suffix to a name that is taken.
_NAME = re.compile(r"[0-9a-f]{2}/[0-9a-f]{64}(_\w{7})?")


def erase_orphans() -> None:
    """Erase the orphans, unless the storage seems to belong to another database, or to a later state of this one."""
    stored = set(_stored_names())
    named = set(DocumentVersion.objects.exclude(original="").values_list("original", flat=True))
    orphans = stored - named - set(Erasure.objects.values_list("name", flat=True))
    if not orphans:
        return
    if len(named & stored) <= len(named) / 2 or len(orphans) > max(FEW, len(named) / 10):
        logger.warning(
            "%d stored originals belong to no document. They were kept, since they may be another site's.", len(orphans)
        )
        return
    earliest, latest = _own_period()
    for name in sorted(orphans):
        with suppress(FileNotFoundError):
            if earliest <= default_storage.get_modified_time(name) <= latest:
                run_erasure(Erasure.objects.create(name=name, sha256=name[3:67]))


def _stored_names() -> Iterator[str]:
    with suppress(FileNotFoundError):
        for folder in default_storage.listdir("")[0]:
            if len(folder) == 2:
                yield from filter(_NAME.fullmatch, (f"{folder}/{name}" for name in default_storage.listdir(folder)[1]))


def _own_period() -> tuple[datetime.datetime, datetime.datetime]:
    """Return the times between which a stored file can only have come from this site."""
    applied = dict(MigrationRecorder.Migration.objects.filter(app="knowledge").values_list("name", "applied"))
    began = applied["0001_initial"]
    if not settings.S3_BUCKET:
        return began, timezone.now()
    # A site restored from a backup may share its bucket with the one that made the backup, so files newer than
    # the backup must stay. Since this migration, an upload that fails leaves an `Erasure`, and needs no search.
    earlier = DocumentVersion.objects.filter(created_at__lt=applied["0009_resumable_jobs"])
    return began, earlier.aggregate(last=Max("created_at"))["last"] or began
