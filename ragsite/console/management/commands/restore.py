from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR
from ragsite.console.backups import restore
from ragsite.console.command import RagsiteCommand
from ragsite.console.preparation import prepare_database
from ragsite.translation import gettext


class Command(RagsiteCommand):
    help = gettext("Fills a new data folder, or an empty database, from a backup. It overwrites nothing.")
    example = "ragsite-backup.zip"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest, has_same_key = restore(file)
        prepare_database()
        audit.record(OPERATOR, audit.Action.BACKUP_RESTORED, file.name, made_at=manifest.made_at)
        self.stdout.write(
            gettext("Restored the backup of {made_at} (originals: {count:,}).").format(
                made_at=manifest.made_at, count=len(manifest.originals)
            )
        )
        if not has_same_key:
            self.stdout.write(
                gettext(
                    "The secret key is not the one that the backup was made with. Set RAGSITE_SECRET_KEY to that one, "
                    "or people must sign in again and stored API keys be entered again."
                )
            )
