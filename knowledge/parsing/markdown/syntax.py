"""Sets up markdown-it: its extensions, attribute lists, math and the limit on nesting."""

import html
import re
from collections import Counter
from itertools import pairwise

from django.utils.translation import gettext
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from knowledge.parsing.html.equations import tex_as_text
from knowledge.parsing.markdown.callouts import callouts_plugin, mark_quoted_callouts, open_directives
from knowledge.parsing.reading import Unreadable

MAX_DEPTH = 150  # Of lists. markdown-it recurses, and this is well within Python's stack.
_MAX_LEVEL = 2 * MAX_DEPTH  # A list and its item are two levels, and a quotation is one.
_MAX_INLINE_LEVEL = 20  # Brackets nested deeper stay as text.
_SIGNS_OF_RULES = {
    rule: re.compile(sign)
    for rule, sign in {
        "table": r"\|",
        "fence": "```|~~~",
        "blockquote": ">",
        "html_block": "<",
        "reference": r"\]:",
        "lheading": r"\n[ \t>]*+[=-]++[ \t]*+(?:\n|\Z)",
        "strikethrough": "~~",
    }.items()
}
_ATTRIBUTE = r"""[.#][A-Za-z_][\w:.-]*+|[\w-]++=(?:"[^"{}]*+"|'[^'{}]*+'|[\w%.-]++)"""
_ATTRIBUTES = re.compile(rf"\{{(?P<colon>:?) *+(?:(?:{_ATTRIBUTE}|(?<=:)(?:no_)?toc) *+){{1,9}}\}}")
# Prices and shell variables have dollar signs too.
_MATH = re.compile(r"\$\$([^$`]{1,2000})\$\$|\$`([^`]{1,500})`\$|(?<!\w)\$(?!\s)([^$`]{1,500})(?<!\s)\$(?![\w{(])")


def to_html(text: str) -> str:
    parser = MarkdownIt("commonmark", {"tasklists": True, "maxNesting": _MAX_LEVEL + 10})
    # Addresses stay as they are written, and the viewer vets them.
    parser.normalizeLink, parser.validateLink = str, lambda url: True  # type: ignore[method-assign, assignment]
    parser.enable(["table", "strikethrough"])
    parser.block.ruler.before("table", "depth", _refuse_if_too_deep)
    parser.core.ruler.after("block", "inline_depth", _limit_inline_depth)
    parser.core.ruler.after("inline", "anchors", _name_repeated_headings)
    # Each rule is tried at every block or sign, so only those that the text may need are used.
    parser.disable([rule for rule, sign in _SIGNS_OF_RULES.items() if not sign.search(text)])
    if re.search(r"!!!|\?\?\?|:::|===[!+]* +\"", text):
        parser.use(callouts_plugin)
    if "[!" in text:
        parser.core.ruler.after("block", "quoted_callouts", mark_quoted_callouts)
    if "``{" in text:
        parser.core.ruler.after("block", "directives", open_directives)
    if "[^" in text:
        parser.use(footnote_plugin, inline=False)
    if re.search(r"\n {0,3}:[ \t]", text):
        parser.use(deflist_plugin)
    if "{" in text:
        parser.core.ruler.after("block", "block_attributes", _apply_block_attributes)
        parser.inline.ruler.push("attributes", _skip_attributes)
    if "$$" in text:
        parser.use(
            dollarmath_plugin,
            allow_blank_lines=False,
            allow_labels=False,
            renderer=lambda tex, _: html.escape(tex_as_text(tex)),
        )
        parser.disable("math_inline")
    if "$" in text:
        parser.inline.ruler.push("math", _inline_math)
    return str(parser.render(text))


def _refuse_if_too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Refuse a file where markdown-it would drop the rest of it without a word."""
    if state.level > _MAX_LEVEL:
        message = gettext("The file nests its lists or quotations more than {limit} deep; make them less deep.")
        raise Unreadable(message.format(limit=MAX_DEPTH))
    return False


def _limit_inline_depth(state: StateCore) -> None:
    state.md.options["maxNesting"] = _MAX_INLINE_LEVEL


def _apply_block_attributes(state: StateCore) -> None:
    """Move `{#id}` at the end of a heading, and `{: .warning}` beside a paragraph, to their elements."""
    for index, inline in enumerate(state.tokens):
        if inline.type != "inline" or "{" not in inline.content:
            continue
        opening, text = state.tokens[index - 1], inline.content
        last = _ATTRIBUTES.fullmatch(text, text.rfind("{"))
        stands_apart = last and (
            opening.type == "heading_open" or (last["colon"] and text[: last.start()][-1:] in "\n")
        )
        match = last if stands_apart else _ATTRIBUTES.match(text) if text.startswith("{:") else None
        if match is None:
            continue
        inline.content = (text[: match.start()] + text[match.end() :]).strip()
        if not inline.content and index + 2 < len(state.tokens):  # It is for the block below.
            opening = state.tokens[index + 2]
        if name := re.search(r"[{:\s]#([\w:.-]+)", match[0]):
            opening.attrSet("id", name[1])
        if names := re.findall(r"(?<!\w)\.([\w-]+)", match[0]):
            opening.attrJoin("class", " ".join(names))


def _skip_attributes(state: StateInline, silent: bool) -> bool:
    """Pass over `{:target="_blank"}`. Without the colon, only right after a link or a picture."""
    match = _ATTRIBUTES.match(state.src, state.pos, state.posMax)
    follows_link = not state.pending and bool(state.tokens) and state.tokens[-1].type in {"link_close", "image"}
    if not match or not (match["colon"] or follows_link):
        return False
    state.pos = match.end()
    return True


def _inline_math(state: StateInline, silent: bool) -> bool:
    match = _MATH.match(state.src, state.pos, state.posMax)
    if not match or not (match[2] or _is_tex(match[1] or match[3])):
        return False
    if not silent:
        state.push("text", "", 0).content = tex_as_text(match[1] or match[2] or match[3])
    state.pos = match.end()
    return True


def _is_tex(text: str) -> bool:
    """Return whether text has a TeX command, or else is a formula without words."""
    if re.search(r"\\[A-Za-z%]|[\^_]\{", text):
        return True
    return bool(re.search(r"[\w)][\^_]\w|\w ?[=<>] ?\w|^[A-Za-z]$", text)) and not re.search(r"[A-Za-z]{3}", text)


def _name_repeated_headings(state: StateCore) -> None:
    """Give a second "Steps" the anchor `steps-1`, as GitHub does. The viewer finds other headings by their words."""
    seen: Counter[str] = Counter()
    for opening, inline in pairwise(state.tokens):
        if opening.type == "heading_open" and not opening.attrGet("id"):
            slug = re.sub(r"[^\w -]", "", inline.content.lower()).replace(" ", "-")
            if seen[slug]:
                opening.attrSet("id", f"{slug}-{seen[slug]}")
            seen[slug] += 1
