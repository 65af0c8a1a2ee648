"""The consent check for changes to people's groups or roles."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F, Q

from knowledge import access
from knowledge.actions.readers import Consent, Widening, record_gain
from knowledge.models import DocumentVersion
from knowledge.readers.gains import Gain
from ragsite.accounts.identity import Reader
from ragsite.accounts.models import User
from ragsite.runtime.database import IsAmong


@contextmanager
def changing_rights_of(actor: Reader, users: Sequence[User], consent: Consent | None) -> Iterator[None]:
    """Audit any access that the block gives these users. Roll back and raise `Widening` unless `consent` covers it."""
    with transaction.atomic():
        before = {user: _readable_by(user) for user in users}
        yield
        gained = {user.pk: _readable_by(user) - versions for user, versions in before.items()}
        gain = Gain(people={pk for pk, versions in gained.items() if versions})
        if not gain.people:
            return
        versions = DocumentVersion.objects.filter(IsAmong(F("pk"), sorted(set().union(*gained.values()))))
        is_current = Q(replaced_at=None) | Q(document__live_extraction__version=F("pk"))
        gain.documents = set(versions.filter(is_current).values_list("document", flat=True))
        gain.earlier_versions = set(versions.exclude(pk__in=versions.filter(is_current)).values_list("pk", flat=True))
        if consent is None or not consent.covers(gain):
            raise Widening(gain, withheld_versions=0)
        record_gain(actor, ", ".join(gain.usernames()[:10]), gain)


def _readable_by(user: User) -> set[int]:
    return set(access.readable_versions(user).filter(document__is_archive=False).values_list("pk", flat=True))
