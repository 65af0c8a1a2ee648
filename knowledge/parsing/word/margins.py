"""Finds and reads the headers and footers that a Word file shows."""

from collections.abc import Iterator, Sequence

from knowledge.parsing.elements import R
from knowledge.parsing.office.pictures import MIN_LENGTH_IN_MARGIN
from knowledge.parsing.word.content import Content, Paragraph, Picture, Table
from knowledge.parsing.word.document import Document, Surroundings
from knowledge.parsing.word.package import Part, W, is_set
from knowledge.parsing.word.pictures import PackagePictures
from knowledge.parsing.word.story import StoryReader
from knowledge.text.blocks import Block, Kind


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


def margin_blocks(document: Document, parts: Sequence[Part], pictures: PackagePictures) -> Iterator[Block]:
    for part in parts:
        surroundings = Surroundings(part, document.page_colour, is_body=False, is_margin=True)
        for text in _texts(StoryReader(document, part).read(part.root, surroundings), pictures):
            yield Block(Kind.PARAGRAPH, text)


def _texts(content: Sequence[Content], pictures: PackagePictures) -> Iterator[str]:
    for each in content:
        match each:
            case Paragraph():
                yield each.text
                yield from _texts(each.attached, pictures)
            case Table():
                for row in each.rows:
                    yield "\t".join(text for cell in row.cells for text in _texts(cell.content, pictures))
            case Picture() if each.length >= MIN_LENGTH_IN_MARGIN:
                yield from (block.plain_text for block in pictures.blocks(each, is_in_margin=True))
            case Block():
                yield each.plain_text
