"""Reads ZIP archives. An uploaded one is unpacked into documents; an attached one is part of its message."""

import lzma
import shutil
import stat
import tempfile
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing import formats
from knowledge.parsing.archive_names import names_of
from knowledge.parsing.dispatch import MAX_NESTING, add_attachment, as_unreadable
from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, OverLimit, Reading, Unreadable
from knowledge.text.paths import is_hidden_or_temporary
from ragsite.errors import is_disk_full

MAX_MEMBERS = 10_000
_IS_ENCRYPTED = 0x1


@dataclass
class Unpacked:
    members: list[tuple[str, Path]] = field(default_factory=list)  # The path in the archive, and the file on disk.
    skipped: list[tuple[str, str]] = field(default_factory=list)  # The path, and why.


def read(path: Path, context: Context) -> Reading:
    with tempfile.TemporaryDirectory() as folder:
        unpacked = unpack(path, Path(folder), context)
        warning = gettext("“{name}” was not read. {reason}")
        reading = Reading([], warnings=[warning.format(name=name, reason=reason) for name, reason in unpacked.skipped])
        for name, file in unpacked.members:
            add_attachment(reading, name, file.read_bytes(), context)
    return reading


def unpack(path: Path, folder: Path, context: Context) -> Unpacked:
    """Extract the members into `folder`, and those of nested archives, under one limit on unpacked size."""
    unpacked = Unpacked()
    _unpack_into(unpacked, path, "", 1, folder, context)
    if not unpacked.members:
        reasons = [reason for _, reason in unpacked.skipped]
        raise Unreadable(reasons[0] if reasons else gettext("The archive holds no files, so it holds no text."))
    return unpacked


def _unpack_into(unpacked: Unpacked, path: Path, prefix: str, depth: int, folder: Path, context: Context) -> None:
    with zipfile.ZipFile(path) as archive:
        named = zip(names_of(archive.infolist()), archive.infolist(), strict=True)
        entries = [(name, entry) for name, entry in named if not name.endswith("/")]
        if len(unpacked.members) + len(entries) > MAX_MEMBERS:
            raise OverLimit(
                gettext("The archive holds more than {limit:,} files; split it into parts.").format(limit=MAX_MEMBERS)
            )
        for index, (own_name, entry) in enumerate(entries):
            context.report(index / len(entries))
            name = prefix + own_name
            if any(is_hidden_or_temporary(part) for part in name.split("/") if part not in {".", ".."}):
                continue
            try:
                file = _extract(archive, entry, folder)
                if not _is_archive(file, name, context):
                    unpacked.members.append((name, file))
                elif depth < MAX_NESTING:
                    with as_unreadable(formats.ZIP):
                        _unpack_into(unpacked, file, f"{name}/", depth + 1, folder, context)
                else:
                    message = gettext("It lies more than {limit} archives deep; upload it by itself.")
                    raise Unreadable(message.format(limit=MAX_NESTING))
            except OverLimit:
                raise
            except Unreadable as error:
                unpacked.skipped.append((name, str(error)))


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, folder: Path) -> Path:
    """Extract a member under a random name, so that no path in the archive reaches the disk."""
    if entry.flag_bits & _IS_ENCRYPTED:
        raise Unreadable(PASSWORD_PROTECTED)
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Unreadable(gettext("It is a link, not a file."))
    try:
        with archive.open(entry) as content, tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            shutil.copyfileobj(content, file)
    except NotImplementedError as error:
        raise Unreadable(gettext("It is compressed in an unusual way; pack it with ordinary Deflate.")) from error
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError) as error:
        if is_disk_full(error):
            raise
        raise Unreadable(gettext("It is damaged; pack the archive again.")) from error
    return Path(file.name)


def _is_archive(file: Path, name: str, context: Context) -> bool:
    # An office file is a package too, but it will be read by itself, under a limit of its own.
    alone = Context()
    try:
        is_archive = formats.detect_format(file, name, alone) == formats.ZIP
    except Unreadable:
        return False  # Reading it as a document will give the reason.
    context.unpack(alone.unpacked if is_archive else 0)
    return is_archive
