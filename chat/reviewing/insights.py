"""Usage statistics, as tables that can be charted or exported."""

import datetime
from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Count, Q
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy

from chat import access
from chat.models import Answer, Citation
from chat.queries.staleness import DOCUMENT
from chat.reviewing.gaps import gaps_in
from knowledge.access import readable_documents, searchable_documents
from knowledge.models.documents import REVIEW_DUE
from ragsite.accounts.identity import Reader

SERIES = {
    "answered": gettext_lazy("answered"),
    "refused": gettext_lazy("refused"),
    "helpful": gettext_lazy("helpful"),
    "unhelpful": gettext_lazy("unhelpful"),
}
COLUMNS = {
    "days": ("day", "answered", "refused", "helpful", "unhelpful", "flagged"),
    "cited": ("id", "title", "path", "answers"),
    "overdue": ("id", "title", "path", "review_by", "days"),
    "gaps": ("topic", "asked", "people", "questions"),
}
PERIODS = (7, 30, 90, 365)  # Days.
MAX_DOCUMENTS = 200
CHART_LEFT, CHART_WIDTH, CHART_BASE, CHART_HEIGHT = 34, 560, 130, 120

Rows = list[dict[str, Any]]


class Insights:
    def __init__(self, reader: Reader, days: int) -> None:
        self.reader, self.today = reader, timezone.localdate()
        self.first = self.today - datetime.timedelta(days - 1)
        self.since = timezone.make_aware(datetime.datetime.combine(self.first, datetime.time()))
        self.answers = access.counted_answers(reader).filter(created_at__gte=self.since)

    def tables(self) -> dict[str, Callable[[], Rows]]:
        return {"days": self.days, "cited": self.cited, "overdue": self.overdue, "gaps": self.gaps}

    def days(self) -> Rows:
        conditions = {
            "answered": Q(outcome=Answer.Outcome.ANSWERED),
            "refused": Q(outcome=Answer.Outcome.NOT_FOUND),
            "helpful": Q(feedback__rating=1),
            "unhelpful": Q(feedback__rating=-1),
            "flagged": Q(review__is_flagged=True),
        }
        counts = {name: Count("pk", filter=condition) for name, condition in conditions.items()}
        counted = {row["day"]: row for row in self.answers.values(day=TruncDate("created_at")).annotate(**counts)}
        dates = (self.first + datetime.timedelta(offset) for offset in range((self.today - self.first).days + 1))
        return [{"day": date, **dict.fromkeys(conditions, 0), **counted.get(date, {})} for date in dates]

    def cited(self) -> Rows:
        citations = Citation.objects.filter(
            answer__in=self.answers, is_closest=False, **{f"{DOCUMENT}__in": readable_documents(self.reader)}
        )
        documents = citations.values_list(DOCUMENT, f"{DOCUMENT}__title", f"{DOCUMENT}__path")
        counted = documents.annotate(count=Count("answer", distinct=True)).order_by("-count", f"{DOCUMENT}__title")
        return [dict(zip(COLUMNS["cited"], row, strict=True)) for row in counted[:MAX_DOCUMENTS]]

    def overdue(self) -> Rows:
        due = searchable_documents(self.reader).annotate(due=REVIEW_DUE).filter(due__lte=self.today).order_by("due")
        return [
            {"id": pk, "title": title, "path": path, "review_by": day, "days": (self.today - day).days}
            for pk, title, path, day in due.values_list("pk", "title", "path", "due")[:MAX_DOCUMENTS]
        ]

    def gaps(self) -> Rows:
        unanswered = access.unanswered_questions(self.reader).filter(created_at__gte=self.since)
        return gaps_in(unanswered, access.reads_unanswered_questions(self.reader))


def stacked_bars(days: Rows, series: Sequence[str]) -> dict[str, Any]:
    top = max(2, *(sum(day[name] for name in series) for day in days))
    top, step, bars = top + top % 2, CHART_WIDTH / len(days), []
    for index, day in enumerate(days):
        y = float(CHART_BASE)
        for level, name in enumerate(series):
            y -= (height := CHART_HEIGHT * day[name] / top)
            shape = {"x": CHART_LEFT + step * (index + 0.15), "y": y, "width": 0.7 * step, "height": height}
            label = f"{date_format(day['day'], 'j M')}: {day[name]} {SERIES[name]}"
            if height:
                bars.append({key: f"{value:.2f}" for key, value in shape.items()} | {"level": level, "label": label})
    totals = [(SERIES[name], sum(day[name] for day in days)) for name in series]
    axes = {"top": top, "half": top // 2, "first": days[0]["day"], "last": days[-1]["day"]}
    return {"bars": bars, "totals": totals, **axes}
