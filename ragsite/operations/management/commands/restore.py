from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils.translation import gettext

from knowledge.models import DocumentVersion, ModelServer, Source
from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from ragsite.operations.backups import has_its_key, restore
from ragsite.operations.command import RagsiteCommand
from ragsite.operations.preparation import prepare_database
from ragsite.runtime.encryption import decrypt
from ragsite.text import first_lines

MAX_LISTED = 50


class Command(RagsiteCommand):
    help = gettext("Fills a new data folder, or an empty database, from a backup. It overwrites nothing.")
    example = "ragsite-backup.zip --secret-key-file secret_key"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--secret-key-file",
            type=Path,
            help=gettext("the old data folder's secret_key, which opens stored API keys"),
        )

    def handle(self, *args: Any, file: Path, secret_key_file: Path | None, **options: Any) -> None:
        manifest = restore(file, secret_key_file)
        prepare_database()
        audit.record(OPERATOR, audit.Action.BACKUP_RESTORED, file.name, made_at=manifest.made_at)
        message = gettext("Restored the backup of {made_at} (originals: {count:,}).")
        self.stdout.write(message.format(made_at=manifest.made_at, count=len(manifest.originals)))
        if not has_its_key(manifest):
            self.stdout.write(gettext("The secret key is not the one that the backup was made with."))
        heading = gettext("Enter these again in the console, or set RAGSITE_SECRET_KEY to the key that encrypted them:")
        self._list(heading, list(_unreadable_secrets()))
        versions = DocumentVersion.objects.filter(original__in=manifest.faulty).order_by("document__path", "number")
        faulty = versions.values_list("document__path", "number")
        self._list(
            gettext("Warning: these originals were missing or damaged when the backup was made. Upload them again:"),
            [gettext("{path}, version {number}").format(path=path, number=number) for path, number in faulty],
        )

    def _list(self, heading: str, lines: list[str]) -> None:
        if lines:
            self.stdout.write("\n  ".join([heading, *first_lines(lines, MAX_LISTED)]))


def _unreadable_secrets() -> Iterator[str]:
    for server in ModelServer.objects.exclude(encrypted_key="").order_by("purpose"):
        if not _can_decrypt(server.encrypted_key):
            line = gettext("Under Settings → Models, the API key of the {kind} at {url}")
            yield line.format(kind=server.get_purpose_display(), url=server.url)
    for source in Source.objects.exclude(secrets="").order_by("name"):
        if not _can_decrypt(source.secrets):
            yield gettext("Under Sources, the credentials of {name}").format(name=source.name)


def _can_decrypt(secret: str) -> bool:
    try:
        decrypt(secret)
    except UserError:
        return False
    return True
