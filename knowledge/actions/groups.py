"""Making, changing and deleting groups. They are not in `accounts`, because joining one may widen access."""

from collections.abc import Collection

from django.contrib.auth.models import Group
from django.db import transaction

from knowledge.actions.memberships import changing_rights_of
from knowledge.actions.readers import Consent
from ragsite.accounts import audit
from ragsite.accounts.access import require_admin
from ragsite.accounts.actions import change_members
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import User
from ragsite.validation import assign_valid


@transaction.atomic
def save_group(
    actor: Reader,
    group: Group,
    name: str,
    joining: Collection[User] = (),
    leaving: Collection[User] = (),
    consent: Consent | None = None,
) -> None:
    """Create or rename the group, and change its members. May raise `Widening`."""
    require_admin(actor)
    if assign_valid(group, {"name": name}):
        group.save()
        audit.record(actor, audit.Action.PERMISSIONS_CHANGED, f"group {group}", name=name)
    members = set(group.members.filter(pk__in=[user.pk for user in (*joining, *leaving)]))
    new = [user for user in joining if user not in members]
    with changing_rights_of(actor, new, consent):
        change_members(actor, group, new, members.intersection(leaving))


@transaction.atomic
def delete_group(actor: Reader, group: Group) -> None:
    require_admin(actor)
    members = audit.differences("members", group.members.all(), ())
    audit.record(actor, audit.Action.PERMISSIONS_CHANGED, f"group {group}", deleted=True, **members)
    group.delete()
