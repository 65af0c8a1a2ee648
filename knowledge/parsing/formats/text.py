"""Tells apart the formats that are text, by how a file opens and then by its name."""

import re
from itertools import islice
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing.delimited import is_plainly_a_table
from knowledge.parsing.formats import known
from knowledge.parsing.formats.known import Format, unsupported
from knowledge.parsing.mail import mime

_HTML_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b", re.I | re.S)
_HTML_FRAGMENT = re.compile(r"\s*<(?:table|div|p|h1|meta|style)[\s>]", re.I)
_JSON_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_NOTEBOOK_OPENING = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
_NOTEBOOK_KEY = re.compile(r'"(?:cell_type|nbformat)"\s*:|"cells"\s*:\s*\[\s*\{\s*"attachments"')
_SRT_OPENING = re.compile(r"\s*(?:\d+\s+)?\d{1,3}:\d\d?:\d\d?(?:[,.:]\d{1,3})? *--> *\d")
SVG_OPENING = re.compile(
    r"\s*+(?:(?>(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>))\s*+)*+<(?:\w+:)?svg[\s>]", re.S
)
_MAIL_OPENING = re.compile(r"\s*(?:From [^\n]*\n)?[\w-]+:")
_MAIL_HEADER = re.compile(r"^(?:MIME-Version|Message-ID|Return-Path|Content-Transfer-Encoding): ", re.I | re.M)
_TEXT_SUFFIXES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), known.HTML),
    **dict.fromkeys((".md", ".markdown", ".mdx"), known.MARKDOWN),
    **dict.fromkeys((".csv", ".tsv", ".tab"), known.CSV),
    **dict.fromkeys((".xls", ".xlsx"), known.CSV),  # Many programs export text under Excel's name.
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), known.JSON),
}


def format_of_text(path: Path, opening: str, suffix: str) -> Format:
    if mail := _format_of_mail(path, opening, suffix):
        return mail
    named = _TEXT_SUFFIXES.get(suffix)
    if re.match(r"\s*WEBVTT(?:\s|$)", opening) or (suffix == ".vtt" and "-->" in opening):
        return known.VTT
    if _SRT_OPENING.match(opening) or (suffix == ".srt" and "-->" in opening):
        return known.SRT
    if _NOTEBOOK_OPENING.match(opening) and (suffix == ".ipynb" or _NOTEBOOK_KEY.search(opening)):
        return known.NOTEBOOK
    if named not in (known.MARKDOWN, known.HTML) and SVG_OPENING.match(opening):
        return known.SVG
    if _HTML_OPENING.match(opening) or (named != known.MARKDOWN and _HTML_FRAGMENT.match(opening)):
        return known.HTML
    if opening.startswith("<?xml") and re.search(r"<\?mso-application|office:spreadsheet", opening):
        raise unsupported(gettext("in the XML format of Office 2003"))
    if _JSON_OPENING.match(opening):
        return known.JSON
    return named or (known.CSV if is_plainly_a_table(opening) else known.TEXT)


def _format_of_mail(path: Path, opening: str, suffix: str) -> Format | None:
    opening = re.sub(r"\r{1,2}\n|\r", "\n", opening).lstrip()
    if in_mailbox := mime.MBOX_SEPARATOR.match(opening.encode()):
        separators = mime.MBOX_SEPARATOR.finditer(mime.read_bytes(path))
        if next(islice(separators, 1, None), None):
            return known.MBOX
    headers = opening.partition("\n\n")[0]
    if not (_MAIL_OPENING.match(opening) and (in_mailbox or suffix == ".eml" or _MAIL_HEADER.search(headers))):
        return None
    is_page = re.search(r"^Content-Type:\s*multipart/related", headers, re.I | re.M) and "Content-Location:" in opening
    is_sent = re.search(r"^(?:To|Cc|Received):", headers, re.I | re.M)
    return known.MHTML if suffix in {".mht", ".mhtml"} or (is_page and not is_sent) else known.EML
