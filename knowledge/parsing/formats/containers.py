"""Tells apart the formats that are ZIP packages or OLE compound files, by the parts that they hold."""

import lzma
import re
import struct
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import olefile
from django.utils.translation import gettext, gettext_lazy

from knowledge.parsing.formats.known import DOC, DOCX, EPUB, MSG, OFFICE, PPT, PPTX, XLS, XLSX, ZIP, Format, unsupported
from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Unreadable

_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_PACKAGE_PARTS = {
    r"word/document\d*\.xml": DOCX,
    r"xl/workbook\.xml": XLSX,
    r"ppt/presentation\.xml": PPTX,
    r"META-INF/container\.xml": EPUB,
}
# The content types of the main parts of Office's macro, template and show variants. They give the media type.
_VARIANT = re.compile(
    r"(application/vnd\.ms-(?:word|excel|powerpoint)\.[a-z]+\.macroEnabled)(?:Template)?\.main\+xml"
    rf"|({OFFICE}\.[a-z]+\.(?:template|slideshow))\.main\+xml"
)
_COMPOUND_STREAMS = {
    "__properties_version1.0": MSG,
    "WordDocument": DOC,
    "PowerPoint Document": PPT,
    "Workbook": XLS,
    "Book": XLS,
}
_INCOMPLETE = gettext_lazy("The file is damaged or incomplete; upload it again.")


def format_of_package(path: Path, context: Context) -> Format:
    try:
        with zipfile.ZipFile(path) as package:
            context.unpack(sum(member.file_size for member in package.infolist()))
            names = package.namelist()
            media_type, content_types = (_text_in(package, name) for name in ("mimetype", "[Content_Types].xml"))
    except (
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        NotImplementedError,
        OSError,
        ValueError,
    ) as error:
        raise Unreadable(_INCOMPLETE) from error
    if re.fullmatch(rf"{_OPEN_DOCUMENT}\.[a-z-]+", media_type):
        return Format("OpenDocument", "open_spreadsheet" if "spreadsheet" in media_type else "opendocument", media_type)
    for part, file_format in _PACKAGE_PARTS.items():
        if any(re.fullmatch(part, name) for name in names):
            variant = _VARIANT.search(content_types)
            return replace(file_format, media_type=variant[2] or f"{variant[1]}.12") if variant else file_format
    if "xl/workbook.bin" in names:
        raise Unreadable(
            gettext("The file is a binary Excel workbook (XLSB), which Ragsite cannot read; save it as XLSX.")
        )
    if "[Content_Types].xml" in names or "Index/Document.iwa" in names:
        raise unsupported(gettext("an office document of another kind"))
    return ZIP


def _text_in(package: zipfile.ZipFile, name: str) -> str:
    """Return the start of a member that describes the package, or "" if it is absent or encrypted."""
    if name not in package.namelist() or package.getinfo(name).flag_bits & 1:
        return ""
    with package.open(name) as member:
        return member.read(2**20).decode(errors="replace").strip()


def format_of_compound_file(path: Path) -> Format:
    try:
        with olefile.OleFileIO(str(path)) as compound:
            if compound.exists("EncryptedPackage"):
                raise Unreadable(PASSWORD_PROTECTED)
            for stream, file_format in _COMPOUND_STREAMS.items():
                if compound.exists(stream):
                    return file_format
    except (OSError, ValueError, IndexError, ArithmeticError, RecursionError, struct.error) as error:
        raise Unreadable(_INCOMPLETE) from error
    raise unsupported(gettext("damaged, or an office document of another kind"))
