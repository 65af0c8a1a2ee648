"""A document's properties: those that Office, OpenDocument and PDF files store, and which of them matter to readers."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

import pypdfium2 as pdfium
from lxml import etree

from knowledge.parsing.formats import MARKDOWN, PDF, Format
from knowledge.parsing.stated_dates import Meaning, meaning_of
from ragsite.text import clean_line, shorten

MAX_PROPERTIES, MAX_NAME, MAX_VALUE = 20, 40, 300
MAX_PART_BYTES = 2**20

_PARSER = etree.XMLParser(resolve_entities=False)
_EMPTY = {"", "unspecified", "unknown", "none", "null"}
# The program that saves a file fills in its author and its dates, so those say little about the document.
_STANDARD = {name: name for name in ("title", "subject", "keywords", "category")}
_STANDARD |= {"keyword": "keywords", "contentStatus": "status"}
_FOR_READERS = re.compile(
    r"(?:(?:document|policy|content|process|service) )?(?:owners?|status|version)|document (?:id|number|type)"
    r"|maintainers?|contact|team|department|approver|approved by|(?:last )?reviewed(?: on)?|classification"
    r"|subject|keywords|category|tags"
)
# Front matter is the author's own, but for what is addressed to a site generator.
_FOR_PROGRAMS = re.compile(
    r"""title|.*\b(?:layout|template|permalink|slug|url|redirect|alias(?:es)?|sidebar|subnav|nav|navigation|menu|toc
    |weight|order|position|draft|hide|hidden|image|cover|hero|icon|css|class|style|script|theme|lang|language|robots
    |sitemap|search|comments|eleventy|pagination|parent|collections?|spell|description|summary|excerpt|watermark
    |password|secret|token|key)\b.*""",
    re.VERBOSE,
)


def stored_properties(path: Path, file_format: Format) -> dict[str, str]:
    """Return the properties that the file keeps apart from its content. Damaged ones are no reason to refuse it."""
    if file_format == PDF:
        with suppress(pdfium.PdfiumError, UnicodeError), closing(pdfium.PdfDocument(path)) as document:
            return {name: document.get_metadata_value(name) for name in ("Title", "Subject", "Keywords")}
    found: dict[str, str] = {}
    if file_format.media_type.startswith("application/vnd.") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as package:
            for part in sorted({"docProps/core.xml", "docProps/custom.xml", "meta.xml"} & set(package.namelist())):
                with suppress(etree.LxmlError, zipfile.BadZipFile, zlib.error), package.open(part) as content:
                    found |= _in_part(etree.fromstring(content.read(MAX_PART_BYTES), _PARSER))
    return found


def under_plain_names(properties: Mapping[str, str]) -> dict[str, str]:
    """Return the properties that have a value, with `reviewBy` and `dc.date` renamed "review by" and "date"."""
    plain = {}
    for name, value in properties.items():
        name = re.sub(r"^(?:dc(?:terms)?|article|og|params|meta|extra)[.:]", "", name, flags=re.I)
        words = clean_line(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name)).lower()
        text = clean_line(value[: 10 * MAX_VALUE])
        if words and text.strip("()").lower() not in _EMPTY:
            plain[words] = text
    return plain


def for_readers(properties: Mapping[str, str], file_format: Format) -> dict[str, str]:
    """Return the properties to search and to show, under capitalised names."""
    chosen = {}
    for name, value in properties.items():
        is_date = meaning_of(name) in (Meaning.EFFECTIVE, Meaning.REVIEW)
        is_authors = file_format == MARKDOWN and not _FOR_PROGRAMS.fullmatch(name) and value not in ("true", "false")
        if (is_date or is_authors or _FOR_READERS.fullmatch(name)) and len(name) <= MAX_NAME:
            chosen[name.capitalize()] = shorten(re.sub(r"^(\d{4}-\d\d-\d\d)T[\d:.Z+-]+$", r"\1", value), MAX_VALUE)
    return dict(list(chosen.items())[:MAX_PROPERTIES])


def _in_part(root: etree._Element) -> dict[str, str]:
    found = {}
    for element in root.iter("{*}*"):
        tag, text = etree.QName(element).localname, "".join(element.itertext())
        if tag in ("property", "user-defined"):
            found[next((value for key, value in element.attrib.items() if key.endswith("name")), "")] = text
        elif tag in _STANDARD:
            found[_STANDARD[tag]] = ", ".join(filter(None, [found.get(_STANDARD[tag]), text]))
    return found
