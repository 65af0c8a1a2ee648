"""The account, groups and role that follow from what the identity provider says about a person."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db import connection, transaction

from ragsite.accounts import audit
from ragsite.accounts.actions import LONGEST_GROUP_NAME, ensure_groups, rights_of
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import Role, User
from ragsite.errors import Forbidden
from ragsite.text import clean_line
from ragsite.translation import gettext

Claims = Mapping[str, Any]


def admit(claims: Claims) -> User:
    """Someone who may no longer come in still loses their groups, since their tokens may go on working."""
    theirs = _groups_in(claims)
    allowed = {*settings.OIDC_ALLOWED_GROUPS, *settings.OIDC_ADMIN_GROUPS, *settings.OIDC_REVIEWER_GROUPS}
    is_allowed = not settings.OIDC_ALLOWED_GROUPS or bool(theirs & allowed)
    subject = clean_line(f"{claims['iss']} {claims['sub']}")
    with transaction.atomic():
        with connection.cursor() as cursor:  # Two first sign-ins may want the same username.
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('ragsite sign-ins'))")
        user = User.objects.filter(sso_subject=subject).first()
        if user is None and is_allowed:
            user = _local_account_of(claims) or User(username=_free_username(claims))
        if user is not None:
            _update(user, subject, claims, theirs if is_allowed else set())
            if not is_allowed:
                user.tokens.all().delete()
                user.set_unusable_password()  # A new one each time, which ends their sessions.
                user.save(update_fields=["password"])
    if user is None or not is_allowed:
        raise Forbidden(gettext("You are not in a group that may use Ragsite; ask your admin."))
    if not user.is_active:
        raise Forbidden(gettext("Your account has been deactivated; ask your admin."))
    return user


def name_in(claims: Claims) -> str:
    return _text(claims, "preferred_username") or _text(claims, "email") or _text(claims, "sub")


def _update(user: User, subject: str, claims: Claims, theirs: set[str]) -> None:
    before = rights_of(user) if user.sso_subject else None
    if not user.sso_subject:
        user.set_unusable_password()
    user.sso_subject, user.role = subject, _role(user.role, theirs)
    user.first_name = _text(claims, "given_name") or _text(claims, "name")
    user.last_name = _text(claims, "family_name") if claims.get("given_name") else ""
    user.email = _text(claims, "email", 254)
    user.save()
    mapped = [ours for name, ours in settings.OIDC_GROUP_MAP if name in theirs] if settings.OIDC_GROUP_MAP else theirs
    groups = ensure_groups(name for name in mapped if len(name) <= LONGEST_GROUP_NAME)
    user.groups.remove(*set(user.provided_groups.all()).difference(groups))
    user.groups.add(*groups)
    user.provided_groups.set(groups)
    if (after := rights_of(user)) != before:
        audit.record(OPERATOR, audit.Action.PERSON_CHANGED, user, by="single sign-on", **after)


def _role(present: str, theirs: set[str]) -> str:
    """A role for which no groups are named is the admins' to give, and is kept."""
    for role, groups in ((Role.ADMIN, settings.OIDC_ADMIN_GROUPS), (Role.REVIEWER, settings.OIDC_REVIEWER_GROUPS)):
        if theirs.intersection(groups) if groups else present == role:
            return role
    return Role.EMPLOYEE


def _groups_in(claims: Claims) -> set[str]:
    name = settings.OIDC_GROUPS_CLAIM
    if name not in claims and name in (claims.get("_claim_names") or {}):
        raise Forbidden(
            gettext("You are in too many groups for the provider to list; have it send only those for Ragsite.")
        )
    found: Any = claims
    for key in [name] if name in claims else name.split("."):  # A claim's own name may be a URL, with dots.
        found = found.get(key) if isinstance(found, Mapping) else None
    listed = found if isinstance(found, list) else [found]
    return {clean_line(str(each)) for each in listed if isinstance(each, str | int)} - {""}


def _local_account_of(claims: Claims) -> User | None:
    """By a verified address only: at many providers, people can choose their own name and address."""
    if claims.get("email_verified") not in (True, "true") or not (email := _text(claims, "email", 254)):
        return None
    matches = User.objects.filter(email__iexact=email, sso_subject="")
    return matches[0] if len(matches) == 1 else None


def _free_username(claims: Claims) -> str:
    wanted = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(name_in(claims)))[:140]
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())


def _text(claims: Claims, name: str, longest: int = 150) -> str:
    return clean_line(str(claims.get(name) or ""))[:longest]
