import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.translation import gettext

from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR
from ragsite.operations.backups import KEY, back_up
from ragsite.operations.command import RagsiteCommand
from ragsite.operations.preparation import has_pending_migrations, require_data
from ragsite.runtime import environment


class Command(RagsiteCommand):
    help = gettext("Writes the database and the originals to one archive. The server may go on running.")
    example = "ragsite-backup.zip"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        require_data()  # No migration: the backup may be the one made before an upgrade.
        manifest = back_up(file)
        if not has_pending_migrations():
            audit.record(OPERATOR, audit.Action.BACKED_UP, file.name)
        size = f"{file.stat().st_size / 2**20:,.1f} MB"
        message = gettext("Wrote {file} ({size}; originals: {count:,}). It is not encrypted.")
        self.stdout.write(message.format(file=file, size=size, count=len(manifest.originals)))
        place = "RAGSITE_SECRET_KEY" if environment.text("RAGSITE_SECRET_KEY") else settings.DATA_DIR / KEY
        message = gettext("It does not hold the secret key. Keep {place} apart from it, to restore stored API keys.")
        self.stdout.write(message.format(place=place))
        if manifest.faulty:
            message = gettext("Originals that were missing or damaged already: {count:,}. Run `ragsite doctor`.")
            sys.exit(message.format(count=len(manifest.faulty)))
