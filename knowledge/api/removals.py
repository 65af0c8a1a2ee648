"""Restoring and purging documents, and the decisions that apply when a file arrives again."""

import datetime
from typing import Annotated
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from ninja import Query, Router
from pydantic import BaseModel, Field, WithJsonSchema

from knowledge import access, schemas
from knowledge.actions import documents, lifting, purging
from knowledge.api.widening import Agreement
from knowledge.models import Decision, Document
from knowledge.queries.purges import unfinished_purges
from knowledge.readers.audiences import Audience
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import NotFound
from ragsite.paging import Page, Paging
from ragsite.schemas import Line

router = Router(tags=["Restoring and purging"])


class PurgedOut(BaseModel, from_attributes=True):
    id: UUID
    path: str


class PurgeOut(BaseModel):
    purged: list[PurgedOut]


class UnfinishedPurgeOut(BaseModel, from_attributes=True):
    subject: str = Field(description="The document's id, or the original's name in the storage.")
    purged_at: datetime.datetime
    reason: str
    has_failed: bool


class DecisionQuery(Paging):
    q: Line = Field("", description="Part of the path.")
    collection: str = ""
    # Inline, since the schema has another enumeration named Kind.
    kind: Annotated[Decision.Kind, WithJsonSchema({"type": "string", "enum": Decision.Kind.values})] | None = None


class DecisionOut(BaseModel):
    id: int
    kind: str = Field(description="`moved`, `narrowed`, `withdrawn` or `purged`.")
    collection: str
    origin: str
    path: str
    document_id: UUID | None
    moved_to: str | None
    readers: schemas.ReadersIn | None
    created_at: datetime.datetime

    @classmethod
    def of(cls, decision: Decision) -> "DecisionOut":
        readers = Audience.of(decision.readers)
        return cls(
            id=decision.pk,
            kind=decision.kind,
            collection=decision.collection.name,
            origin=str(decision.origin),
            path=decision.path,
            document_id=decision.document_id,
            moved_to=decision.moved_to.name if decision.moved_to else None,
            readers=schemas.ReadersIn.of(readers) if readers else None,
            created_at=decision.created_at,
        )


@router.post("/documents/{document_id}/restore", response=schemas.DocumentOut)
def restore_document(request: HttpRequest, document_id: str) -> schemas.DocumentOut:
    """Undo the document's last withdrawal. It gets the readers that it had."""
    user = signed_in_user(request)
    documents.restore_document(user, access.get_managed_document(user, document_id))
    return schemas.DocumentOut.of(access.get_managed_document(user, document_id), user)


@router.get("/documents/{document_id}/purge", response=Page[PurgedOut])
def preview_purge(request: HttpRequest, document_id: str, paging: Query[Paging]) -> Page[PurgedOut]:
    """List what a purge would erase: the document, an archive's files, and every archive that holds a copy."""
    along = purging.purged_along_with(_purgeable(signed_in_user(request), document_id))
    return paging.page_of(along.order_by("path", "pk"), PurgedOut.model_validate)


@router.post("/documents/{document_id}/purge", response=PurgeOut)
def purge_document(request: HttpRequest, document_id: str) -> PurgeOut:
    """Hide the document at once. A job then erases it for good, with its versions and the answers that drew on it."""
    user = signed_in_user(request)
    purged = purging.purge_documents(user, _purgeable(user, document_id))
    return PurgeOut(purged=list(map(PurgedOut.model_validate, purged)))


@router.get("/purges", response=Page[UnfinishedPurgeOut])
def list_unfinished_purges(request: HttpRequest, paging: Query[Paging]) -> Page[UnfinishedPurgeOut]:
    """List what has been purged and is not erased yet, oldest first."""
    require_admin(signed_in_user(request))
    return paging.page_of(unfinished_purges(), UnfinishedPurgeOut.model_validate)


@router.get("/decisions", response=Page[DecisionOut])
def list_decisions(request: HttpRequest, query: Query[DecisionQuery]) -> Page[DecisionOut]:
    user = signed_in_user(request)
    listed = _liftable(user).filter(path__icontains=query.q)
    if query.collection:
        listed = listed.filter(collection=access.get_collection(user, query.collection))
    if query.kind:
        listed = listed.filter(kind=query.kind)
    listed = listed.select_related("collection", "origin", "moved_to", "readers")
    return query.page_of(listed.prefetch_related("readers__groups", "readers__users").order_by("-pk"), DecisionOut.of)


@router.delete("/decisions/{decision_id}", response={204: None})
def lift_decision(request: HttpRequest, decision_id: int, agreement: Query[Agreement]) -> None:
    """Undo a move, narrowing or withdrawal, or accept a purged file the next time that it arrives."""
    user = signed_in_user(request)
    if not _liftable(user).filter(pk=decision_id).exists():
        raise NotFound(gettext("There is no such decision."))
    lifting.lift_decisions(user, [decision_id], agreement.consent())


def _purgeable(reader: Reader, document_id: str) -> QuerySet[Document]:
    require_admin(reader)
    return Document.objects.filter(pk=access.get_managed_document(reader, document_id).pk)


def _liftable(reader: Reader) -> QuerySet[Decision]:
    """Leave out the removals of an archive's files, which are lifted with the archive's own."""
    access.require_console(reader)
    return access.managed_decisions(reader).exclude(is_inherited=True, kind__in=Decision.REMOVALS)
