"""Detects a file's format from its content. The name only decides between kinds of plain text."""

import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath

import filetype
import olefile
from django.utils.translation import gettext, gettext_lazy

from knowledge.parsing.decoding import decode, without_byte_order_mark
from knowledge.parsing.delimited import is_plainly_a_table
from knowledge.parsing.reading import PASSWORD_PROTECTED, Context, Unreadable

SNIFFED_BYTES = 16384
_OFFICE = "application/vnd.openxmlformats-officedocument"
_MACROS = "application/vnd.ms-"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"


@dataclass(frozen=True)
class Format:
    label: str
    module: str
    media_type: str

    @property
    def is_picture(self) -> bool:
        return self.media_type.startswith("image/")


PDF = Format("PDF", "pdf", "application/pdf")
DOCX = Format("Word", "word", f"{_OFFICE}.wordprocessingml.document")
PPTX = Format("PowerPoint", "powerpoint", f"{_OFFICE}.presentationml.presentation")
XLSX = Format("Excel", "excel", f"{_OFFICE}.spreadsheetml.sheet")
XLS = Format("Excel", "old_excel", "application/vnd.ms-excel")
DOC = Format("Word", "libreoffice", "application/msword")
PPT = Format("PowerPoint", "libreoffice", "application/vnd.ms-powerpoint")
RTF = Format("RTF", "rtf", "application/rtf")
EPUB = Format("EPUB", "epub", "application/epub+zip")
EML = Format("e-mail", "mail", "message/rfc822")
MBOX = Format("mailbox", "mbox", "application/mbox")
MHTML = Format("MHTML", "mhtml", "multipart/related")
MSG = Format("Outlook", "outlook", "application/vnd.ms-outlook")
ZIP = Format("ZIP", "archives", "application/zip")
HTML = Format("HTML", "html", "text/html")
MARKDOWN = Format("Markdown", "markdown", "text/markdown")
CSV = Format("CSV", "delimited", "text/csv")
JSON = Format("JSON", "json", "application/json")
NOTEBOOK = Format("notebook", "notebook", "application/x-ipynb+json")
VTT = Format("WebVTT", "subtitles", "text/vtt")
SRT = Format("SRT", "subtitles", "application/x-subrip")
SVG = Format("SVG", "svg", "image/svg+xml")
TEXT = Format("text", "plain", "text/plain")

# The line that opens a message in a mailbox: it has a whole date, or else little more than a name before a header.
MBOX_SEPARATOR = re.compile(
    rb"^From (?:[^\n]{0,300}? (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \w{3} [ \d]?\d [ \d]?\d:\d\d[^\n]{0,20}\d{4}[^\n]{0,20}\n"
    rb"|(?:\S{0,300}@\S{1,100}|-|MAILER-DAEMON|(?=\r?\n))(?: [^\n]{0,60})?\r?\n(?=[\w-]{1,80}:))",
    re.M,
)

_PICTURES = {"png", "jpg", "tif", "webp", "bmp", "gif"}
_PACKAGE_PARTS = {
    r"word/document\d*\.xml": DOCX,
    r"xl/workbook\.xml": XLSX,
    r"ppt/presentation\.xml": PPTX,
    r"META-INF/container\.xml": EPUB,
}
# The media types of Office's macro, template and show variants, by the content type of the package's main part.
_VARIANTS = {
    f"{_MACROS}word.template.macroEnabledTemplate": f"{_MACROS}word.template.macroEnabled.12",
    **{
        f"{_MACROS}{kind}.macroEnabled": f"{_MACROS}{kind}.macroEnabled.12"
        for kind in (
            *("word.document", "excel.sheet", "excel.template", "excel.addin"),
            *("powerpoint.presentation", "powerpoint.template", "powerpoint.slideshow"),
        )
    },
    **{
        f"{_OFFICE}.{kind}": f"{_OFFICE}.{kind}"
        for kind in (
            *("wordprocessingml.template", "spreadsheetml.template"),
            *("presentationml.template", "presentationml.slideshow"),
        )
    },
}
_COMPOUND_STREAMS = {
    "__properties_version1.0": MSG,
    "WordDocument": DOC,
    "PowerPoint Document": PPT,
    "Workbook": XLS,
    "Book": XLS,
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HTML_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b", re.I | re.S)
_HTML_FRAGMENT = re.compile(r"\s*<(?:table|div|p|h1|meta|style)[\s>]", re.I)
_JSON_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_NOTEBOOK_OPENING = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
_NOTEBOOK_KEY = re.compile(r'"(?:cell_type|nbformat)"\s*:|"cells"\s*:\s*\[\s*\{\s*"attachments"')
_SRT_OPENING = re.compile(r"\s*(?:\d+\s+)?\d{1,3}:\d\d?:\d\d?(?:[,.:]\d{1,3})? *--> *\d")
_SVG_OPENING = re.compile(
    r"\s*+(?:(?>(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>))\s*+)*+<(?:\w+:)?svg[\s>]", re.S
)
_MAIL_OPENING = re.compile(r"\s*(?:From [^\n]*\n)?[\w-]+:")
_MAIL_HEADER = re.compile(r"^(?:MIME-Version|Message-ID|Return-Path|Content-Transfer-Encoding): ", re.I | re.M)
_BINARY_SUFFIXES = {".pdf": PDF, ".docx": DOCX, ".doc": DOC, ".xlsx": XLSX, ".xls": XLS, ".pptx": PPTX, ".zip": ZIP}
_TEXT_SUFFIXES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), HTML),
    **dict.fromkeys((".md", ".markdown", ".mdx"), MARKDOWN),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".xls", ".xlsx"), CSV),  # Many programs export text under Excel's name.
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), JSON),
}
_INCOMPLETE = gettext_lazy("The file is damaged or incomplete; upload it again.")


