"""The ingestion backlog, and an estimate of how long it will take."""

import datetime
from dataclasses import dataclass

from django.db.models import BigIntegerField, Case, Count, F, Min, Q, QuerySet, Sum, When
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from knowledge.models import Document, Extraction, Status

RECENT_FILES = 200
OVERHEAD_BYTES = 500  # The fixed cost of a file, in bytes of text.
BYTES_PER_CHARACTER = 15  # Roughly, in files that are not plain text.
MAX_LISTED = 6


@dataclass(frozen=True)
class Backlog:
    left: int
    done: int  # Finished since the oldest pending extraction was queued.
    next_up: list[Extraction]
    time_left: datetime.timedelta | None

    @property
    def total(self) -> int:
        return self.left + self.done

    @property
    def time_left_in_words(self) -> str:
        minutes = round((self.time_left or datetime.timedelta()).total_seconds() / 60)
        if minutes < 2:
            return gettext("about a minute") if minutes else gettext("under a minute")
        if minutes < 120:
            return ngettext("about {count} minute", "about {count} minutes", minutes).format(count=minutes)
        hours = round(minutes / 60)
        return ngettext("about {count} hour", "about {count} hours", hours).format(count=hours)


def backlog(workers: int, documents: QuerySet[Document]) -> Backlog:
    """Return these documents' backlog. They are counted by their newest extraction, as in the list of documents."""
    newest = Extraction.objects.filter(pk__in=documents.filter(withdrawn_at=None).values("newest_extraction"))
    pending = newest.filter(status__in=Extraction.PENDING).defer(*Extraction.BULKY)
    next_up = list(pending.select_related("version__document").order_by("status", "pk")[:MAX_LISTED])
    if not next_up:
        return Backlog(0, 0, [], None)
    totals = pending.aggregate(left=Count("pk"), since=Min("created_at", default=next_up[0].created_at))
    done = newest.filter(finished_at__gte=totals["since"]).count()
    return Backlog(totals["left"], done, next_up, _time_left(pending, next_up, workers) if workers else None)


def _time_left(pending: QuerySet[Extraction], next_up: list[Extraction], workers: int) -> datetime.timedelta | None:
    """Estimate the time left: from its progress for a running file, and from recent files' pace for the others."""
    timed = [each for each in next_up if each.status == Status.PROCESSING and each.progress > 0.02 and each.started_at]
    left = datetime.timedelta()
    for each in timed:
        left += (timezone.now() - (each.started_at or timezone.now())) * (1 - each.progress) / each.progress
    if work := _estimated_work(pending.exclude(pk__in=[each.pk for each in timed])):
        finished = Extraction.objects.filter(status=Status.READY, chunk_count__gt=0).exclude(started_at=None)
        recent = Extraction.objects.filter(pk__in=finished.order_by("-pk").values("pk")[:RECENT_FILES])
        spent = recent.aggregate(time=Sum(F("finished_at") - F("started_at")))["time"]
        if spent is None:
            return None
        left += spent * work / _estimated_work(recent) / workers
    return left


def _estimated_work(extractions: QuerySet[Extraction]) -> int:
    is_text = Q(version__document__path__iregex=r"\.(txt|md|csv|tsv|jsonl?)$")
    size = Case(
        When(is_text, then="version__size"),
        default=F("version__size") / BYTES_PER_CHARACTER,
        output_field=BigIntegerField(),
    )
    totals = extractions.aggregate(size=Sum(size, default=0), files=Count("pk"))
    return int(totals["size"] + OVERHEAD_BYTES * totals["files"])
