"""Decodes the names of a ZIP file's members, which many programs write without saying in what encoding."""

import struct
import zlib
from collections.abc import Sequence
from zipfile import ZipInfo

from knowledge.parsing.decoding import encoding_of_names

_NAME_IS_UTF8 = 0x800
_UNICODE_PATH = 0x7075  # Info-ZIP's extra field, which WinZip, WinRAR and 7-Zip write too.


def names_of(entries: Sequence[ZipInfo]) -> list[str]:
    """Return each entry's path, with forward slashes. One encoding is chosen for all: a name is little to go on."""
    names = [_stated_name(entry) for entry in entries]
    # A folder's name counts once, however many files it holds.
    parts = {part: None for name in names if isinstance(name, bytes) for part in name.split(b"/") if not part.isascii()}
    encoding = encoding_of_names(b"\n".join(sorted(parts))) if parts else "ascii"
    # The second byte of a Japanese or Chinese character may be that of a backslash, so those are replaced last.
    return [(name if isinstance(name, str) else name.decode(encoding, "replace")).replace("\\", "/") for name in names]


def _stated_name(entry: ZipInfo) -> str | bytes:
    """Return the entry's name, or its bytes if the archive does not state their encoding."""
    if entry.flag_bits & _NAME_IS_UTF8:
        return entry.filename
    raw, offset = entry.orig_filename.encode("cp437"), 0
    # With a checksum of another name, the field is left over from before the file was renamed.
    opening = struct.pack("<BI", 1, zlib.crc32(raw))
    while offset + 4 <= len(entry.extra):
        kind, size = struct.unpack_from("<HH", entry.extra, offset)
        content = entry.extra[offset + 4 : offset + 4 + size]
        if kind == _UNICODE_PATH and content.startswith(opening) and content != opening:
            return content.removeprefix(opening).decode(errors="replace")
        offset += 4 + size
    return raw
