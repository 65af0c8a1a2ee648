"""Finds the account that a sign-in belongs to, and names new accounts."""

import itertools
import re

from django.db import connection
from django.db.models import Q, QuerySet

from ragsite.accounts.claims import Claims, directory_id_in, standard_subject_in, subject_in, verified_address_in
from ragsite.accounts.models import Role, User

MIN_OPAQUE_ID_LENGTH = 20  # Okta's. Shorter ids, such as numbers, may be equal by chance.


def lock_accounts() -> None:
    """Make other sign-ins and SCIM requests wait for this transaction, since they may want the same account or name."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('ragsite sign-ins'))")


def account_keyed_on(claims: Claims) -> User | None:
    """Return the account that has signed in with these claims before, also under an Entra key of the earlier form."""
    accounts = _locked()
    return (
        accounts.filter(sso_subject=subject_in(claims)).first()
        or accounts.filter(sso_subject=standard_subject_in(claims)).first()
    )


def account_waiting_for(claims: Claims) -> User | None:
    """Return the account that an admin or SCIM has prepared for this person."""
    unlinked, candidates = _locked().filter(sso_subject=""), Q()
    if object_id := directory_id_in(claims):
        # An account keyed on `sub` is among them, as that changes when the app is registered again.
        is_free = Q(sso_subject="") | Q(sso_subject__startswith=f"{claims['iss']} ")
        if user := _locked().filter(is_free, directory_id=object_id).first():
            return user
        candidates = Q(directory_id="")
    elif user := _provisioned_as(str(claims["sub"]), unlinked):
        return user
    if not (address := verified_address_in(claims)):  # People can often choose an unverified one freely.
        return None
    matches = unlinked.filter(candidates, email__iexact=address, has_verified_email=True)
    return only(matches) or only(matches.filter(scim__isnull=False))


def account_signing_in_as(typed: str) -> User | None:
    """Return the account with this username, or else the one active account with this verified address."""
    holders = User.objects.filter(email__iexact=typed, has_verified_email=True, is_active=True)
    return User.objects.named(typed) or only(holders)


def only(users: QuerySet[User]) -> User | None:
    found = list(users[:2])
    return found[0] if len(found) == 1 else None


def as_username(name: str) -> str:
    return re.sub(r"[^\w.@+-]+", "-", User.normalize_username(name))[:140]


def unused_username(name: str) -> str:
    wanted = as_username(name)
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())


def _provisioned_as(subject: str, users: QuerySet[User]) -> User | None:
    if len(subject) < MIN_OPAQUE_ID_LENGTH or not subject.isprintable():
        return None
    # SCIM chooses the external id, and must not hand an admin's account to anyone.
    return only(users.filter(scim__external_id=subject).exclude(role=Role.ADMIN))


def _locked() -> QuerySet[User]:
    return User.objects.select_for_update(no_key=True, of=["self"])
