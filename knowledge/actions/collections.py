from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext

from knowledge import access
from knowledge.actions.readers import CollectionChange, Consent, change_readers
from knowledge.models import Collection
from knowledge.models.documents import MAX_NAME_LENGTH
from knowledge.readers.audiences import Audience
from ragsite.accounts.actions import ensure_groups, find_group
from ragsite.accounts.identity import Reader
from ragsite.errors import Forbidden, UserError
from ragsite.text import clean_line

DEFAULT_COLLECTION = "General"


def ensure_collection(actor: Reader, name: str = DEFAULT_COLLECTION) -> Collection:
    """Return the collection, which the actor must manage. For an admin, create it if missing, closed unless General."""
    name = _checked_name(name)
    if collection := access.managed_collections(actor).filter(name=name).first():
        return collection
    if not access.is_admin_or_operator(actor):
        raise Forbidden(gettext("You manage no collection named “{name}”.").format(name=name))
    collection = Collection.objects.get_or_create(name=name, defaults={"everyone": name == DEFAULT_COLLECTION})[0]
    access.require_manager(actor, collection)
    return collection


def collection_for_upload(actor: Reader, name: str) -> Collection:
    """Return the named collection. The name may be left out only while no collection is closed."""
    if not name.strip() and has_closed_collection():
        raise UserError(gettext("Name the collection: some are closed, so the file is not put in an open one unasked."))
    return ensure_collection(actor, name if name.strip() else DEFAULT_COLLECTION)


def has_closed_collection() -> bool:
    return Collection.objects.filter(everyone=False, owner=None).exists()


@transaction.atomic
def save_collection(
    actor: Reader,
    name: str,
    groups: Iterable[str] | None,
    everyone: bool | None,
    managers: Audience | None = None,
    open_history: bool | None = None,
    earlier_versions: bool = False,
) -> Collection:
    """Create or update a collection, with exactly the given readers. An argument that is None changes nothing."""
    is_new = not Collection.objects.filter(name=_checked_name(name)).exists()
    collection = ensure_collection(actor, name)
    if is_new and groups and everyone is None:
        everyone = False  # Even General, when it is made for some groups.
    named = None
    if groups is not None:  # Only an admin creates the groups that are missing.
        named = ensure_groups(groups) if access.is_admin_or_operator(actor) else list(map(find_group, groups))
    change = CollectionChange(collection, everyone, named, managers, open_history)
    change_readers(actor, [change], Consent(earlier_versions=earlier_versions))
    collection.refresh_from_db()
    return collection


def _checked_name(name: str) -> str:
    name = clean_line(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(gettext("A collection's name must have 1 to {limit} characters.").format(limit=MAX_NAME_LENGTH))
    return name
