"""Render an answer's Markdown as safe HTML: no raw HTML, no images, and only links that its sources contain."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import nh3
from django.utils.translation import gettext
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from chat.text.drafts import Check

_MARKER = re.compile(r"\[(\d{1,3})\]")
_ADDRESS = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?)\]]""")
_BEFORE_PUNCTUATION = re.compile(r"<button [^>]*>\d+</button>[.,;:!?]+")  # Kept on one line with its button.
_TAGS = {
    *("a", "blockquote", "br", "button", "code", "em", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol"),
    *("p", "pre", "s", "span", "strong", "table", "tbody", "td", "th", "thead", "tr", "ul"),
}
_ATTRIBUTES = {"a": {"href"}, "ol": {"start"}, "button": {"type", "data-citation", "data-url", "aria-label"}}
_ATTRIBUTES["span"] = {"class", "role", "title", "aria-label"}
# These stand for the verdicts' tags while the Markdown is parsed. As punctuation, they disturb no emphasis.
_UNCONFIRMED_START, _UNCONFIRMED_END, _CONFIRMED = "\u2e04\u2e05\u2e06"


def escape(text: str) -> str:
    """Escape text so that Markdown shows it literally, and no part of it is read as a citation marker."""
    text = re.sub(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return re.sub(r"^(\d*)((?<=\d)[.)](?= )|(?<!\d)[#>+=-])", r"\1\\\2", text, flags=re.M)


def without_markers(text: str) -> str:
    return re.sub(rf" ?{_MARKER.pattern}", "", text)


def as_plain_text(text: str) -> str:
    return re.sub(r"\\(\W|_)|\*\*", r"\1", without_markers(text))


def render(
    text: str, citations: Mapping[int, tuple[str, str]], sources: Sequence[str] = (), checks: Sequence[Check] = ()
) -> str:
    """Return sanitised HTML with citation buttons and verdicts. `citations` maps a number to (URL, source name)."""
    addresses = {address for source in sources for address in _ADDRESS.findall(source)}

    def keep_known_links(tag: str, attribute: str, value: str) -> str | None:
        # A prompt injection could make a model put what it has read into an address.
        return value if attribute != "href" or value in addresses else None

    html = _parser.render(_with_verdicts(text, checks), {"citations": citations})
    html = _BEFORE_PUNCTUATION.sub(r'<span class="unbroken">\g<0></span>', html)
    return nh3.clean(
        html.translate(str.maketrans(_verdict_tags())),
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=keep_known_links,
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


def _with_verdicts(text: str, checks: Sequence[Check]) -> str:
    # Replace the placeholder characters and their entities, so that no document or model can forge a verdict.
    text = re.sub(f"[{_UNCONFIRMED_START}{_UNCONFIRMED_END}{_CONFIRMED}]", "\ufffd", text)
    text = re.sub(r"(?i)&#(?:x0*2e0[4-6]|0*1178[0-2]);", lambda entity: "\ufffd" * len(entity[0]), text)
    for check in sorted(checks, key=lambda check: -check.start):
        opening, closing = ("", _CONFIRMED) if check.is_confirmed else (_UNCONFIRMED_START, _UNCONFIRMED_END)
        text = f"{text[: check.start]}{opening}{text[check.start : check.end]}{closing}{text[check.end :]}"
    return text


def _read_citation(state: StateInline, silent: bool) -> bool:
    marker = _MARKER.match(state.src, state.pos, state.posMax)
    if marker is None or int(marker[1]) not in state.env["citations"]:
        return False
    if not silent:
        state.push("citation", "", 0).meta["number"] = int(marker[1])
    state.pos = marker.end()
    return True


def _render_citation(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    number = tokens[index].meta["number"]
    url, name = env["citations"][number]
    label = gettext("Source {number}: {name}").format(number=number, name=name)
    return (
        f'<button type="button" data-citation="{number}" data-url="{escapeHtml(url)}" '
        f'aria-label="{escapeHtml(label)}">{number}</button>'
    )


def _render_image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return escapeHtml(tokens[index].content)


_parser = MarkdownIt("js-default", {"breaks": True}).disable("reference")
_parser.inline.ruler.before("link", "citation", _read_citation)
_parser.add_render_rule("citation", _render_citation)
_parser.add_render_rule("image", _render_image)


def _verdict_tags() -> dict[str, str]:
    unconfirmed, confirmed = escapeHtml(gettext("Not confirmed")), escapeHtml(gettext("Found in the source"))
    return {
        _UNCONFIRMED_START: '<span class="unconfirmed">',
        _UNCONFIRMED_END: f'</span><span class="verdict is-unconfirmed">{unconfirmed}</span>',
        _CONFIRMED: f'<span class="verdict" role="img" aria-label="{confirmed}" title="{confirmed}"></span>',
    }
