"""A document's tab that shows the text that was read beside the original."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from knowledge import access
from knowledge.actions.common import audit_document
from knowledge.actions.originals import open_original
from knowledge.admin.inspection import render_tab
from knowledge.models import Extraction
from knowledge.parsing.decoding import decode
from knowledge.parsing.formats import known
from knowledge.views.page_view import MAX_LINES, page_view_of
from knowledge.views.viewer import view_of, view_of_page
from ragsite.accounts import audit
from ragsite.accounts.identity import signed_in_user
from ragsite.accounts.models import User
from ragsite.errors import UserError
from ragsite.text import clean, whole_number_in

MAX_SOURCE_BYTES = 200_000
_WRITTEN_AS_TEXT = {
    each.media_type for each in (known.EML, known.MBOX, known.JSON, known.NOTEBOOK, known.SRT, known.SVG)
}


def preview_page(request: HttpRequest, document_id: UUID) -> HttpResponse:
    user = signed_in_user(request)
    document = access.get_managed_document(user, document_id)
    # A refresh takes only the page's header, so nothing is drawn for it.
    extraction = None if document.is_archive or "X-Live-Refresh" in request.headers else document.live_extraction
    return render_tab(request, document, "preview", _panes(request, user, extraction) if extraction else {})


def _panes(request: HttpRequest, user: User, extraction: Extraction) -> dict[str, Any]:
    page, first = (whole_number_in(request.GET.get(name, "")) for name in ("page", "from"))
    context: dict[str, Any] = {"extraction": extraction}
    if access.downloadable_versions(user).filter(pk=extraction.version_id).exists():
        context |= _original(user, extraction, page or 1) | {"may_download": True}
    viewer_url = reverse("document", args=[extraction.version.document_id])
    if (sheet := context.get("sheet")) and first is None:
        return context | {"view": view_of_page(user, extraction, viewer_url, sheet["number"])}
    view = view_of(user, extraction, viewer_url, first=first)
    if context.get("picture"):
        view.parts = [part for part in view.parts if not part.picture]
    return context | {"view": view}


def _original(user: User, extraction: Extraction, page: int) -> dict[str, Any]:
    """Return a PDF's page, a picture or a text file's source, or nothing if the format cannot be shown."""
    media_type = extraction.media_type
    if media_type == known.PDF.media_type:
        if (pages := page_view_of(extraction, (0, len(extraction.text)), page)) is None:
            return {"is_undrawn": True}
        sheet = pages.pages[0]
        return {"pages": pages, "sheet": sheet, "marks_all": 0 < len(sheet["marks"]) < MAX_LINES}
    if media_type.startswith("image/") and (picture := extraction.pictures.defer("data").first()):
        return {"picture": picture}
    if media_type.startswith("text/") or media_type in _WRITTEN_AS_TEXT:
        return _source(user, extraction)
    return {}


def _source(user: User, extraction: Extraction) -> dict[str, Any]:
    version = extraction.version
    try:
        with open_original(version) as file:
            data = file.read(MAX_SOURCE_BYTES)
    except UserError as error:
        return {"problem": str(error)}
    audit_document(version.document, user, audit.Action.DOWNLOADED, version=version.number, form="preview")
    is_cut = version.size > len(data)
    # Ending within a character would mislead the guess at the encoding.
    data = data.rpartition(b"\n")[0] or data if is_cut else data
    return {"source_text": clean(decode(data)), "is_cut": is_cut}
