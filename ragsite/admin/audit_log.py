"""The page for searching and exporting the audit log."""

from collections.abc import AsyncIterator

from channels.db import database_sync_to_async
from django import forms
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.translation import gettext, gettext_lazy

from ragsite.accounts import audit
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import AuditEvent
from ragsite.spreadsheets import as_csv

PER_PAGE = 100
ROWS_PER_QUERY = 2000
ACTIONS = [("", gettext_lazy("Any")), *audit.Action.choices]


class SearchForm(forms.Form):
    words = forms.CharField(label=gettext_lazy("Search"), required=False, max_length=200)
    actor = forms.CharField(label=gettext_lazy("Actor"), required=False, max_length=150)
    action = forms.ChoiceField(label=gettext_lazy("Action"), required=False, choices=ACTIONS)
    since = forms.DateField(label=gettext_lazy("From"), required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label=gettext_lazy("To"), required=False, widget=forms.DateInput({"type": "date"}))


def audit_log_page(request: HttpRequest) -> HttpResponse | StreamingHttpResponse:
    user, form = signed_in_user(request), SearchForm(request.GET)
    events = audit.search_events(user, **form.cleaned_data) if form.is_valid() else AuditEvent.objects.none()
    if "csv" in request.GET and form.is_valid():
        audit.record(user, audit.Action.EXPORTED, "audit log")
        headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
        return StreamingHttpResponse(_csv(events), content_type="text/csv; charset=utf-8", headers=headers)
    page = Paginator(events.order_by("-pk"), PER_PAGE).get_page(request.GET.get("page"))
    context = {"title": gettext("Audit log"), "form": form, "page": page}
    return render_page(request, "admin/accounts/audit.html", context)


async def _csv(events: QuerySet[AuditEvent]) -> AsyncIterator[bytes]:
    """Stream the events as CSV in batches, since the log grows without bound."""
    yield as_csv([audit.COLUMNS])
    rest = events
    while batch := await database_sync_to_async(list)(rest[:ROWS_PER_QUERY]):
        yield as_csv(audit.as_rows(batch), is_continued=True)
        rest = events.filter(pk__lt=batch[-1].pk)
