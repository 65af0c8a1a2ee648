"""Adds each line of a document's headers and footers once, without page numbers."""

import re
from collections.abc import Iterable, Sequence

from knowledge.parsing.inline import has_words
from knowledge.text.blocks import Block, Kind

PAGE_NUMBER = "\ufdd0"  # Stands for one in a header or footer. Unicode reserves the code for such use.
OPENING_BLOCKS = 3  # A heading among these may be the title.
_PAGE = r"\b(?:page|pg|p|seite|s|p[aá]gina|p[aá]g|sida|side|sivu|strona|strana|str|blz|страница|стр|sayfa)\b\.?|第"
_PAGE_NUMBERING = re.compile(
    rf"(?:(?:{_PAGE})[ :|#]{{0,3}}(?:no\.? ?)?)?[(\[]?{PAGE_NUMBER}"
    rf"(?: ?(?:\w{{1,4}}|[/|(]) ?{PAGE_NUMBER}| ?(?:of|/) ?\d+\b)?[)\]]?(?: ?\| ?p ?a ?g ?e\b| ?[页頁])?",
    re.I,
)
_TYPED_PAGE_NUMBER = re.compile(rf"(?:(?:{_PAGE}) ?)?\d{{1,3}}(?: ?(?:of|/) ?\d{{1,3}})?", re.I)
_SEPARATORS = " -–—|•·,/"


def with_margins(body: Sequence[Block], headers: Iterable[Block], footers: Iterable[Block]) -> list[Block]:
    """Put the header at the start, but after a heading that may be the title, and the footer at the end."""
    opening = [index for index, block in enumerate(body) if block.plain_text.strip()][:OPENING_BLOCKS]
    start = next((index + 1 for index in opening if body[index].kind == Kind.HEADING), 0)
    said = {" ".join(body[index].text.split()) for index in opening}
    header = _lines(headers, said)
    footer = _lines(footers, said | set(header))
    above, below = (Block(Kind.PARAGRAPH, "\n".join(lines)) for lines in (header, footer))
    return [*body[:start], above, *body[start:], below]


def watermark_property(watermarks: Iterable[str]) -> dict[str, str]:
    text = "; ".join(filter(None, dict.fromkeys(" ".join(words.split()) for words in watermarks)))
    return {"watermark": text} if text else {}


def _lines(blocks: Iterable[Block], said: set[str]) -> list[str]:
    lines = (_without_page_number(line) for block in blocks for line in block.plain_text.split("\n"))
    return [line for line in dict.fromkeys(lines) if has_words(line) and line not in said]


def _without_page_number(line: str) -> str:
    shorter, count = _PAGE_NUMBERING.subn(" ", " ".join(line.split()))
    line = " ".join(shorter.split()).strip(_SEPARATORS if count else "")
    return "" if _TYPED_PAGE_NUMBER.fullmatch(line.strip(_SEPARATORS)) else line
