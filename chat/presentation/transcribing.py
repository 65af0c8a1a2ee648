"""An answer written out with its caveats and sources: as Markdown for a file, or as plain text to paste."""

from collections.abc import Callable

from django.template.defaultfilters import date as format_date
from django.utils.translation import gettext

from chat.models import Answer
from chat.presentation.answers import ShownAnswer
from chat.presentation.sources import Source
from chat.text import markdown
from chat.text.doubts import with_doubts_marked


def answer_as_markdown(shown: ShownAnswer, site_url: str) -> str:
    return _write_out(
        shown,
        markdown.with_urls(_marked(shown), shown.links_from(site_url)),
        markdown.escape_outside_code,
        lambda source, page: markdown.link(markdown.escape(source.extraction.title) + page, site_url + source.url),
    )


def answer_as_text(shown: ShownAnswer, site_url: str) -> str:
    return _write_out(
        shown,
        markdown.as_text_to_paste(_marked(shown), shown.links_from(site_url)),
        str,
        lambda source, page: f"{source.extraction.title}{page} ({site_url}{source.url})",
    )


def _marked(shown: ShownAnswer) -> str:
    return with_doubts_marked(shown.text, shown.checks)[0]


def _write_out(shown: ShownAnswer, text: str, escape: Callable[[str], str], name: Callable[[Source, str], str]) -> str:
    if shown.is_hidden:
        return gettext("This answer is hidden, because it drew on a document that you can no longer read.")
    parts = [gettext("As of {date}:").format(date=format_date(shown.as_of, "j M Y"))] if shown.as_of else []
    parts += [shown.warning, text, escape(shown.notice)]
    if shown.answer.status != Answer.Status.DONE:
        parts.append(shown.ending or gettext("This answer was not finished."))
    if shown.is_correction_withheld:
        parts.append(gettext("A reviewer corrected this answer, from a document that you cannot read."))
    if shown.correction:
        correction = escape(shown.correction.correction)
        correction = f"\n\n{correction}\n\n" if "```" in correction else correction  # A fence needs its own line.
        outdated = gettext(" (out of date)") if shown.is_correction_outdated else ""
        parts.append(gettext("A reviewer's correction: {correction}").format(correction=correction) + outdated)
    for source in shown.citations:
        page = gettext(", page {page}").format(page=source.page) if source.page else ""
        stale = gettext(" (out of date)") if source.staleness else ""
        quote = "" if shown.is_quoted else f"\n{escape(source.quote)}".replace("\n", "\n> ")
        parts.append(f"[{source.number}] {name(source, page)}{stale}{quote}")
    if shown.is_unsure:
        parts += [gettext("Also look in: {document}").format(document=name(each, "")) for each in shown.nearest]
    return "\n\n".join(part.rstrip() for part in parts if part)
