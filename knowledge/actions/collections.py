from collections.abc import Iterable

from django.db import transaction

from knowledge import access
from knowledge.models import Collection
from knowledge.models.documents import LONGEST_COLLECTION_NAME
from ragsite.accounts import audit
from ragsite.accounts.actions import ensure_groups
from ragsite.accounts.identity import Reader
from ragsite.errors import Refusal
from ragsite.text import clean_line
from ragsite.translation import gettext

DEFAULT_COLLECTION = "General"


def ensure_collection(actor: Reader, name: str = "") -> Collection:
    """A new collection is shared with no one, but for the default one, which is open."""
    access.require_manager(actor)
    name = _checked_name(name or DEFAULT_COLLECTION)
    return Collection.objects.get_or_create(name=name, defaults={"everyone": name == DEFAULT_COLLECTION})[0]


@transaction.atomic
def save_collection(actor: Reader, name: str, groups: Iterable[str] | None, everyone: bool | None) -> Collection:
    """Creates or updates. What is None stays as it was."""
    collection = ensure_collection(actor, _checked_name(name))
    if everyone is not None:
        collection.everyone = everyone
        collection.save(update_fields=["everyone"])
    if groups is not None:
        collection.groups.set(ensure_groups(groups))
    named = sorted(collection.groups.values_list("name", flat=True))
    subject = f"collection {collection}"
    audit.record(actor, audit.Action.PERMISSIONS_CHANGED, subject, everyone=collection.everyone, groups=named)
    return collection


def _checked_name(name: str) -> str:
    name = clean_line(name)
    if not 0 < len(name) <= LONGEST_COLLECTION_NAME:
        raise Refusal(
            gettext("A collection's name must have 1 to {longest_collection_name} characters.").format(
                longest_collection_name=LONGEST_COLLECTION_NAME
            )
        )
    return name
