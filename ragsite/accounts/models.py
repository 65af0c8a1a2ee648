import datetime
import re
import uuid
from collections.abc import Collection
from typing import Any, ClassVar

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import Group
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext, gettext_lazy


def as_directory_id(text: str) -> str:
    """Return the text in lower case if it has the form of an object id in Microsoft Entra, else ""."""
    return text.lower() if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text.lower()) else ""


class Role(models.TextChoices):
    ADMIN = "admin", gettext_lazy("Admin")
    REVIEWER = "reviewer", gettext_lazy("Reviewer")
    EMPLOYEE = "employee", gettext_lazy("Employee")


class UserManager(BaseUserManager["User"]):
    def create_user(self, username: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(username=self.model.normalize_username(username), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, username: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(username, password, role=Role.ADMIN, **fields)

    def get_by_natural_key(self, username: str | None) -> "User":
        if (user := self.named(username or "")) is None:
            raise self.model.DoesNotExist
        return user

    def named(self, username: str) -> "User | None":
        """Return the user of this name, in any case. Older sites may have several, and then the case must match."""
        found = list(self.filter(username__iexact=username))
        return found[0] if len(found) == 1 else next((user for user in found if user.username == username), None)


class User(AbstractBaseUser):
    """Rights come from the role and the groups alone; Django's per-model permissions are not used."""

    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()], verbose_name=gettext_lazy("username")
    )
    first_name = models.CharField(max_length=150, blank=True, verbose_name=gettext_lazy("first name"))
    last_name = models.CharField(max_length=150, blank=True, verbose_name=gettext_lazy("last name"))
    email = models.EmailField(blank=True, verbose_name=gettext_lazy("email"))
    # False for an address that the identity provider did not vouch for. Sources' permissions match only a verified one.
    has_verified_email = models.BooleanField(editable=False, db_default=True, default=True)
    # True for an address that a sign-in wrote, and so may rewrite. Otherwise an admin or SCIM set it.
    has_provided_email = models.BooleanField(editable=False, db_default=False, default=False)
    role = models.CharField(
        max_length=16,
        choices=Role,
        default=Role.EMPLOYEE,
        help_text=gettext_lazy(
            "Admins manage people and read every document. Others read what their groups are granted."
        ),
        verbose_name=gettext_lazy("role"),
    )
    groups = models.ManyToManyField(Group, blank=True, related_name="members", verbose_name=gettext_lazy("groups"))
    is_active = models.BooleanField(
        gettext_lazy("active"),
        default=True,
        help_text=gettext_lazy("Clear this to end the person's sessions and API tokens for good."),
    )
    date_joined = models.DateTimeField(default=timezone.now)
    # The OIDC issuer and subject, or Entra's tenant and object ids. Unlike a username, they are never reused.
    sso_subject = models.TextField(blank=True, editable=False)
    # Their object id in Microsoft Entra, in lower case, by which SharePoint names them too.
    directory_id = models.TextField(
        gettext_lazy("directory id"),
        blank=True,
        db_default="",
        default="",
        help_text=gettext_lazy("Their object id in Microsoft Entra, if you use it. Sign-in and SharePoint go by it."),
    )
    # Those of `groups` that the provider gave, and so may take away.
    provided_groups = models.ManyToManyField(Group, editable=False, related_name="+")
    # The names of the claims at the last sign-in, with the groups and the domain, for admins to see.
    provided_claims = models.JSONField(editable=False, default=dict)
    is_invited = models.BooleanField(
        gettext_lazy("invited"),
        default=True,
        help_text=gettext_lazy("Lets them sign in through the provider, whatever their domain."),
    )
    # Set when a single sign-on user's access is in doubt. Their tokens are suspended until they sign in.
    must_sign_in = models.BooleanField(editable=False, default=False)
    # Sessions and password links are signed with these counters, so raising one ends those made before.
    session_generation = models.PositiveIntegerField(editable=False, default=0)
    link_generation = models.PositiveIntegerField(editable=False, default=0)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        verbose_name = gettext_lazy("user")
        verbose_name_plural = gettext_lazy("users")
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                fields=["sso_subject"], condition=~models.Q(sso_subject=""), name="one_per_subject"
            ),
            models.UniqueConstraint(
                fields=["directory_id"],
                condition=~models.Q(directory_id=""),
                name="one_per_directory_id",
                violation_error_message=gettext_lazy("Another account has this directory id; link the two instead."),
            ),
        ]

    def validate_unique(self, exclude: Collection[str] | None = None) -> None:
        """Also refuse a new name that differs from another only by case. No constraint can: older sites have such."""
        super().validate_unique(exclude)
        if "username" in (exclude or ()) or User.objects.filter(pk=self.pk, username=self.username).exists():
            return
        if other := User.objects.filter(username__iexact=self.username).exclude(pk=self.pk).first():
            message = gettext("There is a user named “{name}” already, and names must differ by more than case.")
            raise ValidationError({"username": message.format(name=other.username)})

    @property
    def is_admin(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    @property
    def is_reviewer(self) -> bool:
        return self.is_active and self.role == Role.REVIEWER

    @property
    def is_provisioned(self) -> bool:
        """Whether SCIM manages the account."""
        return hasattr(self, "scim")

    @property
    def verified_email(self) -> str:
        return self.email if self.has_verified_email else ""

    def is_last_admin(self) -> bool:
        """Return whether the stored account is the only active admin."""
        return list(User.objects.filter(role=Role.ADMIN, is_active=True).values_list("pk", flat=True)[:2]) == [self.pk]

    def get_full_name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip() or self.username

    @property
    def tokens_suspended(self) -> bool:
        """Whether tokens are suspended. The provider is asked only at sign-in, so an absent user may have left."""
        if not self.sso_subject:
            return False
        absence = timezone.now() - (self.last_login or self.date_joined)
        return self.must_sign_in or absence > datetime.timedelta(settings.OIDC_TOKEN_DAYS)

    def get_session_auth_hash(self) -> str:
        of_password = super().get_session_auth_hash()
        if not self.session_generation:  # Django's own hash, which sessions of earlier releases hold.
            return of_password
        return salted_hmac(__name__, f"{of_password} {self.session_generation}", algorithm="sha256").hexdigest()

    # The interface that Django's admin requires.

    @property
    def is_staff(self) -> bool:
        return self.is_admin

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_admin

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_admin


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_on = models.DateField(null=True, editable=False)
    idle_since = models.DateField(default=timezone.localdate, editable=False)

    class Meta:
        verbose_name = gettext_lazy("API token")

    def __str__(self) -> str:
        return self.name or f"Token {self.pk}"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def has_lapsed(self) -> bool:
        """Whether it has no expiry date, and has gone unused for too long."""
        return self.expires_at is None and (timezone.localdate() - self.idle_since).days > settings.TOKEN_IDLE_DAYS


class ScimToken(models.Model):
    """A directory's bearer token. It works for SCIM alone, and belongs to no user."""

    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name


class ScimRecord(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    external_id = models.TextField(blank=True, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    modified_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True


class ScimUser(ScimRecord):
    """What the directory has said of a user."""

    user = models.OneToOneField(User, models.CASCADE, related_name="scim")
    attributes = models.JSONField(default=dict)  # As they were sent, since directories compare them with their own.
    # For filters, in lower case.
    user_name = models.TextField(unique=True)
    addresses = ArrayField(models.TextField(), default=list)
    is_active = models.BooleanField(default=True)  # The directory's last word. An admin may have overruled it.

    def __str__(self) -> str:
        return self.user_name


class ScimGroup(ScimRecord):
    """A group that the directory manages."""

    group = models.OneToOneField(Group, models.CASCADE, related_name="scim")
    is_adopted = models.BooleanField(default=False)  # It was here before SCIM, so it outlasts the directory's.

    def __str__(self) -> str:
        return f"SCIM group {self.pk}"


class SetupLink(models.Model):
    """The one-time link through which the first admin is made."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Setup link {self.pk}"


class MailFailure(models.Model):
    """Why the latest mail of one kind to a user was not sent."""

    user = models.ForeignKey(User, models.CASCADE, related_name="mail_failures")
    kind = models.CharField(max_length=50)
    subject = models.TextField()
    error = models.TextField()
    failed_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "kind"], name="one_failure_per_kind")]

    def __str__(self) -> str:
        return f"Mail failure {self.pk}"


class RateLimitCounter(models.Model):
    """The number of events in the current window, across all web processes."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.IntegerField()
    ends_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key


class AuditEvent(models.Model):
    """An audit log entry, kept append-only by a trigger. It names things by value, so that it outlives them."""

    class Action(models.TextChoices):
        SIGNED_IN = "signed_in", gettext_lazy("Signed in")
        SIGN_IN_REFUSED = "sign_in_refused", gettext_lazy("Sign in refused")
        SIGNED_OUT = "signed_out", gettext_lazy("Signed out")
        PASSWORD_SET = "password_set", gettext_lazy("Password set")
        PASSWORD_LINK_MADE = "password_link_made", gettext_lazy("Password link made")
        TOKEN_MADE = "token_made", gettext_lazy("Token made")
        TOKEN_REVOKED = "token_revoked", gettext_lazy("Token revoked")
        PERSON_CHANGED = "person_changed", gettext_lazy("Person changed")
        PERMISSIONS_CHANGED = "permissions_changed", gettext_lazy("Permissions changed")
        SETTINGS_CHANGED = "settings_changed", gettext_lazy("Settings changed")
        UPLOADED = "uploaded", gettext_lazy("Uploaded")
        WITHDRAWN = "withdrawn", gettext_lazy("Withdrawn")
        RESTORED = "restored", gettext_lazy("Restored")
        PURGED = "purged", gettext_lazy("Purged")
        DOWNLOADED = "downloaded", gettext_lazy("Downloaded")
        EXPORTED = "exported", gettext_lazy("Exported")
        ANSWERED = "answered", gettext_lazy("Answered")
        CONVERSATIONS_DELETED = "conversations_deleted", gettext_lazy("Conversations deleted")
        BACKED_UP = "backed_up", gettext_lazy("Backed up")
        BACKUP_RESTORED = "backup_restored", gettext_lazy("Backup restored")

    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.CharField(max_length=150, blank=True, db_index=True)  # Empty for commands, jobs and visitors.
    action = models.CharField(max_length=32, choices=Action)
    subject = models.TextField(blank=True)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    address = models.GenericIPAddressField(null=True)
    request_id = models.CharField(max_length=64, blank=True)

    class Meta:
        verbose_name_plural = gettext_lazy("audit log")

    def __str__(self) -> str:
        return f"Event {self.pk}"

    def lines(self) -> list[str]:
        """Return the details as readable lines."""
        used = [f"{each['path']}, version {each['version']}" for each in self.details.get("documents", ())]
        return used + [
            f"{name.replace('_', ' ')}: {(', '.join(value) or 'none') if isinstance(value, list) else value}"
            for name, value in self.details.items()
            if name != "documents" and value is not None
        ]


class Company(models.Model):
    """The site's name and logo, in at most one row."""

    name = models.CharField(max_length=60, blank=True)
    logo = models.BinaryField(blank=True, default=b"")  # A small PNG.
    hides_checklist = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name or "Ragsite"
