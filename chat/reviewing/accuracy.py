"""Reviewed accuracy: the share of answers that reviewers judged right, by when each was given."""

import datetime
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Count, DateField, Q, QuerySet
from django.db.models.functions import Trunc
from django.utils import timezone

from chat.models import Verdict
from chat.queries.counted_verdicts import IS_RIGHT, counted_verdicts
from ragsite.accounts.identity import Reader

Unit = Literal["week", "month"]

PERIODS = 12
RECENT_DAYS = 30
MIN_REVIEWS = 10  # Of fewer, a share says next to nothing.
SIGNIFICANCE = 0.05
_ASKED = "review__answer__created_at"


@dataclass(frozen=True)
class Accuracy:
    total: int = 0
    right: int = 0
    partly: int = 0

    @property
    def wrong(self) -> int:
        return self.total - self.right - self.partly

    @property
    def is_few(self) -> bool:
        return self.total < MIN_REVIEWS


@dataclass(frozen=True)
class Trend:
    recent: Accuracy
    earlier: Accuracy

    @property
    def direction(self) -> Literal["better", "worse", "unclear", "few"]:
        """Return whether the change is more than chance would explain, by Fisher's exact test."""
        if self.recent.is_few or self.earlier.is_few:
            return "few"
        from scipy.stats import fisher_exact  # Slow to import.

        test = fisher_exact([[each.right, each.total - each.right] for each in (self.recent, self.earlier)])
        if test.pvalue >= SIGNIFICANCE:
            return "unclear"
        return "better" if test.statistic > 1 else "worse"


def trend(reader: Reader, only_sampled: bool) -> Trend:
    """Compare the answers of the last `RECENT_DAYS` with those of as many days before."""
    verdicts, span = _verdicts(reader, only_sampled), datetime.timedelta(RECENT_DAYS)
    middle = timezone.now() - span
    recent = verdicts.filter(**{f"{_ASKED}__gte": middle})
    earlier = verdicts.filter(**{f"{_ASKED}__gte": middle - span, f"{_ASKED}__lt": middle})
    return Trend(*(Accuracy(**each.aggregate(**_counts())) for each in (recent, earlier)))


def accuracy_by(reader: Reader, unit: Unit, only_sampled: bool) -> dict[datetime.date, Accuracy]:
    """Return the accuracy of each of the last weeks or months, under its first day, oldest first."""
    starts = [_start_of(timezone.localdate(), unit)]
    while len(starts) < PERIODS:
        starts.insert(0, _start_of(starts[0] - datetime.timedelta(1), unit))
    verdicts = _verdicts(reader, only_sampled).filter(**{f"{_ASKED}__date__gte": starts[0]}).order_by()
    rows: Any = verdicts.values(start=Trunc(_ASKED, unit, output_field=DateField())).annotate(**_counts())
    counted = {row["start"]: Accuracy(row["total"], row["right"], row["partly"]) for row in rows}
    return {start: counted.get(start, Accuracy()) for start in starts}


def _verdicts(reader: Reader, only_sampled: bool) -> QuerySet[Verdict]:
    return counted_verdicts(reader).filter(Q(review__is_sampled=True) if only_sampled else Q())


def _counts() -> dict[str, Count]:
    return {
        "total": Count("pk"),
        "right": Count("pk", filter=IS_RIGHT),
        "partly": Count("pk", filter=Q(result=Verdict.Result.PARTLY)),
    }


def _start_of(day: datetime.date, unit: Unit) -> datetime.date:
    return day.replace(day=1) if unit == "month" else day - datetime.timedelta(day.weekday())
