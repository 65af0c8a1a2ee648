"""An archive is a document with no passages of its own. Each file in it becomes a document."""

from pathlib import Path, PurePosixPath

from django.core.files import File
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from knowledge.actions.documents import Audience, follow_document, withdraw_missing_document
from knowledge.actions.extractions import fail_extraction
from knowledge.layout import Block, Kind, lay_out
from knowledge.models import Document, Extraction, SourceItem, Status
from knowledge.parsing import Unpacked
from knowledge.parsing.formats import ZIP
from knowledge.paths import normalise_path
from ragsite.errors import Refusal
from ragsite.jobs import enqueue
from ragsite.text import clean_line, first_lines
from ragsite.translation import gettext

FINISH_TASK = "knowledge.finish_archive"
MOST_WARNINGS = 50


def add_members(extraction: Extraction, unpacked: Unpacked) -> None:
    archive = extraction.version.document
    # In a source, the archive's neighbours have paths of their own, which its files must not take.
    is_synced = SourceItem.objects.filter(document=archive).exists()
    folder = archive.path if is_synced else str(PurePosixPath(archive.path).parent)
    warnings = [
        gettext("“{name}” was not read. {reason}").format(name=name, reason=reason) for name, reason in unpacked.skipped
    ]
    paths = {f"{folder}/{name}".removeprefix("./") for name, _ in unpacked.skipped}
    for name, file in unpacked.members:
        try:
            path = normalise_path(f"{folder}/{name}")
            if path in paths or path == archive.path:
                raise Refusal(gettext("The archive has another file with this path."))
            paths.add(path)
            with transaction.atomic():
                if (current := _if_still_wanted(extraction)) is None:
                    return
                warnings += _add_member(current, extraction, path, file)
        except Refusal as error:
            warnings.append(gettext("“{name}” was not read. {error}").format(name=name, error=error))
    with transaction.atomic():
        if _if_still_wanted(extraction):
            release_members(archive, keep=paths)
            enqueue(
                FINISH_TASK,
                extraction_id=extraction.pk,
                warnings=[*map(clean_line, warnings[:MOST_WARNINGS])],
                unlisted=len(warnings[MOST_WARNINGS:]),
            )


def release_members(archive: Document, keep: set[str]) -> None:
    for member in archive.members.exclude(path__in=keep):
        withdraw_missing_document(member)
        Document.objects.filter(pk=member.pk).update(archive=None)


@transaction.atomic
def finish_archive(extraction_id: int, warnings: list[str], unlisted: int = 0) -> None:
    """An archive is ready once its files are. Until then, this comes round again."""
    extraction = Extraction.objects.select_related("version").filter(pk=extraction_id).first()
    if extraction is None or (archive := _if_still_wanted(extraction)) is None:
        return
    members = archive.members.filter(withdrawn_at=None).order_by("path")
    if members.filter(newest_extraction__status__in=Extraction.PENDING).exists():
        enqueue(FINISH_TASK, delay_s=2, extraction_id=extraction_id, warnings=[*warnings], unlisted=unlisted)
        return
    failed = members.filter(newest_extraction__status=Status.FAILED).values_list("path", "newest_extraction__error")
    unread = [gettext("“{path}” was not read. {error}").format(path=path, error=error) for path, error in failed]
    warnings = first_lines([*warnings, *unread], MOST_WARNINGS, unlisted)
    paths = list(members.exclude(live_extraction=None).values_list("path", flat=True))
    # From here on only admins can open it, since its files can be narrowed one by one.
    archive.is_archive = True
    if paths:
        listing = lay_out(Block(Kind.ITEM, f"- {path}") for path in paths)
        Extraction.objects.filter(pk=extraction_id).update(
            status=Status.READY,
            title=archive.title,
            media_type=ZIP.media_type,
            text=listing.text,
            spans=listing.spans,
            warnings=warnings,
            finished_at=timezone.now(),
        )
        archive.live_extraction = extraction
    else:
        fail_extraction(extraction_id, " ".join([gettext("No file in the archive could be read."), *warnings[:3]]))
    archive.save(update_fields=["is_archive", "live_extraction"])


def _if_still_wanted(extraction: Extraction) -> Document | None:
    """The archive, locked, unless it has been withdrawn or replaced."""
    archives = Document.objects.select_for_update(no_key=True, of=["self"])
    archive = archives.filter(pk=extraction.version.document_id).first()
    if archive and archive.newest_extraction_id != extraction.pk:
        fail_extraction(extraction.pk, gettext("A newer version arrived before this one had been read."))
    return archive if Extraction.objects.filter(pk=extraction.pk, status=Status.PROCESSING).exists() else None


def _add_member(archive: Document, extraction: Extraction, path: str, file: Path) -> list[str]:
    same_path = Q(collection=archive.collection_id, path=path) | Q(archive=archive, path=path)
    candidates = Document.objects.filter(same_path)
    before = candidates.filter(archive=archive).first() or candidates.first()
    if before and SourceItem.objects.filter(document=before).exists():
        raise Refusal(gettext("A source keeps the document with this path in sync."))
    with file.open("rb") as content:
        collection = before.collection if before else archive.collection
        # A file that this archive has brought before keeps whatever readers it was given since.
        audience = None if before and before.archive_id == archive.pk else Audience.of(archive)
        member = follow_document(collection, path, File(content), audience, extraction.version.effective_date)
    if member is None:
        return [gettext("“{path}” was left out, because it has been withdrawn.").format(path=path)]
    Document.objects.filter(pk=member.pk).update(archive=archive)
    member.copies_in.add(archive)
    if before and before.archive_id != archive.pk and before.newest_extraction_id != member.newest_extraction_id:
        return [gettext("“{path}” became a new version of the document that had this path.").format(path=path)]
    return []
