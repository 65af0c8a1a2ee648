from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext

from ragsite.accounts.actions import create_token, find_user
from ragsite.accounts.identity import OPERATOR
from ragsite.operations.command import RagsiteCommand
from ragsite.operations.preparation import prepare_database


class Command(RagsiteCommand):
    help = gettext("Makes an API token with a user's rights and prints it. It cannot be shown again.")
    example = "ana"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--label", default="", help=gettext("what it is for"))
        parser.add_argument("--days", type=int, help=gettext("until it expires (default: it lapses when long unused)"))

    def handle(self, *args: Any, name: str, label: str, days: int | None, **options: Any) -> None:
        prepare_database()
        user = find_user(name)
        if user.tokens_suspended:
            self.stderr.write(gettext("The token is suspended until {name} signs in again.").format(name=user))
        self.stdout.write(create_token(OPERATOR, user, label, days))
