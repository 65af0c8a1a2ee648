"""Who may see and change accounts, tokens and the audit log."""

from django.db.models import QuerySet
from django.utils.translation import gettext

from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.accounts.models import ApiToken, AuditEvent, Role, User
from ragsite.errors import Forbidden


def require_admin(reader: Reader) -> None:
    if reader is not OPERATOR and not User.objects.filter(pk=reader.pk, role=Role.ADMIN, is_active=True).exists():
        raise Forbidden(gettext("Only admins may do this."))


def readable_audit_events(reader: Reader) -> QuerySet[AuditEvent]:
    require_admin(reader)
    return AuditEvent.objects.all()


def managed_users(reader: Reader) -> QuerySet[User]:
    require_admin(reader)
    return User.objects.all()


def revocable_tokens(reader: Reader) -> QuerySet[ApiToken]:
    if reader is OPERATOR or reader.is_admin:
        return ApiToken.objects.all()
    return ApiToken.objects.filter(user=reader)
