"""A version's effective date: the one that was given, else its own, else its source's, else the day of upload."""

import datetime

from django.utils import timezone

from knowledge.models import DateSource, Document, DocumentVersion


def date_version(
    document: Document, version: DocumentVersion, date: datetime.date, source: DateSource, evidence: str = ""
) -> None:
    """Date a freshly loaded version of the locked document, and move the day on which it supersedes others."""
    before = (version.effective_date, version.serves_from)
    document.versions.filter(pk=version.pk).update(effective_date=date, date_source=source, date_evidence=evidence)
    refresh_serving_days(document)
    if not document.versions.filter(number__gt=version.number).exists():
        serves_from = document.versions.values_list("serves_from", flat=True).get(pk=version.pk)
        document.supersedes.filter(superseded_from__in=before).update(superseded_from=serves_from)


def take_stated_date(document: Document, version: DocumentVersion, date: datetime.date | None, evidence: str) -> None:
    """Give the locked document's version the date that its text states, unless it was given one."""
    version = document.versions.get(pk=version.pk)
    if version.date_source == DateSource.GIVEN:
        return
    if date and (date, evidence) != (version.effective_date, version.date_evidence):
        date_version(document, version, date, DateSource.STATED, evidence)
    elif date is None and version.date_source == DateSource.STATED:
        date_version(document, version, timezone.localdate(version.created_at), DateSource.UPLOAD)


def refresh_serving_days(document: Document) -> None:
    """Work out the day from which each version serves, so that only a given date ever keeps one out of search.

    An inferred date counts if it is before the upload, and after the dates of all earlier versions: an edit often
    leaves the stated date as it was, and must not displace the text that stood at the time.
    """
    latest = datetime.date.min
    for version in document.versions.order_by("number"):
        day, uploaded = version.effective_date, timezone.localdate(version.created_at)
        if version.date_source in (DateSource.STATED, DateSource.SOURCE) and not latest < day < uploaded:
            day = uploaded
        if day != version.serves_from:
            document.versions.filter(pk=version.pk).update(serves_from=day)
        latest = max(latest, version.effective_date)
