import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext

from ragsite.accounts.actions import group_names, save_user
from ragsite.accounts.identity import OPERATOR
from ragsite.accounts.models import Role, User
from ragsite.errors import UserError
from ragsite.operations.command import RagsiteCommand
from ragsite.operations.preparation import prepare_database
from ragsite.text import clean_line


class Command(RagsiteCommand):
    help = gettext("Creates or updates a user, and any missing group.")
    example = "ana --role employee --group HR"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--role", choices=Role.values, help=gettext("default: unchanged, or employee for a new user")
        )
        parser.add_argument("--group", action="append", default=[], help=gettext("add to this group; may be repeated"))
        parser.add_argument(
            "--password-stdin",
            action="store_true",
            help=gettext("read a password from standard input; a new one revokes their tokens"),
        )

    def handle(self, *args: Any, name: str, role: str | None, group: list[str], **options: Any) -> None:
        prepare_database()
        password = None
        if options["password_stdin"]:
            password = sys.stdin.readline().rstrip("\r\n")
        elif sys.stdin.isatty() and not User.objects.filter(username=clean_line(name)).exists():
            password = _prompt_for_password()
        user, is_new = save_user(OPERATOR, name, role, group, password)
        groups = ", ".join(group_names(user)) or gettext("none")
        created = gettext("Created {name} (role: {role}; groups: {groups}).")
        updated = gettext("Updated {name} (role: {role}; groups: {groups}).")
        self.stdout.write((created if is_new else updated).format(name=user.username, role=user.role, groups=groups))
        if not user.has_usable_password():
            self.stdout.write(gettext("They have no password, so only API tokens work; set one with --password-stdin."))


def _prompt_for_password() -> str | None:
    password = getpass.getpass(gettext("Password (empty for none): "))
    if password and getpass.getpass(gettext("Again: ")) != password:
        raise UserError(gettext("The two passwords differ."))
    return password or None
