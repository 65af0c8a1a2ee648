from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from ninja import Query, Router
from pydantic import BaseModel, Field

from knowledge import access, schemas
from knowledge.actions import collection_settings, collections
from knowledge.actions.readers import CollectionChange
from knowledge.api.widening import Agreement
from knowledge.models import Collection
from ragsite.accounts.actions import find_group
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import NotFound
from ragsite.schemas import Line

router = Router(tags=["Collections"])

SHARING = {"everyone", "groups", "managers", "open_history"}
SIZES = {"chunk_tokens", "overlap_tokens"}


class CollectionChangeIn(BaseModel):
    name: Line | None = None
    description: Line | None = None
    everyone: bool | None = None
    groups: list[str] | None = None
    open_history: bool | None = None
    managers: schemas.ReadersIn | None = None
    style: Collection.Style | None = None
    chunk_tokens: int | None = Field(None, description="A passage's size. Null: the style's.")
    overlap_tokens: int | None = Field(None, description="Null: the style's.")
    writes_context: bool | None = Field(None, description="The language model adds a sentence to each passage.")


@router.get("/collections", response=list[schemas.CollectionOut])
def list_collections(request: HttpRequest) -> QuerySet[Collection]:
    listed = access.readable_collections(signed_in_user(request)).select_related("managers")
    return listed.prefetch_related("groups", "managers__groups", "managers__users")


@router.post("/collections", response=schemas.CollectionOut)
def save_collection(request: HttpRequest, body: schemas.CollectionIn) -> Collection:
    """Create or update a collection. Omitted fields stay unchanged. For an admin, missing groups are created."""
    user = signed_in_user(request)
    access.require_console(user)
    managers = body.managers.audience() if body.managers else None
    return collections.save_collection(
        user, body.name, body.groups, body.everyone, managers, body.open_history, body.earlier_versions
    )


@router.get("/collections/{collection_id}", response=schemas.CollectionOut)
def get_collection(request: HttpRequest, collection_id: int) -> Collection:
    return _collection(signed_in_user(request), collection_id)


@router.patch("/collections/{collection_id}", response=schemas.CollectionOut)
def change_collection(
    request: HttpRequest, collection_id: int, body: CollectionChangeIn, agreement: Query[Agreement]
) -> Collection:
    """Change a collection. A manager may change its description and readers. New passage settings reprocess it."""
    user = signed_in_user(request)
    collection = _collection(user, collection_id)
    access.require_manager(user, collection)
    groups = None if body.groups is None else list(map(find_group, body.groups))
    managers = body.managers.audience() if body.managers else None
    sharing = CollectionChange(collection, body.everyone, groups, managers, body.open_history)
    sent = body.model_dump(mode="json", exclude_unset=True, exclude=SHARING)
    values = {name: value for name, value in sent.items() if value is not None or name in SIZES}
    collection_settings.change_collection(user, sharing, values, agreement.consent())
    return collection


@router.delete("/collections/{collection_id}", response={204: None})
def delete_collection(request: HttpRequest, collection_id: int) -> None:
    """Delete a collection that has no documents, sources or question sets."""
    user = signed_in_user(request)
    collection_settings.delete_collection(user, _collection(user, collection_id))


def _collection(reader: Reader, collection_id: int) -> Collection:
    if (collection := access.readable_collections(reader).filter(pk=collection_id).first()) is None:
        raise NotFound(gettext("There is no such collection."))
    return collection
