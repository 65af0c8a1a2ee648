import datetime
import hashlib
import secrets
from collections.abc import Collection, Iterable

from django.conf import settings
from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext

from ragsite.accounts import access, audit, limits, mail, passwords
from ragsite.accounts.identity import Reader
from ragsite.accounts.matching import lock_accounts
from ragsite.accounts.models import ApiToken, Role, SetupLink, User
from ragsite.errors import Conflict, NotFound, UserError
from ragsite.text import clean_line

MAX_GROUP_NAME_LENGTH = 150
MAX_TOKEN_NAME_LENGTH = 100
MAX_TOKEN_DAYS = 3650
TOKEN_PREFIX = "rs_"
NONCE_LIFETIME_S = 24 * 3600


@transaction.atomic
def save_user(
    actor: Reader, username: str, role: str | None, groups: Iterable[str] = (), password: str | None = None
) -> tuple[User, bool]:
    """Create or update a user, and return it with whether it is new. Groups are added, never removed."""
    access.require_admin(actor)
    username = User.normalize_username(clean_line(username))
    user = User.objects.select_for_update(no_key=True).filter(username=username).first()
    is_new = user is None
    if user is None:
        lock_accounts()  # Until the name is stored.
        user = User(username=username)
        user.set_unusable_password()
    _prevent_self_lockout(actor, user, role)
    user.role = role or user.role
    try:
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise UserError(" ".join(error.messages)) from error
    user.save()
    groups_before = group_names(user)
    user.groups.add(*ensure_groups(groups))
    record_rights(actor, user, groups_before)
    # A script that sets the same password at each deployment changes nothing.
    if password is not None and not user.check_password(password):
        set_password(actor, user, password)
    return user, is_new


@transaction.atomic
def change_rights(
    actor: Reader, user: User, role: str | None, groups: Iterable[str] | None, is_active: bool | None, **details: str
) -> None:
    """Set the user's role, groups and active state. None leaves a value unchanged."""
    access.require_admin(actor)
    user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
    _prevent_self_lockout(actor, user, role, is_active)
    was_active, groups_before = user.is_active, group_names(user)
    user.role, user.is_active = role or user.role, user.is_active if is_active is None else is_active
    user.save(update_fields=["role", "is_active"])
    if groups is not None:
        user.groups.set(ensure_groups(groups))
    record_rights(actor, user, groups_before, **details)
    if user.is_active != was_active:
        after_activation_change(actor, user)


@transaction.atomic
def change_members(
    actor: Reader, group: Group, joining: Collection[User], leaving: Collection[User], **details: str
) -> None:
    """Add and remove members. A later sign-in does not take those who join here out again."""
    access.require_admin(actor)
    if not (joining or leaving):
        return
    group.members.remove(*leaving)
    group.members.add(*joining)
    User.provided_groups.through.objects.filter(group=group, user__in=[*joining, *leaving]).delete()
    changes = audit.differences("members", leaving, joining)
    audit.record(actor, audit.Action.PERMISSIONS_CHANGED, f"group {group}", **details, **changes)


def after_activation_change(actor: Reader, user: User) -> None:
    # On activation too, in case a request that was under way at the deactivation made a token.
    revoke_credentials(actor, user, "activated" if user.is_active else "deactivated")


