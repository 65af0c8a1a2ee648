import argparse
import sys
from typing import Any

from django.utils.translation import gettext

from ragsite.operations.command import RagsiteCommand
from ragsite.operations.preparation import fetch_for_indexing, prepare_database
from ragsite.operations.workers import run_worker, running_workers


class Command(RagsiteCommand):
    help = gettext("Reads and indexes queued documents until it is stopped. `serve` starts one by itself.")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--exit-with-parent", action="store_true", help=argparse.SUPPRESS)
        parser.add_argument("--check", action="store_true", help=gettext("only test that some worker is running"))

    def handle(self, *args: Any, exit_with_parent: bool, check: bool, **options: Any) -> None:
        if check:
            sys.exit(0 if running_workers() else gettext("No worker is running."))
        if not exit_with_parent:  # Otherwise the parent has done this.
            prepare_database()
            fetch_for_indexing()
        run_worker(exit_with_parent)
