"""Tells a file's format from its content. The name only decides between kinds of plain text."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import filetype

from knowledge.parsing.decoding import decode, looks_binary
from knowledge.parsing.reading import PASSWORD_PROTECTED, Unreadable

MAX_UNPACKED_BYTES = 2**30
SNIFFED_BYTES = 8192
_OFFICE = "application/vnd.openxmlformats-officedocument"


@dataclass(frozen=True)
class Format:
    label: str
    module: str
    media_type: str


PDF = Format("PDF", "pdf", "application/pdf")
DOCX = Format("Word", "word", f"{_OFFICE}.wordprocessingml.document")
XLSX = Format("Excel", "excel", f"{_OFFICE}.spreadsheetml.sheet")
HTML = Format("HTML", "html", "text/html")
MARKDOWN = Format("Markdown", "markdown", "text/markdown")
TEXT = Format("text", "plain", "text/plain")

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_HTML_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|body)\b", re.I | re.S)
_MAIL_HEADER = re.compile(r"^(?:MIME-Version|Content-Transfer-Encoding): ", re.I | re.M)
_BINARY_SUFFIXES = {".pdf": PDF, ".docx": DOCX, ".xlsx": XLSX}
_TEXT_SUFFIXES = {".html": HTML, ".htm": HTML, ".xhtml": HTML, ".md": MARKDOWN, ".markdown": MARKDOWN}


def detect_format(path: Path, filename: str) -> Format:
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES)
    suffix = PurePosixPath(filename).suffix.lower()
    if head.lstrip().startswith(b"%PDF-") or (b"%PDF-" in head[:1024] and suffix == ".pdf"):
        return PDF
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _format_of_package(path)
    if head.startswith(_OLE_SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
            raise Unreadable(PASSWORD_PROTECTED)
        raise _unsupported("in an older Office format")
    if looks_binary(head):
        if kind := filetype.guess(head):
            raise _unsupported(f"of type {kind.mime}")
        if named := _BINARY_SUFFIXES.get(suffix):
            raise Unreadable(f"This {named.label} file is damaged; save it again from the program that made it.")
        raise _unsupported("of an unknown binary type")
    opening = decode(head)
    if opening.startswith("{\\rtf"):
        raise _unsupported("in Rich Text Format")
    if _MAIL_HEADER.search(opening.partition("\r\n\r\n")[0].partition("\n\n")[0]):
        raise _unsupported("an e-mail message")
    return HTML if _HTML_OPENING.match(opening) else _TEXT_SUFFIXES.get(suffix, TEXT)


def _format_of_package(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as package:
            members = package.infolist()
    except zipfile.BadZipFile as error:
        raise Unreadable("The file is damaged or incomplete; upload it again.") from error
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise Unreadable(f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20:,} MB; split it into parts.")
    names = {member.filename for member in members}
    if any(re.fullmatch(r"word/document\d*\.xml", name) for name in names):
        return DOCX
    if "xl/workbook.xml" in names:
        return XLSX
    kind = filetype.guess(path)
    raise _unsupported(f"of type {kind.extension.upper() if kind else 'ZIP'}")


def _unsupported(description: str) -> Unreadable:
    return Unreadable(
        f"The file is {description}, which Ragsite cannot read; save it as PDF, DOCX, XLSX, Markdown, HTML or text."
    )
