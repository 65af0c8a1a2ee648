import hashlib
import secrets
from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from ragsite.accounts.models import ApiToken, Role, SetupLink, User
from ragsite.errors import NotFound, Refusal
from ragsite.text import clean_line

LONGEST_GROUP_NAME = 150


@transaction.atomic
def save_user(
    username: str, role: str | None, groups: Iterable[str] = (), password: str | None = None
) -> tuple[User, bool]:
    """Creates or updates a user, and says whether it is new. Groups are added, never taken away."""
    username = User.normalize_username(clean_line(username))
    user = User.objects.filter(username=username).first()
    is_new = user is None
    if user is None:
        user = User(username=username)
        user.set_unusable_password()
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
    return user, is_new


def find_user(username: str) -> User:
    name = User.normalize_username(clean_line(username))
    user = User.objects.filter(username=name, is_active=True).first()
    if user is None:
        raise NotFound(f"There is no active user named “{name}”.")
    return user


def find_group(name: str) -> Group:
    group = Group.objects.filter(name=clean_line(name)).first()
    if group is None:
        raise NotFound(f"There is no group named “{clean_line(name)}”.")
    return group


def ensure_groups(names: Iterable[str]) -> list[Group]:
    cleaned = [clean_line(name) for name in names]
    if not all(0 < len(name) <= LONGEST_GROUP_NAME for name in cleaned):
        raise Refusal(f"A group's name must have 1 to {LONGEST_GROUP_NAME} characters.")
    return [Group.objects.get_or_create(name=name)[0] for name in cleaned]


def create_token(user: User) -> str:
    secret = "rs_" + secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, digest=_digest(secret))
    return secret


def user_for_token(secret: str) -> User | None:
    return User.objects.filter(is_active=True, tokens__digest=_digest(secret)).first()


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
        raise NotFound("This link has been used.")
    user.role = Role.ADMIN
    user.save()


def _digest(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
