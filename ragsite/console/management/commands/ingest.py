import os
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from typing import Any

from django.core.files import File

from knowledge.actions.collections import DEFAULT_COLLECTION, ensure_collection
from knowledge.actions.documents import add_document
from knowledge.models import Collection, Document, Extraction, Status
from knowledge.paths import is_litter, normalise_path
from ragsite.accounts.identity import OPERATOR
from ragsite.console.command import RagsiteCommand
from ragsite.console.preparation import fetch_for_indexing, prepare_database
from ragsite.console.progress import wait_until_read
from ragsite.errors import Refusal
from ragsite.text import clean_line
from ragsite.translation import gettext


class Command(RagsiteCommand):
    help = gettext("Adds files and folders. A changed file becomes a new version; an unchanged one is left alone.")
    example = "handbook/ benefits.pdf --collection Policies"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument(
            "--collection", default=DEFAULT_COLLECTION, help=gettext("default: %(default)s, open to everyone")
        )

    def handle(self, *args: Any, paths: list[Path], collection: str, **options: Any) -> None:
        if missing := [path for path in paths if not path.exists()]:
            raise Refusal(gettext("There is no file or folder at {path}.").format(path=clean_line(str(missing[0]))))
        self.failures: list[tuple[object, str]] = []
        files = [found for path in paths for found in self._files_under(path)]
        if not files and not self.failures:
            raise Refusal(gettext("There are no files in that folder."))
        prepare_database()
        fetch_for_indexing()
        target = ensure_collection(OPERATOR, collection)
        queued = self._queue(target, files)
        wait_until_read(queued)

        ready = 0
        for extraction in Extraction.objects.filter(pk__in=queued).defer(*Extraction.BULKY).order_by("pk"):
            ready += extraction.status == Status.READY
            if extraction.status == Status.FAILED:
                self.failures.append((queued[extraction.pk], extraction.error))
            for warning in extraction.warnings:
                self.stderr.write(clean_line(f"{queued[extraction.pk]}: {warning}"), style_func=str)
        self.failures += self._failed_members(queued)
        for file, reason in self.failures:
            self.stderr.write(clean_line(f"{file}: {reason}"))
        self.stdout.write(
            gettext("{ready} ready in {name}, {count} failed.").format(
                ready=ready, name=target.name, count=len(self.failures)
            )
        )
        if not target.everyone and not target.groups.exists():
            self.stdout.write(
                gettext("Only admins can read {name}; share it in the console, under Collections.").format(
                    name=target.name
                )
            )
        if self.failures:
            raise SystemExit(1)

    def _failed_members(self, queued: dict[int, Path]) -> list[tuple[str, str]]:
        members = Document.objects.filter(archive__newest_extraction__in=queued, withdrawn_at=None)
        failed = members.filter(newest_extraction__status=Status.FAILED)
        return list(failed.values_list("path", "newest_extraction__error"))

    def _files_under(self, path: Path) -> Iterator[tuple[Path, str]]:
        """Each file with its path as a document. Hidden files and editors' leavings are passed over."""
        if not path.is_dir():
            yield path, path.name
            return
        walk = os.walk(path, onerror=lambda error: self.failures.append((error.filename, f"{error.strerror}.")))
        for folder, subfolders, names in walk:
            subfolders[:] = sorted(filterfalse(is_litter, subfolders))
            for name in sorted(filterfalse(is_litter, names)):
                yield Path(folder, name), Path(folder, name).relative_to(path).as_posix()

    def _queue(self, collection: Collection, files: list[tuple[Path, str]]) -> dict[int, Path]:
        queued: dict[int, Path] = {}
        taken: dict[str, Path] = {}
        for file, path in files:
            try:
                if not file.is_file():
                    raise Refusal(gettext("It is not an ordinary file."))
                if not (first := taken.setdefault(normalise_path(path), file)).samefile(file):
                    raise Refusal(
                        gettext("It would replace {first}; give the folder that holds them both.").format(first=first)
                    )
                with file.open("rb") as content:
                    document = add_document(OPERATOR, collection, path, File(content))
                queued[document.newest_extraction_id or 0] = file
            except Refusal as refusal:
                self.failures.append((file, str(refusal)))
            except OSError as error:
                self.failures.append((file, f"{error.strerror}."))
        return queued
