"""The formats that Ragsite reads, each with the module that reads it."""

from dataclasses import dataclass

from django.utils.translation import gettext

from knowledge.parsing.reading import Unreadable

OFFICE = "application/vnd.openxmlformats-officedocument"


@dataclass(frozen=True)
class Format:
    label: str
    module: str
    media_type: str

    @property
    def is_picture(self) -> bool:
        return self.media_type.startswith("image/")


PDF = Format("PDF", "pdf", "application/pdf")
DOCX = Format("Word", "word", f"{OFFICE}.wordprocessingml.document")
PPTX = Format("PowerPoint", "powerpoint", f"{OFFICE}.presentationml.presentation")
XLSX = Format("Excel", "excel", f"{OFFICE}.spreadsheetml.sheet")
XLS = Format("Excel", "old_excel", "application/vnd.ms-excel")
DOC = Format("Word", "libreoffice", "application/msword")
PPT = Format("PowerPoint", "libreoffice", "application/vnd.ms-powerpoint")
RTF = Format("RTF", "rtf", "application/rtf")
EPUB = Format("EPUB", "epub", "application/epub+zip")
EML = Format("e-mail", "mail.eml", "message/rfc822")
MBOX = Format("mailbox", "mail.mbox", "application/mbox")
MHTML = Format("MHTML", "mhtml", "multipart/related")
MSG = Format("Outlook", "mail.outlook", "application/vnd.ms-outlook")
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


def unsupported(description: str) -> Unreadable:
    message = gettext("The file is {description}, which Ragsite cannot read; save it as PDF, DOCX, XLSX or text.")
    return Unreadable(message.format(description=description))
