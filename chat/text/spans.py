"""Finds where the code, links, markers and escapes are in Markdown. The parser itself reports only lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token

CODE_BLOCKS = ("fence", "code_block")
MARKER = re.compile(r"\[(\d{1,3})\]")
_INLINE = re.compile(
    rf"""\\(?P<escape>[!-/:-@\[-`{{-~])
    | (?P<ticks>`++)(?:(?P<code>.+?)(?<!`)(?P=ticks)(?!`))?
    | \[(?P<link>(?:\\.|`[^`]*`|[^\[\]\\])*+)\]
      \(\ *(?:<(?P<bracketed>(?:\\.|[^<>\\\n])*+)>|(?P<address>(?:\\.|[^\s()\\]|\([^\s()]*\))*+))(?:\ +"[^"\n]*")?\ *\)
    | (?P<marker>{MARKER.pattern})""",
    re.S | re.VERBOSE,
)
_block_parser = MarkdownIt("js-default").disable(["reference", "inline"])


class Kind(StrEnum):
    TEXT = "text"  # With its emphasis, bullets and bars.
    ESCAPE = "escape"
    MARKER = "marker"
    LINK = "link"
    CODE = "code"
    CODE_BLOCK = "code block"


@dataclass(frozen=True)
class Span:
    kind: Kind
    start: int
    end: int
    content: str  # The exact code, a link's label as Markdown, a marker's number, or else the characters shown.
    target: str = ""  # A link's address, or a code block's language.
    is_closed: bool = True  # A code block is open until its closing fence has been written.


def spans_in(text: str) -> list[Span]:
    """Return consecutive spans that cover the text."""
    spans, position = [], 0
    for span in _markup_in(text):
        if position < span.start:
            spans.append(Span(Kind.TEXT, position, span.start, text[position : span.start]))
        spans.append(span)
        position = span.end
    return spans + [Span(Kind.TEXT, position, len(text), text[position:])] * (position < len(text))


def inline_spans_in(text: str, start: int, end: int, is_row: bool = False) -> Iterator[Span]:
    """Yield the markup within one paragraph, heading or row."""
    for found in _INLINE.finditer(text, start, end):
        if found["escape"]:
            yield Span(Kind.ESCAPE, *found.span(), found["escape"])
        elif found["marker"]:
            yield Span(Kind.MARKER, *found.span(), found["marker"][1:-1])
        elif found["link"] is not None:
            yield Span(
                Kind.LINK, *found.span(), found["link"], unescapeAll(found["bracketed"] or found["address"] or "")
            )
        elif code := found["code"]:
            code = code[1:-1] if code[0] == code[-1] == " " and code.strip() else code
            yield Span(Kind.CODE, *found.span(), code.replace("\\|", "|") if is_row else code)


def lines_of(text: str) -> list[tuple[int, int]]:
    """Return each line's span, without its line break, as the parser counts them."""
    edges = [0, *(edge for found in re.finditer(r"\r\n?|\n", text) for edge in found.span()), len(text)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def leaf_blocks_in(text: str) -> Iterator[tuple[Token, int, int]]:
    """Yield each code block, table row and other run of text, with its first and last line."""
    is_in_table = False
    for token in _block_parser.parse(text):
        is_in_table = token.type == "table_open" or (is_in_table and token.type != "table_close")
        if token.map and token.type in (*CODE_BLOCKS, "tr_open" if is_in_table else "inline"):
            yield token, token.map[0], token.map[1] - 1


def is_closed(code: Token) -> bool:
    """Return whether a code block is complete: a fence then has two lines more than its code."""
    first, end = code.map or (0, 0)
    line_count = code_of(code).count("\n") + 1 if code.content else 0
    return code.type != "fence" or end - first == line_count + 2


def code_of(code: Token) -> str:
    return code.content.removesuffix("\n")


def language_of(code: Token) -> str:
    return "".join(unescapeAll(code.info).split()[:1])


def _markup_in(text: str) -> Iterator[Span]:
    lines = lines_of(text)
    for token, first, last in leaf_blocks_in(text):
        start, end = lines[first][0], lines[last][1]
        if token.type in CODE_BLOCKS:
            start = text.index(token.markup, start)
            yield Span(Kind.CODE_BLOCK, start, end, code_of(token), language_of(token), is_closed(token))
        else:
            yield from inline_spans_in(text, start, end, is_row=token.type == "tr_open")
