"""Base classes of Ragsite's own commands."""

import argparse
import datetime
from typing import Any

from django.core.management.base import BaseCommand, CommandParser, DjangoHelpFormatter
from django.utils.translation import gettext

from chat.answering.request import AnswerRequest
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.search import checked_question
from ragsite.accounts.actions import find_user
from ragsite.accounts.identity import OPERATOR, Reader
from ragsite.operations.preparation import prepare_database


class _Formatter(DjangoHelpFormatter, argparse.RawDescriptionHelpFormatter):
    pass


class RagsiteCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    example = ""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        epilog = gettext("example:\n  ragsite {subcommand} {example}").format(
            subcommand=subcommand, example=self.example
        )
        return super().create_parser("ragsite", subcommand, epilog=epilog, formatter_class=_Formatter, **kwargs)


class QuestionCommand(RagsiteCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("words", nargs="+", metavar="QUESTION")
        parser.add_argument("--as", dest="user", help=gettext("use this user's rights (default: read everything)"))
        parser.add_argument("--collection", action="append", default=[], help=gettext("only this one; may be repeated"))
        parser.add_argument(
            "--deep", action=argparse.BooleanOptionalAction, help=gettext("default: the question decides")
        )
        parser.add_argument(
            "--on",
            type=datetime.date.fromisoformat,
            metavar="YYYY-MM-DD",
            help=gettext("use the versions in effect that day"),
        )
        parser.add_argument("--json", action="store_true", help=gettext("print what the API would reply"))

    def request(self, options: dict[str, Any]) -> AnswerRequest:
        question = checked_question(" ".join(options["words"]))
        prepare_database()
        reader: Reader = OPERATOR if options["user"] is None else find_user(options["user"])
        return AnswerRequest(reader, question, (), Scope(options["collection"], as_of=options["on"]), options["deep"])
