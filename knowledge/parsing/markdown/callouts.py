"""markdown-it rules for callouts and tabs. Each becomes a `div` whose class names its kind.

mdit-py-plugins has rules for two of these forms, which misread `!!!tip`, code with two empty lines, and nested `:::`.
"""

import html
import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_INDENTED = re.compile(
    r"""(?:!!!|\?\?\?\+?)\ *(?P<kind>[A-Za-z][\w-]*(?:\ +[\w-]+){0,3}?)(?:\ +(?P<quote>["'])(?P<title>.*)(?P=quote))?
    | !!!\ *(?P<short_kind>note|tip|info|warning|caution|danger|important)\ +(?P<bare_title>.*)
    | ===[!+]{0,2}\ +"(?P<tab>.*)\"""",
    re.VERBOSE | re.I,
)
_FENCED = re.compile(r":{3,} *(?:\{(?P<attributes>[^{}]*)\}|(?P<kind>[A-Za-z][\w-]*))(?P<title>.*)")
_DIRECTIVE = re.compile(r"\{(admonition|attention|caution|danger|error|hint|important|note|tip|warning|tab)\}(.*)")
_QUOTED = re.compile(r"\[!([A-Za-z-]+)\][+-]?[ \t]*(.*)\n?")


def callouts_plugin(parser: MarkdownIt) -> None:
    for rule in (_indented, _fenced):
        parser.block.ruler.before(
            "fence", rule.__name__, rule, {"alt": ["paragraph", "reference", "blockquote", "list"]}
        )


def callout_opening(kind: str, title: str) -> str:
    """Return the HTML that opens a callout. The title is HTML already."""
    heading = f'<p class="admonition-title">{title}</p>' if title else ""
    return f'<div class="admonition {html.escape(kind)}">{heading}'


def mark_quoted_callouts(state: StateCore) -> None:
    """Give a quotation that opens with `[!WARNING]` that class, in place of those words."""
    for quote, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if quote.type == "blockquote_open" and inline.type == "inline" and (match := _QUOTED.match(inline.content)):
            quote.attrSet("class", f"admonition {match[1].lower()}")
            inline.content = f"{match[2]}<br>" * bool(match[2]) + inline.content[match.end() :]


def open_directives(state: StateCore) -> None:
    """Read a MyST fence whose language is `{warning}` or the like as a callout, not as code."""
    tokens, state.tokens = state.tokens, []
    for token in tokens:
        if token.type == "fence" and (match := _DIRECTIVE.fullmatch(token.info.strip())):
            state.tokens.append(
                Token("html_block", "", 0, content=callout_opening(match[1], html.escape(match[2].strip())))
            )
            state.md.block.parse(token.content, state.md, state.env, state.tokens)
            state.tokens.append(Token("html_block", "", 0, content="</div>"))
        else:
            state.tokens.append(token)


def _line(state: StateBlock, number: int, first_characters: str) -> str:
    """Return a line if it starts with one of these characters and is not code, else ""."""
    start = state.bMarks[number] + state.tShift[number]
    if state.src[start : start + 1] not in first_characters or state.is_code_block(number):
        return ""
    return state.src[start : state.eMarks[number]].rstrip()


def _add_title(state: StateBlock, title: str) -> None:
    if title:
        state.push("paragraph_open", "p", 1).attrSet("class", "admonition-title")
        inline = state.push("inline", "", 0)
        inline.content, inline.children = title, []
        state.push("paragraph_close", "p", -1)


def _indented(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read MkDocs's `!!! warning "Title"`, `??? note` or `=== "Tab"`, and the indented lines under it."""
    match = _INDENTED.fullmatch(_line(state, start, "!?="))
    if not match:
        return False
    margin, last = state.sCount[start], start + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] > margin):
        last += 1
    indents = [state.sCount[number] for number in range(start + 1, last) if not state.isEmpty(number)]
    kind = match["kind"] or match["short_kind"] or "tab"
    if not indents and not match["title"] and (" " in kind or match["bare_title"]):  # Only an excited sentence.
        return False
    if silent:
        return True
    title = match["title"] or match["bare_title"] or match["tab"] or ""
    state.push("callout_open", "div", 1).attrSet("class", f"admonition {kind.lower()}")
    _add_title(state, title or (kind if " " in kind and not kind.islower() else ""))
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = min([margin + 4, *indents]), last
    state.md.block.tokenize(state, start + 1, last)
    state.blkIndent, state.lineMax = outer
    state.push("callout_close", "div", -1)
    state.line = last
    return True


def _fenced(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a line that opens or closes a `:::warning` container."""
    line = _line(state, start, ":")
    match = _FENCED.fullmatch(line)
    is_closing = len(line) >= 3 and not line.strip(":") and state.env.get("containers", 0) > 0
    if silent or not (match or is_closing):
        return bool(match or is_closing)
    state.env["containers"] = state.env.get("containers", 0) + (1 if match else -1)
    token = state.push("html_block", "", 0)
    token.content = "</div>"
    if match:
        options = f"{match['attributes'] or ''} {match['title']}"
        named = re.search(r'title="([^"]*)"', options)
        token.content = callout_opening(match["kind"] or match["attributes"].partition("title=")[0], "")
        _add_title(
            state,
            named[1] if named else match["title"].partition("{")[0].strip(" :").removeprefix("[").removesuffix("]"),
        )
    state.line = start + 1
    return True
