import os
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from django.core.files import File
from django.utils.translation import gettext

from knowledge.actions.collections import collection_for_upload
from knowledge.actions.placement import LeftOut
from knowledge.actions.uploads import Outcome, Upload, upload_file
from knowledge.models import Collection, Document, Extraction, Status
from knowledge.readers.audiences import collection_readers
from knowledge.schemas import DocumentOut
from knowledge.text.paths import is_hidden_or_temporary, normalise_path
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from ragsite.operations.command import RagsiteCommand
from ragsite.operations.preparation import fetch_for_indexing, prepare_database
from ragsite.operations.progress import wait_until_read
from ragsite.text import clean_line


class LocalFile(NamedTuple):
    location: Path
    folder: str  # Its origin's name. Empty for a file that was named by itself.
    path: str


class Command(RagsiteCommand):
    help = gettext("Adds files and folders. A changed file becomes a new version; an unchanged one is left alone.")
    example = "handbook/ benefits.pdf --collection Policies"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument(
            "--collection",
            default="",
            help=gettext("default: General, open to everyone, while no collection is closed"),
        )
        parser.add_argument(
            "--folder", default="", metavar="NAME", help=gettext("add the files as part of the folder with this name")
        )

    def handle(self, *args: Any, paths: list[Path], collection: str, folder: str, **options: Any) -> None:
        if missing := [path for path in paths if not path.exists()]:
            raise UserError(gettext("There is no file or folder at {path}.").format(path=clean_line(str(missing[0]))))
        self.failures: list[tuple[object, str]] = []
        files = [found for path in paths for found in self._files_under(path, folder)]
        if not files and not self.failures:
            raise UserError(gettext("There are no files in that folder."))
        prepare_database()
        fetch_for_indexing()
        target = collection_for_upload(OPERATOR, collection)
        uploads = self._upload(target, files)
        queued = {upload.document.newest_extraction_id or 0: file for file, upload in uploads.items()}
        wait_until_read(queued)

        ready = 0
        for extraction in Extraction.objects.filter(pk__in=queued).defer(*Extraction.BULKY).order_by("pk"):
            ready += extraction.status == Status.READY
            if extraction.status == Status.FAILED:
                self.failures.append((queued[extraction.pk], extraction.error))
            for warning in extraction.warnings:
                self._note(queued[extraction.pk], warning)
        self.failures += self._failed_members(queued)
        for file, reason in self.failures:
            self.stderr.write(clean_line(f"{file}: {reason}"))
        self._list_replaced([each.document for each in uploads.values() if each.outcome == Outcome.REPLACED])
        message = gettext("{ready} ready in {name}, {count} failed.")
        self.stdout.write(message.format(ready=ready, name=target.name, count=len(self.failures)))
        self._name_readers(target)
        if self.failures:
            raise SystemExit(1)

    def _list_replaced(self, documents: list[Document]) -> None:
        present = list(Document.objects.filter(pk__in=[each.pk for each in documents]).select_related("collection"))
        for path in sorted(path for each in DocumentOut.of_each(present, OPERATOR) for path in each.replaced):
            self.stdout.write(gettext("Replaced with a new version: {path}").format(path=path))

    def _name_readers(self, collection: Collection) -> None:
        if collection.everyone or collection.groups.exists() or collection.managers_id:
            wording = gettext("Readers of {name}: {readers}.")
        else:
            wording = gettext("Only admins can read {name}; share it in the console, under Collections.")
        self.stdout.write(wording.format(name=collection.name, readers=collection_readers(collection)))

    def _failed_members(self, queued: dict[int, Path]) -> list[tuple[str, str]]:
        members = Document.objects.filter(archive__newest_extraction__in=queued, withdrawn_at=None)
        failed = members.filter(newest_extraction__status=Status.FAILED)
        return list(failed.values_list("path", "newest_extraction__error"))

    def _files_under(self, path: Path, folder_name: str) -> Iterator[LocalFile]:
        """Yield the files at or under `path`, skipping hidden files and editors' temporary ones."""
        if not path.is_dir():
            yield LocalFile(path, folder_name, path.name)
            return
        origin = folder_name or Path(os.path.abspath(path)).name or "root"  # noqa: PTH100 - a link keeps its own name.
        walk = os.walk(path, onerror=lambda error: self.failures.append((error.filename, f"{error.strerror}.")))
        for folder, subfolders, names in walk:
            subfolders[:] = sorted(filterfalse(is_hidden_or_temporary, subfolders))
            for name in sorted(filterfalse(is_hidden_or_temporary, names)):
                yield LocalFile(Path(folder, name), origin, Path(folder, name).relative_to(path).as_posix())

    def _upload(self, collection: Collection, files: list[LocalFile]) -> dict[Path, Upload]:
        uploads: dict[Path, Upload] = {}
        taken: dict[tuple[str, str], Path] = {}
        for file, folder, path in files:
            try:
                if not file.is_file():
                    raise UserError(gettext("It is not an ordinary file."))
                if not (first := taken.setdefault((folder, normalise_path(path)), file)).samefile(file):
                    message = gettext("It would replace {first}; give the folder that holds them both.")
                    raise UserError(message.format(first=first))
                with file.open("rb") as content:
                    uploads[file] = upload_file(OPERATOR, collection, path, File(content), folder=folder)
                for notice in uploads[file].notices:
                    self._note(file, notice)
            except LeftOut as reason:
                self._note(file, str(reason))
            except UserError as error:
                self.failures.append((file, str(error)))
            except OSError as error:
                self.failures.append((file, f"{error.strerror}."))
        return uploads

    def _note(self, file: Path, text: str) -> None:
        self.stderr.write(clean_line(f"{file}: {text}"), style_func=str)