@transaction.atomic
def set_password(actor: Reader, user: User, password: str, **details: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    after_password_change(actor, user, **details)


def after_password_change(actor: Reader, user: User, **details: str) -> None:
    """Audit a saved password and revoke the user's credentials, also when Django itself saved it."""
    audit.record(actor, audit.Action.PASSWORD_SET, user, **details)
    revoke_credentials(actor, user, "password changed")
    mail.forget_failure(user, passwords.MAIL_KIND)


@transaction.atomic
def revoke_credentials(actor: Reader, user: User, reason: str) -> None:
    """Permanently end the user's sessions, sockets, password links and tokens."""
    User.objects.filter(pk=user.pk).update(
        session_generation=F("session_generation") + 1, link_generation=F("link_generation") + 1
    )
    user.refresh_from_db(fields=["session_generation", "link_generation"])
    for token in user.tokens.order_by("pk"):
        audit.record(actor, audit.Action.TOKEN_REVOKED, user, token=str(token), reason=reason)
        token.delete()


def require_sign_in(user: User) -> None:
    """End a single sign-on user's sessions, and suspend their tokens until they next sign in."""
    User.objects.filter(pk=user.pk).update(must_sign_in=True, session_generation=F("session_generation") + 1)
    user.refresh_from_db(fields=["must_sign_in", "session_generation"])


def _prevent_self_lockout(actor: Reader, user: User, role: str | None, is_active: bool | None = None) -> None:
    if user == actor and (role not in (None, Role.ADMIN) or is_active is False):
        raise UserError(gettext("You cannot take away your own rights as an admin; ask another admin."))


def group_names(user: User) -> list[str]:
    return list(user.groups.order_by("name").values_list("name", flat=True))


def record_rights(actor: Reader, user: User, groups_before: Iterable[str], **details: str) -> None:
    """Write the user's rights to the audit log, with the groups that they joined and left."""
    groups = group_names(user)
    rights = {"role": user.role, "groups": groups, "is_active": user.is_active}
    changes = audit.differences("groups", groups_before, groups)
    audit.record(actor, audit.Action.PERSON_CHANGED, user, **details, **rights, **changes)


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
    if not all(0 < len(name) <= MAX_GROUP_NAME_LENGTH for name in cleaned):
        raise UserError(gettext("A group's name must have 1 to {max} characters.").format(max=MAX_GROUP_NAME_LENGTH))
    return [Group.objects.get_or_create(name=name)[0] for name in cleaned]


@transaction.atomic
def create_token(actor: Reader, user: User, name: str = "", days: int | None = None) -> str:
    """Create a token and return its secret. Without `days`, it works until revoked or idle for too long."""
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    _store_token(actor, user, secret, name, days)
    return secret


@transaction.atomic
def create_token_once(user: User, nonce: str, name: str, days: int | None) -> str:
    """Create a token idempotently: a reload or a double click returns the same secret.

    The secret is derived from `nonce`, which is random, is stored nowhere and must expire within `NONCE_LIFETIME_S`.
    """
    secret = derived_secret(TOKEN_PREFIX, user.pk, nonce, name, days)
    if limits.is_first_time(secret, NONCE_LIFETIME_S):
        _store_token(user, user, secret, name, days)
    elif not user.tokens.filter(digest=digest_of(secret)).exists():
        raise Conflict(gettext("This form already made a token, and that token has been revoked."))
    return secret


def derived_secret(prefix: str, *parts: object) -> str:
    return prefix + urlsafe_base64_encode(salted_hmac(prefix, repr(parts), algorithm="sha256").digest())


def _store_token(actor: Reader, user: User, secret: str, name: str, days: int | None) -> None:
    name = clean_line(name)
    if len(name) > MAX_TOKEN_NAME_LENGTH:
        raise UserError(gettext("A token's name may have at most {max} characters.").format(max=MAX_TOKEN_NAME_LENGTH))
    if days is not None and not 0 < days <= MAX_TOKEN_DAYS:
        raise UserError(gettext("A token can last 1 to {max:,} days.").format(max=MAX_TOKEN_DAYS))
    expires_at = timezone.now() + datetime.timedelta(days) if days else None
    token = ApiToken.objects.create(user=user, name=name, digest=digest_of(secret), expires_at=expires_at)
    audit.record(actor, audit.Action.TOKEN_MADE, user, token=str(token), expires_at=expires_at)


@transaction.atomic
def revoke_token(actor: Reader, token_id: int) -> None:
    if (token := access.revocable_tokens(actor).filter(pk=token_id).first()) is None:
        raise NotFound(gettext("There is no such token."))
    audit.record(actor, audit.Action.TOKEN_REVOKED, token.user, token=str(token))
    token.delete()


def find_token(secret: str) -> ApiToken | None:
    return ApiToken.objects.filter(digest=digest_of(secret), user__is_active=True).select_related("user").first()


def user_for_token(secret: str) -> User | None:
    """Return the owner of a working token, and record its use."""
    token, today = find_token(secret), timezone.localdate()
    if token is None or token_error(token):
        return None
    if token.last_used_on != today:
        ApiToken.objects.filter(pk=token.pk).update(last_used_on=today, idle_since=today)
    return token.user


def working_tokens(tokens: Iterable[str]) -> set[str]:
    """Return those of these secrets whose tokens work, in one query."""
    by_digest = {digest_of(secret): secret for secret in tokens}
    found = ApiToken.objects.filter(digest__in=by_digest, user__is_active=True).select_related("user")
    return {by_digest[token.digest] for token in found if not token_error(token)}


def token_error(token: ApiToken) -> str:
    """Return why the token does not work, or "" if it does."""
    if token.has_expired:
        return gettext("The token has expired; make another.")
    if token.has_lapsed:
        message = gettext("The token has lapsed after more than {days} days without use; make another.")
        return message.format(days=settings.TOKEN_IDLE_DAYS)
    if token.user.tokens_suspended:
        return gettext("The token is suspended until its owner signs in to Ragsite again.")
    return ""


def needs_first_admin() -> bool:
    return not User.objects.filter(role=Role.ADMIN, is_active=True).exists()


@transaction.atomic
def issue_setup_secret() -> str | None:
    """Return a new setup secret, or None if there is an admin. Any earlier secret stops working."""
    SetupLink.objects.all().delete()
    if not needs_first_admin():
        return None
    secret = secrets.token_urlsafe(24)
    SetupLink.objects.create(digest=digest_of(secret))
    return secret


def is_setup_secret(secret: str) -> bool:
    return needs_first_admin() and SetupLink.objects.filter(digest=digest_of(secret)).exists()


@transaction.atomic
def create_first_admin(secret: str, user: User) -> None:
    # Of two requests that race, only one deletes the row.
    used, _ = SetupLink.objects.filter(digest=digest_of(secret)).delete()
    if not used or not needs_first_admin():
        raise NotFound(gettext("This link has been used."))
    user.role = Role.ADMIN
    user.save()
    record_rights(user, user, ())


def digest_of(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
