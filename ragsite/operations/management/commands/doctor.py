import sys
from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext

from ragsite.operations.command import RagsiteCommand
from ragsite.operations.doctor import examine
from ragsite.operations.doctor.findings import Level


class Command(RagsiteCommand):
    help = gettext(
        "Checks the installation and says how to fix what it finds. It changes no data, and fails only on a fault."
    )
    example = "--quick"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--quick", action="store_true", help=gettext("compare the originals' sizes, not their checksums")
        )

    def handle(self, *args: Any, quick: bool, **options: Any) -> None:
        faults = 0
        for finding in examine(quick):
            faults += finding.level is Level.FAULT
            self.stdout.write(f"{finding.level.value:<7} {finding.text}")
            if finding.remedy:
                self.stdout.write(f"        {finding.remedy}")
        if faults:
            sys.exit(gettext("Faults found: {faults}.").format(faults=faults))
        self.stdout.write(gettext("No fault found."))
