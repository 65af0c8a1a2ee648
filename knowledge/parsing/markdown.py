import html
import re
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

from knowledge.parsing.decoding import read_text
from knowledge.parsing.html import FindPicture, read_markup
from knowledge.parsing.reading import Context, Reading
from ragsite.text import clean

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_TEMPLATE_MARKUP = re.compile(
    r"""\{%-?\s*raw\s*-?%\}(?P<raw>.*?)\{%-?\s*endraw\s*-?%\}
    | \{%-?\s*comment\s*-?%\}.*?\{%-?\s*endcomment\s*-?%\}
    | (?P<code>^```.*?^```|`[^`\n]+`)
    | \{%(?P<tag>[^%]{0,500})%\}
    | \{:[ .\#][^}\n]*\}""",
    re.S | re.M | re.VERBOSE,
)
_TAG = re.compile(r"</?([a-zA-Z][\w-]*)[^<>]*>")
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
    text = clean(text).lstrip("\n")
    fields = None
    if (match := _FRONT_MATTER.match(text)) and (fields := _fields(match[1] or "")) is not None:
        # Front matter is also what makes a site generator treat the file as a template.
        text = _TEMPLATE_MARKUP.sub(_without_markup, text[match.end() :])
    markup = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    reading = read_markup(_keep_placeholders(markup), context, find_picture)
    title = (fields or {}).get("title")
    reading.title = _EMPHASIS.sub(r"\2", title) if isinstance(title, str) else ""
    return reading


def _fields(source: str) -> dict[str, object] | None:
    """Parse front matter. Return None if the text is prose between two horizontal rules."""
    try:
        fields = yaml.load(source, Loader=yaml.BaseLoader) or {}  # Builds strings, lists and dicts only.
    except yaml.YAMLError:
        fields = dict(re.findall(r"^([\w-]+): *(.*)$", source, re.M)) or None
    return fields if isinstance(fields, dict) and not any(" " in str(key) for key in fields) else None


def _without_markup(match: re.Match[str]) -> str:
    """Return the text that replaces template markup. Most Liquid tags print their last quoted argument."""
    arguments = re.findall(r'"([^"]*)"', match["tag"] or "")
    before = match.string[max(match.start() - 2, 0) : match.start()]
    is_address = before == "]("
    is_include = before[-1:] in {"", "\n"} and not any(" " in argument for argument in arguments)
    if arguments and not (is_address or is_include):
        return str(arguments[-1])
    return match["raw"] or match["code"] or ""


def _keep_placeholders(markup: str) -> str:
    """Escape placeholders such as `<your name>`, which Markdown passes on as tags."""
    closed = {name.lower() for name in re.findall(r"</([\w-]+)", markup)} | _HTML_NAMES

    def keep(tag: re.Match[str]) -> str:
        is_markup = tag[1].lower() in closed or "=" in tag[0] or tag[0].endswith("/>")
        return tag[0] if is_markup else html.escape(tag[0])

    return _TAG.sub(keep, markup)
