import asyncio
from collections.abc import AsyncIterator
from typing import Any

from django.core.files import File
from django.http import FileResponse, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext

from knowledge import access
from knowledge.actions.common import audit_document
from knowledge.actions.originals import open_original
from knowledge.models import Document, Extraction
from ragsite.accounts import audit
from ragsite.accounts.identity import Reader
from ragsite.errors import Conflict, NotFound


def original_response(extraction: Extraction, reader: Reader) -> FileResponse:
    """Send the original as a download. Only a PDF opens inline: uploaded HTML would run with this site's rights."""
    is_pdf = extraction.media_type == "application/pdf"
    version = extraction.version
    if not access.downloadable_versions(reader).filter(pk=version.pk).exists():
        raise NotFound(gettext("You may not open this original, because it holds content that is closed to you."))
    file = open_original(version)
    audit_document(version.document, reader, audit.Action.DOWNLOADED, version=version.number)
    response = FileResponse(
        file,
        as_attachment=not is_pdf,
        filename=version.document.filename,
        content_type="application/pdf" if is_pdf else "application/octet-stream",
    )
    response.streaming_content = _stream(file)
    if is_pdf:  # Under the pages' policy, browsers refuse to start their PDF viewer.
        response["Content-Security-Policy"] = "frame-ancestors 'none'"
    return response


def live_extraction_of(document: Document) -> Extraction:
    if (extraction := document.live_extraction) is None:
        raise Conflict(gettext("No version of this document has been read; its status says why."))
    return extraction


def whole_text(reader: Reader, document: Document) -> str:
    """Return the live version's text, and audit the download. For an archive, join each member's path and text."""
    extraction = live_extraction_of(document)
    audit_document(document, reader, audit.Action.DOWNLOADED, version=extraction.version.number, form="text")
    if not document.is_archive:
        return extraction.text
    members = access.readable_documents(reader).filter(archive=document).exclude(live_extraction=None).order_by("path")
    return "\n\n".join(map("\n\n".join, members.values_list("path", "live_extraction__text")))


def attachment(data: bytes, filename: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(data, content_type="application/octet-stream", headers=headers)


async def _stream(file: "File[Any]") -> AsyncIterator[bytes]:
    """Yield the file in pieces. Under ASGI, Django would read an ordinary file whole before sending any of it."""
    while piece := await asyncio.to_thread(file.read, 2**20):
        yield piece
