from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import File, Form, Router, UploadedFile

from knowledge import access, schemas
from knowledge.actions import collections, documents
from knowledge.models import Collection
from ragsite.accounts.actions import find_group, find_user
from ragsite.accounts.identity import signed_in_user
from ragsite.errors import Conflict

router = Router(tags=["Knowledge"])


@router.get("/collections", response=list[schemas.CollectionOut])
def list_collections(request: HttpRequest) -> QuerySet[Collection]:
    return access.readable_collections(signed_in_user(request)).prefetch_related("groups")


@router.post("/collections", response=schemas.CollectionOut)
def save_collection(request: HttpRequest, body: schemas.CollectionIn) -> Collection:
    """Creates or updates. A field that is left out stays as it was; missing groups are made."""
    return collections.save_collection(signed_in_user(request), body.name, body.groups, body.everyone)


@router.post("/documents", response=schemas.DocumentOut)
def upload_document(
    request: HttpRequest, file: File[UploadedFile], fields: Form[schemas.UploadIn]
) -> schemas.DocumentOut:
    """The same path with new bytes is a new version; the same bytes change nothing."""
    user = signed_in_user(request)
    collection = collections.ensure_collection(user, fields.collection)
    audience = documents.Audience.if_any(map(find_group, fields.groups), map(find_user, fields.users))
    path = fields.path or file.name or ""
    document = documents.add_document(user, collection, path, file, audience, fields.effective_date)
    return schemas.DocumentOut.of(document, user)


@router.get("/documents/{document_id}", response=schemas.DocumentOut)
def get_document(request: HttpRequest, document_id: str) -> schemas.DocumentOut:
    user = signed_in_user(request)
    return schemas.DocumentOut.of(access.get_document(user, document_id), user)


@router.get("/documents/{document_id}/text", response=schemas.TextOut)
def get_text(request: HttpRequest, document_id: str) -> schemas.TextOut:
    """The live version as extracted. For an archive, each of its files under its path."""
    user = signed_in_user(request)
    document = access.get_document(user, document_id)
    if (extraction := document.live_extraction) is None:
        raise Conflict("No version of this document has been read; its status says why.")
    if not document.is_archive:
        return schemas.TextOut(text=extraction.text)
    members = access.readable_documents(user).filter(archive=document).exclude(live_extraction=None).order_by("path")
    return schemas.TextOut(text="\n\n".join(map("\n\n".join, members.values_list("path", "live_extraction__text"))))


@router.delete("/documents/{document_id}", response={204: None})
def delete_document(request: HttpRequest, document_id: str) -> HttpResponse:
    """Out of search at once. Old citations still open, marked as withdrawn."""
    user = signed_in_user(request)
    documents.withdraw_document(user, access.get_document(user, document_id))
    return HttpResponse(status=204)
