"""Reads Markdown by way of HTML, with the extensions that GitHub and the common site generators add."""

import html
import re
from pathlib import Path

from django.utils.translation import gettext

from knowledge.parsing.decoding import read_text
from knowledge.parsing.html import FindPicture, read_markup
from knowledge.parsing.markdown.front_matter import split_front_matter
from knowledge.parsing.markdown.syntax import to_html
from knowledge.parsing.markdown.templates import Template
from knowledge.parsing.reading import Context, Reading
from ragsite.text import clean, first_lines, shorten

_TAG = re.compile(r"</?([a-zA-Z][\w-]*+)[^<>]*+>")
# Docusaurus's and Mintlify's components show this attribute as their title.
_TITLED = re.compile(r"""<(?:TabItem|Tab|Accordion|Step) (?>[^<>]*?\b(?:label|title)="([^"<>]*)")[^<>]*+>""")
_EMPHASIS = re.compile(r"<(b|code|em|i|strong)>([^<>]*)</\1>")
_HTML_NAMES = frozenset(
    re.findall(
        r"\w+",
        """a abbr b big blockquote br button center cite code dd del details div dl dt em figcaption figure
        font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp small span strike strong sub summary
        sup table tbody td th thead time tr tt u ul var wbr""",
    )
)


def read(path: Path, context: Context) -> Reading:
    return read_markdown(read_text(path, context), context)


def read_markdown(text: str, context: Context, find_picture: FindPicture | None = None) -> Reading:
    properties, body = split_front_matter(clean(text).lstrip("\n"))
    template = Template(body, properties)
    markup = _TITLED.sub(r"\g<0><p>\1</p>", _keep_placeholders(to_html(template.render())))
    reading = read_markup(markup, context, find_picture)
    reading.title, reading.properties = "", properties or {}
    if "title" in reading.properties:
        reading.title = reading.properties["title"] = _EMPHASIS.sub(r"\2", reading.properties["title"])
    if not reading.blocks and (address := reading.properties.get("redirect_to")):
        reading.warnings.append(gettext("The page only redirects to {address}.").format(address=shorten(address, 200)))
    if template.includes:
        message = gettext("What the page includes from other files was not read: {names}.")
        reading.warnings.append(message.format(names=", ".join(first_lines(list(template.includes), 5))))
    return reading


def _keep_placeholders(markup: str) -> str:
    """Escape placeholders such as `<your name>`, which Markdown passes on as tags."""
    closed = {name.lower() for name in re.findall(r"</([\w-]+)", markup)} | _HTML_NAMES

    def keep(tag: re.Match[str]) -> str:
        is_markup = tag[1].lower() in closed or "=" in tag[0] or tag[0].endswith("/>")
        return tag[0] if is_markup else html.escape(tag[0])

    return _TAG.sub(keep, markup)
