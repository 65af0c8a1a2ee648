import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword

from ragsite.accounts.actions import after_password_change
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import User


class Command(changepassword.Command):
    """Extends Django's command to audit the change and revoke the user's tokens."""

    def handle(self, *args: Any, **options: Any) -> str | None:
        result = super().handle(*args, **options)
        after_password_change(OPERATOR, User.objects.get(username=options["username"] or getpass.getuser()))
        return result
