"""Changing and deleting a collection."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError
from django.utils.translation import gettext

from knowledge import access
from knowledge.actions.common import lock_library
from knowledge.actions.documents import reprocess_document
from knowledge.actions.readers import CollectionChange, Consent, change_readers
from knowledge.models import Collection
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader
from ragsite.errors import Conflict
from ragsite.validation import assign_valid

CHUNKING = ("style", "chunk_tokens", "overlap_tokens", "writes_context")


@transaction.atomic
def change_collection(
    actor: Reader, sharing: CollectionChange, values: Mapping[str, Any], consent: Consent | None
) -> None:
    """Set these fields and readers. Of the fields, a manager may change only the description."""
    collection = sharing.collection
    lock_library()
    access.require_manager(actor, collection)
    collection.refresh_from_db()
    if any(getattr(collection, name) != value for name, value in values.items() if name != "description"):
        require_admin(actor)
    if edited := assign_valid(collection, values):
        collection.save(update_fields=edited)
        details = {name: values[name] for name in edited}
        audit.record(actor, audit.Action.SETTINGS_CHANGED, f"collection {collection}", **details)
    change_readers(actor, [sharing], consent)
    if set(edited) & set(CHUNKING):
        for document in collection.documents.filter(withdrawn_at=None, is_archive=False):
            reprocess_document(actor, document)
    collection.refresh_from_db()


@transaction.atomic
def delete_collection(actor: Reader, collection: Collection) -> None:
    """Delete a collection with its decisions. It must have no documents, sources or question sets."""
    require_admin(actor)
    lock_library()
    if collection.documents.filter(purged_at=None).exists():
        raise Conflict(gettext("The collection has documents, perhaps withdrawn ones; move or purge them first."))
    if collection.documents.exists():
        raise Conflict(gettext("The collection's purged documents are still being erased; try again in a moment."))
    audit.record(actor, audit.Action.SETTINGS_CHANGED, f"collection {collection}", deleted=True)
    try:
        collection.delete()
    except ProtectedError as error:
        names = ", ".join(sorted(f"{row._meta.verbose_name} “{row}”" for row in error.protected_objects))
        raise Conflict(gettext("The collection is still used by: {names}.").format(names=names)) from error
