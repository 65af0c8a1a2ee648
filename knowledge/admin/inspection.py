"""A document's tabs for its passages, its versions and who can read it."""

from itertools import pairwise
from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext, gettext_lazy

from knowledge import access
from knowledge.admin.locations import Location
from knowledge.models import Chunk, Collection, DateSource, Document, Extraction, Source, Status
from knowledge.queries.access_check import check_access
from knowledge.queries.duplicates import duplicate_warnings
from knowledge.queries.editions import suggested_editions
from knowledge.readers.audiences import Membership
from knowledge.readers.gains import Snapshot
from knowledge.text.diffs import changes_between
from knowledge.views.downloads import original_response
from ragsite.accounts.admin.base import render_page
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User
from ragsite.errors import NotFound

PER_PAGE = 100


def header_context(request: HttpRequest, document: Document, tab: str) -> dict[str, Any]:
    newest, user = document.versions.latest("number"), signed_in_user(request)
    # A manager may not know of a successor or an archive that lies in another collection.
    related = access.managed_documents(user).in_bulk(filter(None, [document.superseded_by_id, document.archive_id]))
    is_waiting = newest.serves_from > timezone.localdate() and not newest.extractions.filter(live_for=document)
    readings = newest.extractions.defer(*Extraction.BULKY).order_by("pk")
    latest = readings.last()
    return {
        "version": newest,
        "reading": readings.filter(status=Status.READY).last(),
        "failed_rereading": latest if latest and latest.pk != document.newest_extraction_id and latest.error else None,
        "states_earlier_date": newest.date_source == DateSource.STATED
        and document.versions.exclude(date_source=DateSource.UPLOAD)
        .filter(effective_date__gt=newest.effective_date)
        .exists(),
        "editions": suggested_editions(user, document),
        "document": document,
        "location": Location.of(document),
        "tab": tab,
        "title": document.title,
        "subtitle": None,
        "source": Source.objects.filter(origin=document.origin_id).first() if user.is_admin else None,
        "successor": related.get(document.superseded_by_id),
        "archive": related.get(document.archive_id),
        "serves_from": newest.serves_from if is_waiting else None,
        "notices": [*document.notices, *duplicate_warnings(user, {document.pk: newest.sha256})[document.pk]],
    }


def passages_page(request: HttpRequest, document_id: UUID) -> HttpResponse:
    document = _document(request, document_id)
    extraction = document.live_extraction
    chunks = Chunk.objects.filter(extraction=document.live_extraction_id or 0).defer("terms").order_by("position")
    page = Paginator(chunks, PER_PAGE).get_page(request.GET.get("page"))
    passages, covered = [], 0
    if extraction and page.has_previous():
        covered = extraction.chunks.get(position=page.start_index() - 2).end
    for chunk in page:
        repeated = max(covered - chunk.start, 0)
        # Only headings lie between two passages; the second has them as its context.
        between = extraction.text[covered : chunk.start].strip() if extraction else ""
        passages.append(
            {"chunk": chunk, "between": between, "overlap": chunk.text[:repeated], "rest": chunk.text[repeated:]}
        )
        covered = chunk.end
    return render_tab(request, document, "passages", {"page": page, "passages": passages})


def versions_page(request: HttpRequest, document_id: UUID) -> HttpResponse:
    document = _document(request, document_id)
    extractions = Extraction.objects.filter(version__document=document).defer(*Extraction.BULKY)
    listed = list(extractions.select_related("version__uploaded_by").order_by("-pk"))
    ready = [extraction for extraction in listed if extraction.status == Status.READY]
    pairs = {str(new.pk): (old, new) for new, old in pairwise(ready)}
    snapshot = Snapshot.take(Document.objects.filter(pk=document.pk), Collection.objects.none())
    context: dict[str, Any] = {"extractions": listed, "comparable": ready[:-1]}
    context["withheld_versions"] = snapshot.withheld_versions(Membership())
    if pair := pairs.get(request.GET.get("changes", "")) or next(iter(pairs.values()), None):
        page = Paginator(changes_between(pair[0].text, pair[1].text), PER_PAGE).get_page(request.GET.get("page"))
        context |= {"old": pair[0], "new": pair[1], "page": page}
    return render_tab(request, document, "versions", context)


class PersonForm(forms.Form):
    person = forms.CharField(label=gettext_lazy("Can this person read it?"), max_length=254)
    person.widget.attrs["placeholder"] = gettext_lazy("Username or e-mail address")

    def clean_person(self) -> User:
        typed = self.cleaned_data["person"]
        found = User.objects.filter(username__iexact=typed) or User.objects.filter(email__iexact=typed)[:2]
        if len(found) != 1:
            several, none = (
                gettext("Several people have this address; give a username."),
                gettext("There is no such person."),
            )
            raise forms.ValidationError(several if found else none)
        return found[0]


def access_page(request: HttpRequest, document_id: UUID) -> HttpResponse:
    document, form = _document(request, document_id), PersonForm(request.GET or None, label_suffix="")
    lists = [(each, each.principals.order_by("name")[:31]) for each in document.source_readers.order_by("label", "pk")]
    context: dict[str, Any] = {"form": form, "lists": lists}
    if form.is_valid():
        context |= {"person": form.cleaned_data["person"], "check": check_access(form.cleaned_data["person"], document)}
    return render_tab(request, document, "access", context)


def download(request: HttpRequest, document_id: UUID, extraction_id: int) -> HttpResponseBase:
    extractions = Extraction.objects.filter(version__document=_document(request, document_id))
    if (extraction := extractions.defer(*Extraction.BULKY).filter(pk=extraction_id).first()) is None:
        raise NotFound(gettext("There is no such version."))
    return original_response(extraction, signed_in_user(request))


def _document(request: HttpRequest, document_id: UUID) -> Document:
    return access.get_managed_document(signed_in_user(request), document_id)


def render_tab(request: HttpRequest, document: Document, tab: str, context: dict[str, Any]) -> HttpResponse:
    context |= header_context(request, document, tab)
    return render_page(request, f"admin/knowledge/document/{tab}.html", context)
