"""Citations and corrections whose passage has changed, or whose document was superseded or withdrawn."""

from typing import Any

from django.db.models import Case, CharField, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import StrIndex
from django.db.models.lookups import Exact
from django.utils import timezone

from chat.models import Citation, Evidence, Notice, Verdict, VerdictDependency
from chat.models.answers import ABOUT_THE_PAST

VERSION = "source__chunk__extraction__version"
DOCUMENT = f"{VERSION}__document"


def with_staleness(citations: QuerySet[Citation]) -> Any:
    """Annotate `staleness`: a `Notice.Kind`, or "". For an answer about a past date, only withdrawal counts."""
    return citations.annotate(staleness=_staleness(VERSION, "quote", is_exempt=ABOUT_THE_PAST))


def with_outdated(verdicts: QuerySet[Verdict]) -> Any:
    """Annotate `is_outdated`: the verdict's evidence is stale or, if it has none, one of its dependencies is."""
    evidence = Evidence.objects.filter(verdicts=OuterRef("pk"))
    stale_evidence = evidence.alias(staleness=_staleness("chunk__extraction__version", "quote")).exclude(staleness="")
    # What had already left service when the correction was written cannot have outdated it.
    dependencies = VerdictDependency.objects.filter(verdict=OuterRef("pk")).exclude(
        Q(extraction__version__replaced_at__lt=F("verdict__created_at"))
        | Q(extraction__version__document__withdrawn_at__lt=F("verdict__created_at"))
    )
    stale_dependencies = dependencies.alias(staleness=_staleness("extraction__version")).exclude(staleness="")
    return verdicts.annotate(is_outdated=Exists(stale_evidence) | (~Exists(evidence) & Exists(stale_dependencies)))


def _staleness(version: str, quote: str = "", is_exempt: Q | None = None) -> Case:
    """Build the staleness expression from field paths. Without `quote`, any new version counts as a change."""
    document = f"{version}__document"
    live = f"{document}__live_extraction"
    is_superseded = Q(
        **{f"{document}__superseded_by__isnull": False, f"{document}__superseded_from__lte": timezone.localdate()}
    )
    has_changed = Exact(StrIndex(f"{live}__text", quote), 0) if quote else Q(**{f"{live}__isnull": False})
    return Case(
        When(Q(**{f"{document}__withdrawn_at__isnull": False}), then=Value(Notice.Kind.WITHDRAWN)),
        *([When(is_exempt, then=Value(""))] if is_exempt else []),
        When(is_superseded, then=Value(Notice.Kind.SUPERSEDED)),
        When(Q(**{f"{live}__version": F(version)}), then=Value("")),
        When(has_changed, then=Value(Notice.Kind.CHANGED)),
        default=Value(""),
        output_field=CharField(),
    )
