"""The origins of files, and the paths that their documents get."""

import hashlib
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path, PurePosixPath

from django.db.models import F, QuerySet

from knowledge.actions.common import audit_document, lock_document
from knowledge.actions.documents import start_extraction
from knowledge.index.chunk_terms import index_new_path
from knowledge.models import Collection, Document, Origin
from knowledge.parsing import title_from_filename
from knowledge.text.paths import normalise_path
from ragsite.accounts import audit
from ragsite.accounts.identity import OPERATOR

UPLOADS_FOLDER = "Uploads"  # Part of stored paths, so it is not translated.


def origin_of_upload(folder: str = "") -> Origin:
    """Return the named folder's origin, or that of single uploads if no folder is named."""
    kind, name = (Origin.Kind.FOLDER, normalise_path(folder)) if folder.strip() else (Origin.Kind.UPLOADS, "")
    return Origin.objects.get_or_create(kind=kind, name=name, parent=None)[0]


def origin_of_members(archive: Document) -> Origin:
    return Origin.objects.get_or_create(kind=Origin.Kind.ARCHIVE, name=archive.origin_path, parent=archive.origin)[0]


def free_path(collection: Collection, origin: Origin, path: str) -> str:
    """Return `path` if it is free in the collection, else a free path in a folder named after the origin."""
    name = PurePosixPath(origin.name.replace("\\", "/")).name.strip(". ") or UPLOADS_FOLDER
    folders = (name if number == 1 else f"{name} ({number})" for number in count(1))
    candidates = chain([path], (normalise_path(f"{folder}/{path}") for folder in folders))
    return next(each for each in candidates if not collection.documents.filter(path=each).exists())


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_renames(absent: QuerySet[Document], arrived: Mapping[str, str]) -> dict[str, Document]:
    """Map each new path to the absent document that has the same bytes.

    `arrived` maps each path that is new to the origin to its checksum. Archives are skipped, since their members'
    origin is named after their path.
    """
    files = absent.filter(is_archive=False, purged_at=None)
    candidates = files.annotate(checksum=F("newest_extraction__version__sha256"))
    waiting: dict[str, list[Document]] = {}
    for document in candidates.filter(checksum__in=set(arrived.values())).order_by("is_missing", "origin_path"):
        waiting.setdefault(document.checksum, []).append(document)
    return {path: waiting[checksum].pop(0) for path, checksum in sorted(arrived.items()) if waiting.get(checksum)}


def rename_document(document: Document, path: str) -> None:
    """Change the document's path within its origin, keeping versions, readers and decisions. Needs a transaction."""
    document = lock_document(document)
    old = PurePosixPath(document.path)
    document.path, document.origin_path = free_path(document.collection, document.origin, path), path
    document.save(update_fields=["path", "origin_path"])
    document.decisions.update(path=path)
    index_new_path(document)
    audit_document(document, OPERATOR, audit.Action.UPLOADED, renamed_from=str(old))
    # Its title or its format may have come from the old name.
    is_named_after_file = document.title == title_from_filename(old.name) != title_from_filename(document.filename)
    if not document.withdrawn_at and (is_named_after_file or old.suffix != PurePosixPath(path).suffix):
        start_extraction(document, document.versions.latest("number"), is_bulk=True)
