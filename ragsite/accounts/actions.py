import datetime
import hashlib
import secrets
from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from ragsite.accounts import access, audit
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import ApiToken, Role, SetupLink, User
from ragsite.errors import NotFound, Refusal
from ragsite.text import clean_line
from ragsite.translation import gettext

LONGEST_GROUP_NAME = 150
LONGEST_TOKEN_NAME = 100
LONGEST_TOKEN_DAYS = 3650


@transaction.atomic
def save_user(
    username: str, role: str | None, groups: Iterable[str] = (), password: str | None = None, actor: Reader = OPERATOR
) -> tuple[User, bool]:
    """Creates or updates a user, and says whether it is new. Groups are added, never taken away."""
    access.require_admin(actor)
    username = User.normalize_username(clean_line(username))
    user = User.objects.filter(username=username).first()
    is_new = user is None
    if user is None:
        user = User(username=username)
        user.set_unusable_password()
    _refuse_locking_out(actor, user, role)
    user.role = role or user.role
    try:
        user.full_clean()
        if password is not None:
            validate_password(password, user)
            user.set_password(password)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from error
    user.save()
    user.groups.add(*ensure_groups(groups))
    audit.record(actor, audit.Action.PERSON_CHANGED, user, **rights_of(user))
    if password is not None:
        audit.record(actor, audit.Action.PASSWORD_SET, user)
    return user, is_new


@transaction.atomic
def change_rights(
    actor: Reader, user: User, role: str | None, groups: Iterable[str] | None, is_active: bool | None
) -> None:
    """What is None stays as it was."""
    access.require_admin(actor)
    _refuse_locking_out(actor, user, role, is_active)
    user.role, user.is_active = role or user.role, user.is_active if is_active is None else is_active
    user.save(update_fields=["role", "is_active"])
    if groups is not None:
        user.groups.set(ensure_groups(groups))
    audit.record(actor, audit.Action.PERSON_CHANGED, user, **rights_of(user))


def _refuse_locking_out(actor: Reader, user: User, role: str | None, is_active: bool | None = None) -> None:
    if user == actor and (role not in (None, Role.ADMIN) or is_active is False):
        raise Refusal(gettext("You cannot take away your own rights as an admin; ask another admin."))


def rights_of(user: User) -> dict[str, object]:
    groups = list(user.groups.order_by("name").values_list("name", flat=True))
    return {"role": user.role, "groups": groups, "is_active": user.is_active}


def find_user(username: str) -> User:
    name = User.normalize_username(clean_line(username))
    user = User.objects.filter(username=name, is_active=True).first()
    if user is None:
        raise NotFound(gettext("There is no active user named “{name}”.").format(name=name))
    return user


def find_group(name: str) -> Group:
    group = Group.objects.filter(name=clean_line(name)).first()
    if group is None:
        raise NotFound(gettext("There is no group named “{name}”.").format(name=clean_line(name)))
    return group


def ensure_groups(names: Iterable[str]) -> list[Group]:
    cleaned = [clean_line(name) for name in names]
    if not all(0 < len(name) <= LONGEST_GROUP_NAME for name in cleaned):
        raise Refusal(
            gettext("A group's name must have 1 to {longest_group_name} characters.").format(
                longest_group_name=LONGEST_GROUP_NAME
            )
        )
    return [Group.objects.get_or_create(name=name)[0] for name in cleaned]


@transaction.atomic
def create_token(user: User, name: str = "", days: int | None = None, actor: Reader = OPERATOR) -> str:
    """Without `days`, it works until it is revoked."""
    name, secret = clean_line(name), "rs_" + secrets.token_urlsafe(32)
    if len(name) > LONGEST_TOKEN_NAME:
        raise Refusal(
            gettext("A token's name may have at most {longest_token_name} characters.").format(
                longest_token_name=LONGEST_TOKEN_NAME
            )
        )
    if days is not None and not 0 < days <= LONGEST_TOKEN_DAYS:
        raise Refusal(
            gettext("A token can last 1 to {longest_token_days:,} days.").format(longest_token_days=LONGEST_TOKEN_DAYS)
        )
    expires_at = timezone.now() + datetime.timedelta(days) if days else None
    token = ApiToken.objects.create(user=user, name=name, digest=_digest(secret), expires_at=expires_at)
    audit.record(actor, audit.Action.TOKEN_MADE, user, token=str(token), expires_at=expires_at)
    return secret


@transaction.atomic
def revoke_token(actor: Reader, token_id: int) -> None:
    if (token := access.revocable_tokens(actor).filter(pk=token_id).first()) is None:
        raise NotFound(gettext("There is no such token."))
    audit.record(actor, audit.Action.TOKEN_REVOKED, token.user, token=str(token))
    token.delete()


def user_for_token(secret: str) -> User | None:
    token, today = _working_tokens().filter(digest=_digest(secret)).select_related("user").first(), timezone.localdate()
    if token and token.last_used_on != today:
        ApiToken.objects.filter(pk=token.pk).update(last_used_on=today)
    return token.user if token else None


def _working_tokens() -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), user__is_active=True)


def needs_first_admin() -> bool:
    return not User.objects.filter(role=Role.ADMIN, is_active=True).exists()


@transaction.atomic
def issue_setup_secret() -> str | None:
    """A new secret while there is no admin. Any earlier one stops working."""
    SetupLink.objects.all().delete()
    if not needs_first_admin():
        return None
    secret = secrets.token_urlsafe(24)
    SetupLink.objects.create(digest=_digest(secret))
    return secret


def is_setup_secret(secret: str) -> bool:
    return needs_first_admin() and SetupLink.objects.filter(digest=_digest(secret)).exists()


@transaction.atomic
def create_first_admin(secret: str, user: User) -> None:
    # Of two requests that race, only one deletes the row.
    used, _ = SetupLink.objects.filter(digest=_digest(secret)).delete()
    if not used or not needs_first_admin():
        raise NotFound(gettext("This link has been used."))
    user.role = Role.ADMIN
    user.save()
    audit.record(user, audit.Action.PERSON_CHANGED, user, **rights_of(user))


def _digest(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