def detect_format(path: Path, filename: str, context: Context) -> Format:
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES)
    suffix = PurePosixPath(filename).suffix.lower()
    if head.lstrip().startswith(b"%PDF-") or (b"%PDF-" in head[:1024] and suffix == ".pdf"):
        return PDF
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _format_of_package(path, context)
    if head.startswith(olefile.MAGIC):
        return _format_of_compound_file(path)
    if head.lstrip().startswith(b"{\\rtf"):
        return RTF
    kind = filetype.guess(head)
    # Some signatures are ordinary letters, as in a text that opens with "BMW".
    if kind and kind.extension in _PICTURES and b"\0" in head[:64] and not head.startswith(b"B\0M\0"):
        return Format("picture", "picture", kind.mime)
    opening = decode(head)
    if len(_CONTROL.findall(opening)) <= max(2, len(opening) // 50):
        return _format_of_mail(path, opening, suffix) or _format_of_text(opening, suffix)
    if kind:
        raise _unsupported(gettext("of type {mime}").format(mime=kind.mime))
    if named := _BINARY_SUFFIXES.get(suffix):
        message = gettext("This {label} file is damaged; save it again from the program that made it.")
        raise Unreadable(message.format(label=named.label))
    raise _unsupported(gettext("of an unknown binary type"))


def _format_of_mail(path: Path, opening: str, suffix: str) -> Format | None:
    opening = opening.replace("\r", "").lstrip()
    if in_mailbox := MBOX_SEPARATOR.match(opening.encode()):
        separators = MBOX_SEPARATOR.finditer(without_byte_order_mark(path.read_bytes()))
        if next(islice(separators, 1, None), None):
            return MBOX
    headers = opening.partition("\n\n")[0]
    if not (_MAIL_OPENING.match(opening) and (in_mailbox or suffix == ".eml" or _MAIL_HEADER.search(headers))):
        return None
    is_page = re.search(r"^Content-Type:\s*multipart/related", headers, re.I | re.M) and "Content-Location:" in opening
    is_sent = re.search(r"^(?:To|Cc|Received):", headers, re.I | re.M)
    return MHTML if suffix in {".mht", ".mhtml"} or (is_page and not is_sent) else EML


def _format_of_text(opening: str, suffix: str) -> Format:
    named = _TEXT_SUFFIXES.get(suffix)
    if re.match(r"\s*WEBVTT(?:\s|$)", opening) or (suffix == ".vtt" and "-->" in opening):
        return VTT
    if _SRT_OPENING.match(opening) or (suffix == ".srt" and "-->" in opening):
        return SRT
    if _NOTEBOOK_OPENING.match(opening) and (suffix == ".ipynb" or _NOTEBOOK_KEY.search(opening)):
        return NOTEBOOK
    if named not in (MARKDOWN, HTML) and _SVG_OPENING.match(opening):
        return SVG
    if _HTML_OPENING.match(opening) or (named != MARKDOWN and _HTML_FRAGMENT.match(opening)):
        return HTML
    if opening.startswith("<?xml") and re.search(r"<\?mso-application|office:spreadsheet", opening):
        raise _unsupported(gettext("in the XML format of Office 2003"))
    if _JSON_OPENING.match(opening):
        return JSON
    return named or (CSV if is_plainly_a_table(opening) else TEXT)


def _format_of_package(path: Path, context: Context) -> Format:
    try:
        with zipfile.ZipFile(path) as package:
            context.unpack(sum(member.file_size for member in package.infolist()))
            names = package.namelist()
            media_type, content_types = (_text_in(package, name) for name in ("mimetype", "[Content_Types].xml"))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        raise Unreadable(_INCOMPLETE) from error
    if re.fullmatch(rf"{_OPEN_DOCUMENT}\.[a-z-]+", media_type):
        return Format("OpenDocument", "open_spreadsheet" if "spreadsheet" in media_type else "opendocument", media_type)
    for part, file_format in _PACKAGE_PARTS.items():
        if any(re.fullmatch(part, name) for name in names):
            variants = (variant for main, variant in _VARIANTS.items() if f"{main}.main+xml" in content_types)
            return replace(file_format, media_type=next(variants, file_format.media_type))
    if "xl/workbook.bin" in names:
        raise Unreadable(
            gettext("The file is a binary Excel workbook (XLSB), which Ragsite cannot read; save it as XLSX.")
        )
    if "[Content_Types].xml" in names or "Index/Document.iwa" in names:
        raise _unsupported(gettext("an office document of another kind"))
    return ZIP


def _text_in(package: zipfile.ZipFile, name: str) -> str:
    """Return the start of a member that describes the package, or "" if it is absent or encrypted."""
    if name not in package.namelist() or package.getinfo(name).flag_bits & 1:
        return ""
    with package.open(name) as member:
        return member.read(2**20).decode(errors="replace").strip()


def _format_of_compound_file(path: Path) -> Format:
    try:
        with olefile.OleFileIO(str(path)) as compound:
            if compound.exists("EncryptedPackage"):
                raise Unreadable(PASSWORD_PROTECTED)
            for stream, file_format in _COMPOUND_STREAMS.items():
                if compound.exists(stream):
                    return file_format
    except (OSError, ValueError, IndexError) as error:
        raise Unreadable(_INCOMPLETE) from error
    raise _unsupported(gettext("damaged, or an office document of another kind"))


def _unsupported(description: str) -> Unreadable:
    message = gettext("The file is {description}, which Ragsite cannot read; save it as PDF, DOCX, XLSX or text.")
    return Unreadable(message.format(description=description))
