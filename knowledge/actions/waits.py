"""Recording why an extraction or an embedding space is waiting for a server, and until when."""

import datetime

from django.db.models import QuerySet
from django.utils import timezone

from knowledge.models import EmbeddingSpace, Extraction
from ragsite.errors import Outage


def record_wait(rows: QuerySet[Extraction] | QuerySet[EmbeddingSpace], outage: Outage) -> None:
    rows.update(waiting_for=str(outage), retry_at=timezone.now() + datetime.timedelta(seconds=outage.retry_after_s))


def end_wait(rows: QuerySet[Extraction] | QuerySet[EmbeddingSpace]) -> None:
    rows.exclude(retry_at=None).update(waiting_for="", retry_at=None)
