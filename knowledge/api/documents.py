from django.db import transaction
from django.db.models import Q
from django.http import FileResponse, HttpRequest
from ninja import File, Form, Query, Router, UploadedFile

from knowledge import access, schemas
from knowledge.actions import collections, details, documents, hidden_content
from knowledge.actions.placement import LeftOut
from knowledge.actions.readers import KEEP, Consent, DocumentChange, change_readers
from knowledge.actions.uploads import upload_file
from knowledge.readers.audiences import Audience
from knowledge.views.downloads import live_extraction_of, original_response, whole_text
from ragsite.accounts.actions import find_group, find_user
from ragsite.accounts.identity import signed_in_user
from ragsite.paging import Page, Paging
from ragsite.schemas import ORIGINAL
from ragsite.text import clean_line

router = Router(tags=["Documents"])


@router.get("/documents", response=Page[schemas.DocumentOut])
def list_documents(request: HttpRequest, query: Query[schemas.DocumentQuery]) -> Page[schemas.DocumentOut]:
    """List the documents that you may read, oldest first, so that uploads do not shift the pages."""
    user, words = signed_in_user(request), clean_line(query.q)
    if query.withdrawn:
        listed = access.managed_documents(user).exclude(withdrawn_at=None)
    else:
        listed = access.readable_documents(user).filter(collection__owner=None)
    if words:
        listed = listed.filter(Q(title__icontains=words) | Q(path__icontains=words))
    if query.collection:
        listed = listed.filter(collection=access.get_collection(user, query.collection))
    if query.status:
        listed = listed.filter(newest_extraction__status=query.status)
    listed = listed.select_related("collection").order_by("created_at", "pk")
    return query.page_in_bulk(listed, lambda page: schemas.DocumentOut.of_each(page, user))


@router.post("/documents", response=schemas.UploadOut | schemas.LeftOutOut)
def upload_document(
    request: HttpRequest, file: File[UploadedFile], fields: Form[schemas.UploadIn]
) -> schemas.UploadOut | schemas.LeftOutOut:
    """Upload a file. New bytes at the same path and origin become a new version. An upload never widens readers."""
    user, path = signed_in_user(request), fields.path or file.name or ""
    access.require_console(user)
    audience = Audience.if_any(map(find_group, fields.groups), map(find_user, fields.users))
    collection = collections.collection_for_upload(user, fields.collection)
    try:
        upload = upload_file(user, collection, path, file, audience, fields.effective_date, fields.folder)
    except LeftOut as reason:
        return schemas.LeftOutOut(path=path, left_out=str(reason))
    return schemas.UploadOut.of_upload(upload, user)


@router.get("/documents/{document_id}", response=schemas.DocumentOut)
def get_document(request: HttpRequest, document_id: str) -> schemas.DocumentOut:
    user = signed_in_user(request)
    return schemas.DocumentOut.of(access.get_document(user, document_id), user)


@router.get("/documents/{document_id}/text", response=schemas.TextOut)
def get_text(request: HttpRequest, document_id: str) -> schemas.TextOut:
    """Return the live version's extracted text. For an archive, return each file's path and text."""
    user = signed_in_user(request)
    return schemas.TextOut(text=whole_text(user, access.get_document(user, document_id)))


@router.get("/documents/{document_id}/original", openapi_extra=ORIGINAL)
def get_original(request: HttpRequest, document_id: str) -> FileResponse:
    """Download the live version's file, as it was uploaded."""
    user = signed_in_user(request)
    return original_response(live_extraction_of(access.get_document(user, document_id)), user)


@router.get("/documents/{document_id}/readers", response=Page[str])
def list_readers(request: HttpRequest, document_id: str, paging: Query[Paging]) -> Page[str]:
    """For the document's managers: list the usernames of all who can read it."""
    document = access.get_managed_document(signed_in_user(request), document_id)
    return paging.page_of(access.people_who_read(document).order_by("username"), lambda user: user.username)


@router.post("/documents/{document_id}/reprocess", response=schemas.DocumentOut)
def reprocess_document(request: HttpRequest, document_id: str) -> schemas.DocumentOut:
    """Read the newest version again. Search uses the present reading until the new one is ready."""
    user = signed_in_user(request)
    documents.reprocess_document(user, access.get_document(user, document_id))
    return schemas.DocumentOut.of(access.get_document(user, document_id), user)


@router.patch("/documents/{document_id}", response=schemas.DocumentOut)
def change_document(request: HttpRequest, document_id: str, body: schemas.DetailsIn) -> schemas.DocumentOut:
    """Change a document's details, collection or readers. Omitted fields stay unchanged."""
    user = signed_in_user(request)
    document = access.get_document(user, document_id)
    access.require_manager(user, document.collection_id)
    with transaction.atomic():
        if body.tags is not None:
            details.retag_document(user, document, body.tags, set(document.tags) - set(map(clean_line, body.tags)))
        if body.effective_date:
            details.set_effective_date(user, document, body.effective_date)
        if "review_by" in body.model_fields_set:
            details.set_review_date(user, document, body.review_by)
        if body.supersedes is not None:
            details.set_superseded(user, document, [access.get_managed_document(user, pk) for pk in body.supersedes])
        if body.read_hidden is not None:
            hidden_content.set_reads_hidden(user, document, body.read_hidden)
        if body.open_original is not None:
            hidden_content.set_opens_original(user, document, body.open_original)
        names_readers = "readers" in body.model_fields_set
        if body.collection or names_readers or body.earlier_versions:
            collection = access.get_collection(user, body.collection) if body.collection else None
            audience = body.readers.audience() if body.readers else None
            change = DocumentChange(document, collection, audience if names_readers else KEEP)
            change_readers(user, [change], Consent(earlier_versions=body.earlier_versions))
    return schemas.DocumentOut.of(access.get_document(user, document_id), user)


@router.delete("/documents/{document_id}", response={204: None})
def delete_document(request: HttpRequest, document_id: str) -> None:
    """Withdraw a document from search at once. Old citations still show their passage, marked as withdrawn."""
    user = signed_in_user(request)
    documents.withdraw_document(user, access.get_document(user, document_id))
