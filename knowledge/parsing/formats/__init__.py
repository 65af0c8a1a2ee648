"""Detects a file's format from its content. The name only decides between kinds of plain text."""

import re
from pathlib import Path, PurePosixPath

import filetype
import olefile
from django.utils.translation import gettext

from knowledge.parsing.decoding import decode
from knowledge.parsing.formats.containers import format_of_compound_file, format_of_package
from knowledge.parsing.formats.known import (
    DOC,
    DOCX,
    EML,
    MARKDOWN,
    MSG,
    PDF,
    PPTX,
    RTF,
    XLS,
    XLSX,
    ZIP,
    Format,
    unsupported,
)
from knowledge.parsing.formats.text import format_of_text
from knowledge.parsing.reading import Context, Unreadable

__all__ = ["DOCX", "EML", "MARKDOWN", "MSG", "PDF", "PPTX", "RTF", "ZIP", "Format", "detect_format"]

SNIFFED_BYTES = 16384
_PICTURES = {"png", "jpg", "tif", "webp", "bmp", "gif"}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_BINARY_SUFFIXES = {".pdf": PDF, ".docx": DOCX, ".doc": DOC, ".xlsx": XLSX, ".xls": XLS, ".pptx": PPTX, ".zip": ZIP}


def detect_format(path: Path, filename: str, context: Context) -> Format:
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES)
    suffix = PurePosixPath(filename).suffix.lower()
    if head.lstrip().startswith(b"%PDF-") or (b"%PDF-" in head[:1024] and suffix == ".pdf"):
        return PDF
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return format_of_package(path, context)
    if head.startswith(olefile.MAGIC):
        return format_of_compound_file(path)
    if head.lstrip().startswith(b"{\\rtf"):
        return RTF
    kind = filetype.guess(head)
    # Some signatures are ordinary letters, as in a text that opens with "BMW".
    if kind and kind.extension in _PICTURES and b"\0" in head[:64] and not head.startswith(b"B\0M\0"):
        return Format("picture", "picture", kind.mime)
    opening = decode(head)
    if len(_CONTROL.findall(opening)) <= max(2, len(opening) // 50):
        return format_of_text(path, opening, suffix)
    if kind:
        raise unsupported(gettext("of type {mime}").format(mime=kind.mime))
    if named := _BINARY_SUFFIXES.get(suffix):
        message = gettext("This {label} file is damaged; save it again from the program that made it.")
        raise Unreadable(message.format(label=named.label))
    raise unsupported(gettext("of an unknown binary type"))
