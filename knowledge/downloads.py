import asyncio
from collections.abc import AsyncIterator
from typing import Any

from django.core.files import File
from django.http import FileResponse, HttpResponse
from django.utils.http import content_disposition_header

from knowledge.models import Extraction
from ragsite.errors import NotFound


def original_response(extraction: Extraction) -> FileResponse:
    """Only a PDF opens in the browser: an uploaded page would run with this site's rights."""
    is_pdf = extraction.media_type == "application/pdf"
    try:
        file = extraction.version.original.open("rb")
    except FileNotFoundError:
        raise NotFound("The original file is missing from the server's storage.") from None
    response = FileResponse(
        file,
        as_attachment=not is_pdf,
        filename=extraction.version.document.filename,
        content_type="application/pdf" if is_pdf else "application/octet-stream",
    )
    response.streaming_content = _pieces(file)
    if is_pdf:  # Under the pages' policy, browsers refuse to start their PDF viewer.
        response["Content-Security-Policy"] = "frame-ancestors 'none'"
    return response


def attachment(data: bytes, filename: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(data, content_type="application/octet-stream", headers=headers)


async def _pieces(file: "File[Any]") -> AsyncIterator[bytes]:
    """Under ASGI, Django would read an ordinary file whole before sending any of it."""
    while piece := await asyncio.to_thread(file.read, 2**20):
        yield piece
