from typing import Literal

from django.http import FileResponse, HttpRequest
from django.utils.translation import gettext
from ninja import Query, Router
from pydantic import BaseModel, Field

from knowledge import access, schemas
from knowledge.actions.common import audit_document
from knowledge.models import Document, DocumentVersion, Extraction, Status
from knowledge.text.diffs import changes_between
from knowledge.views.downloads import original_response
from ragsite.accounts import audit
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import Conflict, NotFound
from ragsite.paging import Page, Paging
from ragsite.schemas import ORIGINAL

router = Router(tags=["Versions"])


class ChangesQuery(Paging):
    against: int | None = Field(None, description="The version to compare with. By default, the one before.")


class DiffPieceOut(BaseModel, from_attributes=True):
    kind: Literal["same", "removed", "added"]
    text: str


class DiffOut(BaseModel, from_attributes=True):
    after: str = Field(description="The unchanged line before the change.")
    pieces: list[DiffPieceOut]


@router.get("/documents/{document_id}/versions", response=Page[schemas.DocumentVersionOut])
def list_versions(request: HttpRequest, document_id: str, paging: Query[Paging]) -> Page[schemas.DocumentVersionOut]:
    """List the document's versions that you may open, newest first."""
    user = signed_in_user(request)
    versions = access.readable_versions(user).filter(document=_document(user, document_id))
    return paging.page_of(versions.order_by("-number"), schemas.DocumentVersionOut.model_validate)


@router.get("/documents/{document_id}/versions/{number}/text", response=schemas.TextOut)
def get_version_text(request: HttpRequest, document_id: str, number: int) -> schemas.TextOut:
    user = signed_in_user(request)
    version = _version(user, _document(user, document_id), number)
    text = _reading(user, version).text
    audit_document(version.document, user, audit.Action.DOWNLOADED, version=number, form="text")
    return schemas.TextOut(text=text)


@router.get("/documents/{document_id}/versions/{number}/original", openapi_extra=ORIGINAL)
def get_version_original(request: HttpRequest, document_id: str, number: int) -> FileResponse:
    user = signed_in_user(request)
    version = _version(user, _document(user, document_id), number)
    # Until a file has been read, nobody knows what it hides, so only its managers get it.
    if access.manages(user, version.document.collection_id):
        return original_response(version.extractions.defer(*Extraction.BULKY).latest("pk"), user)
    return original_response(_reading(user, version), user)


@router.get("/documents/{document_id}/versions/{number}/changes", response=Page[DiffOut])
def list_changes(request: HttpRequest, document_id: str, number: int, query: Query[ChangesQuery]) -> Page[DiffOut]:
    """List what this version changed, line by line and word by word."""
    user = signed_in_user(request)
    document, against = _document(user, document_id), number - 1 if query.against is None else query.against
    new, old = (_reading(user, _version(user, document, each)) for each in (number, against))
    return query.page_of(changes_between(old.text, new.text), DiffOut.model_validate)


def _document(reader: Reader, document_id: str) -> Document:
    """Return a readable document or, for its managers, a withdrawn one."""
    try:
        return access.get_document(reader, document_id)
    except NotFound:
        return access.get_managed_document(reader, document_id)


def _version(reader: Reader, document: Document, number: int) -> DocumentVersion:
    if (version := access.readable_versions(reader).filter(document=document, number=number).first()) is None:
        raise NotFound(gettext("There is no such version."))
    return version


def _reading(reader: Reader, version: DocumentVersion) -> Extraction:
    readings = access.readable_extractions(reader).filter(version=version, status=Status.READY)
    if (reading := readings.order_by("pk").last()) is None:
        raise Conflict(gettext("Version {number} has not been read.").format(number=version.number))
    return reading
