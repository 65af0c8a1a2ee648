"""Parses an answer's Markdown into markdown-it's tokens."""

import re
from collections.abc import Iterator, Mapping, Sequence

from django.utils.html import format_html
from django.utils.translation import gettext
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from chat.text.addresses import bare_addresses
from chat.text.spans import MARKER

Buttons = Mapping[int, tuple[str, str]]  # For a citation's number, its URL and its source's name.


def addresses_in(text: str) -> list[str]:
    """Return the address of each link, and each that stands in the text outside code."""
    if not re.search(r"\]\(|<|://|@|www\.", text, re.I):  # Asked of every draft, and most have none.
        return []
    tokens = inline_tokens(parse(text, {}))
    return list(dict.fromkeys(str(token.attrs["href"]) for token in tokens if token.type == "link_open"))


def parse(text: str, buttons: Buttons, placeholders: Sequence[str] = ()) -> list[Token]:
    """Parse the text, with images as their descriptions, bare addresses as links, and placeholders as tokens."""
    tokens = parser.parse(text, {"buttons": buttons})
    for token in tokens:
        if token.children:
            token.children = list(_with_bare_links(list(_split_at(placeholders, token.children))))
    return tokens


def _split_at(placeholders: Sequence[str], tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        if token.type not in ("text", "image"):
            yield token
            continue
        for piece in re.split(f"([{''.join(placeholders)}])", token.content) if placeholders else [token.content]:
            yield Token("placeholder" if piece in placeholders else "text", "", 0, content=piece)


def _with_bare_links(tokens: list[Token]) -> Iterator[Token]:
    is_in_link = False
    for token in tokens:
        is_in_link = token.type == "link_open" or (is_in_link and token.type != "link_close")
        if is_in_link or token.type != "text":
            yield token
            continue
        position = 0
        for start, end, address in bare_addresses(token.content):
            yield Token("text", "", 0, content=token.content[position:start])
            yield Token("link_open", "a", 1, {"href": address})
            yield Token("text", "", 0, content=token.content[start:end])
            yield Token("link_close", "a", -1)
            position = end
        yield Token("text", "", 0, content=token.content[position:])


def inline_tokens(tokens: list[Token]) -> list[Token]:
    return [child for token in tokens for child in token.children or ()]


def _read_citation(state: StateInline, silent: bool) -> bool:
    marker = MARKER.match(state.src, state.pos, state.posMax)
    if marker is None or (number := int(marker[1])) not in state.env["buttons"]:
        return False
    if not silent:
        url, name = state.env["buttons"][number]
        label = gettext("Source {number}: {name}").format(number=number, name=name)
        button = '<button type="button" data-citation="{0}" data-url="{1}" aria-label="{2}">{0}</button>'
        token = state.push("html_inline", "", 0)
        token.content, token.meta = format_html(button, number, url, label), {"number": number}
    state.pos = marker.end()
    return True


class _Parser(MarkdownIt):
    """Leaves addresses as they are written, to be compared with those of the sources. No other is ever shown."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


parser = _Parser("js-default", {"breaks": True}).disable("reference")
parser.inline.ruler.after("link", "citation", _read_citation)
