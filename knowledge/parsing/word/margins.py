"""Reads each line of the headers and footers once, without page numbers."""

import re
from collections.abc import Iterator, Sequence

from knowledge.parsing.word.content import Content, Paragraph, Table, paragraphs_in
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.fields import PAGE_NUMBER
from knowledge.parsing.word.package import Part, R, W, is_set
from knowledge.parsing.word.story import StoryReader

_PAGE = r"\b(?:page|pg|p|seite|s|p[aá]gina|p[aá]g|sida|side|sivu|strona|strana|str|blz|страница|стр|sayfa)\b\.?|第"
_PAGE_NUMBERING = re.compile(
    rf"(?:(?:{_PAGE})[ :|#]{{0,3}}(?:no\.? ?)?)?[(\[]?{PAGE_NUMBER}"
    rf"(?: ?(?:\w{{1,4}}|[/|(]) ?{PAGE_NUMBER}| ?(?:of|/) ?\d+\b)?[)\]]?(?: ?\| ?p ?a ?g ?e\b| ?[页頁])?",
    re.I,
)
_TYPED_PAGE_NUMBER = re.compile(rf"(?:(?:{_PAGE}) ?)?\d{{1,3}}(?: ?(?:of|/) ?\d{{1,3}})?", re.I)
_SEPARATORS = " -–—|•·,/"


def margin_parts(document: Document, kind: str) -> list[Part]:
    """Return the headers or the footers that some page shows. Word keeps those that are switched off."""
    has_even = is_set(document.part.root_of("settings"), "evenAndOddHeaders")
    links: dict[str, str] = {}  # A section without one of its own has that of the section before.
    parts = []
    for section in document.part.root.iter(f"{W}sectPr"):
        links |= {each.get(f"{W}type"): each.get(f"{R}id") for each in section.iterfind(f"{W}{kind}Reference")}
        shown = ["first"] * is_set(section, "titlePg") + ["default"] + ["even"] * has_even
        parts += [document.part.related(links[page]) for page in shown if page in links]
    return list(dict.fromkeys(filter(None, parts)))


def margin_lines(document: Document, parts: Sequence[Part]) -> list[str]:
    lines: list[str] = []
    for part in parts:
        surroundings = Surroundings(part, document.page_colour, is_body=False, is_margin=True)
        for text in _texts(StoryReader(document, part).read(part.root, surroundings)):
            lines += map(_without_page_number, text.split("\n"))
    return list(dict.fromkeys(line for line in lines if any(map(str.isalnum, line))))


def _texts(content: Sequence[Content]) -> Iterator[str]:
    for each in content:
        if isinstance(each, Paragraph):
            yield each.text
            yield from _texts(each.attached)
        elif isinstance(each, Table):
            for row in each.rows:
                yield "\t".join(paragraph.text for cell in row.cells for paragraph in paragraphs_in(cell.content))


def _without_page_number(line: str) -> str:
    shorter, count = _PAGE_NUMBERING.subn(" ", " ".join(line.split()))
    line = " ".join(shorter.split()).strip(_SEPARATORS if count else "")
    return "" if _TYPED_PAGE_NUMBER.fullmatch(line.strip(_SEPARATORS)) else line
