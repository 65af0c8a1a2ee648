"""The purges that are not finished, and why."""

import datetime
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext

from knowledge.actions.originals import may_erase
from knowledge.actions.purging import PURGE_TASK
from knowledge.models import Document, Erasure
from ragsite.jobs import open_jobs

OVERDUE = datetime.timedelta(minutes=2)


@dataclass(frozen=True)
class UnfinishedPurge:
    subject: str  # The document's id, or the original's name in the storage. Its path is no longer known.
    purged_at: datetime.datetime
    reason: str
    has_failed: bool

    @property
    def is_overdue(self) -> bool:
        """Return whether the purge has failed or is late enough to tell an admin. Most finish within seconds."""
        return self.has_failed or timezone.now() - self.purged_at > OVERDUE


def unfinished_purges() -> list[UnfinishedPurge]:
    """Return the purged documents and originals that are still stored, oldest first."""
    documents = list(Document.objects.exclude(purged_at=None).values_list("pk", "purged_at"))
    erasures = list(Erasure.objects.exclude(purged_at=None).values_list("name", "purged_at", "error"))
    if not (documents or erasures):
        return []
    with transaction.atomic():
        waiting = gettext("It waits for a worker.") if may_erase() else gettext("It waits for a backup to finish.")
    retried = {job.args["document_id"] for job in open_jobs(PURGE_TASK).filter(attempts__gt=0)}
    failing = gettext("Erasing its text failed, and is tried again; the worker's log has the reason.")
    stuck = gettext("Its original could not be erased ({reason}); this is tried again every minute.")
    purges = [
        UnfinishedPurge(str(pk), purged_at, failing if str(pk) in retried else waiting, str(pk) in retried)
        for pk, purged_at in documents
        if purged_at
    ] + [
        UnfinishedPurge(name, purged_at, stuck.format(reason=error) if error else waiting, bool(error))
        for name, purged_at, error in erasures
        if purged_at
    ]
    return sorted(purges, key=lambda purge: purge.purged_at)
