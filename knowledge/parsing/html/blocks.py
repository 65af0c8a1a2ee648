"""Makes blocks of a page's elements."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from xml.etree.ElementTree import Element

from knowledge.parsing.html.classes import code_language, is_title, is_warning
from knowledge.parsing.html.footnotes import NOTE
from knowledge.parsing.html.inline import drawn_tick_box, emoji, field_value, needed_address, resolved
from knowledge.parsing.html.lists import DEPTH, Numbering, make_item
from knowledge.parsing.html.pictures import Pictures
from knowledge.parsing.html.tables import Table, is_for_layout
from knowledge.parsing.html.tree import BLOCK_TAGS, HEADINGS, LISTS, holds_words, text_of, walk
from knowledge.parsing.html.writer import BlockWriter
from knowledge.parsing.inline import InlineText, subscript, superscript
from knowledge.parsing.reading import Context
from knowledge.parsing.tables import table_blocks
from knowledge.text.blocks import Block, Kind
from ragsite.text import shorten

Visit = Iterator[Element]  # Yields the children to read; see `tree.walk`.
_CODE_TAGS = {"code", "kbd", "samp", "tt"}
_STRUCK_TAGS = {"s", "strike", "del"}
_NOT_SHIFTED = {"a", "img", NOTE, *_STRUCK_TAGS, *BLOCK_TAGS}
_EMBEDDING_TAGS = {"iframe", "frame", "object", "embed", "video", "audio"}


@dataclass(frozen=True, slots=True)
class _Scope:
    """What an element inherits from those around it."""

    link: str = ""
    is_code: bool = False
    language: str = ""
    numbering: Numbering | None = None
    list_depth: int = 0
    table: Table | None = None
    asides: list[Block] | None = None  # Within a cell or a heading: the pictures and notes to follow it.


@dataclass
class BlockReader:
    context: Context
    base: str
    pictures: Pictures
    writer: BlockWriter = field(default_factory=BlockWriter)
    scope: _Scope = field(default_factory=_Scope)
    embedded: dict[str, None] = field(default_factory=dict)  # The addresses of frames and players.

    def read(self, parts: Iterable[Element]) -> list[Block]:
        for part in parts:
            walk(part, self._visit)
            self.writer.end_block()
        return self.writer.blocks

    def _visit(self, element: Element) -> Visit:
        tag = element.tag
        if element.attrib:
            names = (element.get("id"), element.get("name") if tag == "a" else None)
            if tag in BLOCK_TAGS and self.writer.kind != Kind.CODE:
                self.writer.end_block()
            self.writer.anchors += dict.fromkeys(filter(None, names))
        if tag not in BLOCK_TAGS:
            return self._inline(element)
        if self.writer.kind == Kind.CODE:
            return self._line_of_code(element)
        self.writer.end_block()
        table, is_flat = self.scope.table, self.scope.asides is not None
        if tag in HEADINGS and not is_flat and not (self.writer.kind == Kind.WARNING and is_title(element)):
            return self._heading(element)
        if tag == "pre":
            return self._code(element)
        if tag == "table":
            return self._block(element, table=None) if is_flat or is_for_layout(element) else self._table(element)
        if table and tag in {"td", "th"}:
            return self._cell(element, table)
        if table and tag == "tr":
            table.start_row()
        if tag in LISTS:
            self.writer.place_number()
            return self._block(element, numbering=Numbering(element), list_depth=self.scope.list_depth + 1)
        return self._item(element) if tag == "li" else self._block(element)

    def _write(self, text: str | None) -> None:
        if text:
            is_preformatted = self.writer.kind == Kind.CODE
            text = text if is_preformatted else text.replace("\n", " ")
            self.writer.write(text, self.scope.link, self.scope.is_code and not is_preformatted)

    def _children(self, element: Element, **changes: object) -> Visit:
        outer = self.scope
        self.scope = replace(outer, **changes) if changes else outer  # type: ignore[arg-type]
        if element.attrib and (box := drawn_tick_box(element)):
            self._write(f" {box} ")
        self._write(element.text)
        for child in element:
            yield child
            self._write(child.tail)
        self.scope = outer

    def _block(self, element: Element, **changes: object) -> Visit:
        kind, start = self.writer.kind, len(self.writer.blocks)
        is_box = bool(element.attrib or element.tag == "blockquote") and kind != Kind.WARNING and is_warning(element)
        if is_box:
            self.writer.kind = Kind.WARNING
        if element.tag in {"div", "figure"} and (language := code_language(element)):
            changes["language"] = language
        yield from self._children(element, **changes)
        self.writer.end_block()
        if is_box and any(map(is_title, islice(element.iter(), 1, 3))):
            self.writer.join_title(start)
        if DEPTH in element.attrib and len(self.writer.blocks) > start:
            make_item(self.writer.blocks[start], int(element.attrib[DEPTH]))
        self.writer.kind = kind

    def _apart(self, element: Element, kind: Kind, **changes: object) -> Generator[Element, None, BlockWriter]:
        """Read an element's content into a writer of its own."""
        outer = self.writer
        inner = self.writer = BlockWriter(outer.level, kind, anchors=outer.anchors)
        yield from self._children(element, **changes)
        inner.end_block()
        self.writer = outer
        return inner

    def _flat(self, element: Element, asides: list[Block]) -> Generator[Element, None, InlineText]:
        inner = yield from self._apart(element, Kind.PARAGRAPH, asides=asides, table=None, list_depth=0)
        return inner.as_line()

    def _heading(self, element: Element) -> Visit:
        asides: list[Block] = []
        line = yield from self._flat(element, asides)
        if line.length:
            self.writer.blocks.append(Block(Kind.HEADING, line.text, HEADINGS[element.tag], marks=line.marks))
        self.writer.set_aside(asides)

    def _code(self, element: Element) -> Visit:
        self.writer.place_number()
        language = next(filter(None, map(code_language, (*element.findall("code"), element))), self.scope.language)
        inner = yield from self._apart(element, Kind.CODE)
        for block in inner.blocks:
            block.label = language if block.kind == Kind.CODE else block.label
        self.writer.blocks += inner.blocks

    def _line_of_code(self, element: Element) -> Visit:
        self._end_line()
        yield from self._children(element)
        self._end_line()

    def _end_line(self) -> None:
        if self.writer.line.length and not self.writer.line.pieces[-1].endswith("\n"):
            self.writer.write("\n")

    def _table(self, element: Element) -> Visit:
        self.writer.place_number()
        table = Table(element)
        yield from self._block(element, table=table)
        self.writer.set_aside([*table_blocks(table.grid(self.context)), *table.asides])

    def _cell(self, element: Element, table: Table) -> Visit:
        table.add_cell(element, (yield from self._flat(element, table.asides)))

    def _item(self, element: Element) -> Visit:
        writer, numbering, level = self.writer, self.scope.numbering, self.writer.level
        writer.marker = numbering.next_marker(element) if numbering else "-"
        writer.level = max(self.scope.list_depth, 1)
        yield from self._block(element)
        writer.marker, writer.level = "", level

    def _inline(self, element: Element) -> Visit:
        tag = element.tag
        if tag == "a" and (address := resolved(element.get("href", "").strip(), self.base)):
            yield from self._link(element, address)
        elif tag in _CODE_TAGS:
            yield from self._children(element, is_code=True)
        elif tag == "br":
            self.writer.write("\n")
        elif tag in _STRUCK_TAGS:
            self.context.has_struck_text |= holds_words(element)
            self._write(" " if any(map(str.isspace, text_of(element))) else "")
        elif tag in {"sup", "sub"}:
            yield from self._shifted(element)
        elif tag == "img":
            self._image(element)
        elif tag in {"input", "select"}:
            self._write(f" {field_value(element)} ")
        elif tag == NOTE:
            note = yield from self._apart(element, Kind.PARAGRAPH, link="", is_code=False, table=None, asides=None)
            self._set_aside(note.blocks)
        elif tag in {"textarea", "button", "label"} and self.writer.kind != Kind.CODE:
            self._write(" ")
            yield from self._children(element)
            self._write(" ")
        elif tag == "svg":
            self._set_aside(self.pictures.of_drawing(element))
        elif tag in _EMBEDDING_TAGS:
            addresses = (inner.get("src") or inner.get("data") for inner in (element, *element.findall("source")))
            if (address := next(filter(None, addresses), "")) and not address.startswith(("about:", "javascript:")):
                self.embedded[shorten(address.partition("?")[0], 100)] = None
            if tag in {"embed", "frame"}:  # They have no end tag, so the parser puts what follows inside them.
                yield from self._children(element)
        elif tag in {"col", "colgroup"} and self.scope.table and element.find(".//tr") is None:
            self.scope.table.add_columns(element)
        elif tag != "button":
            if self.scope.table and tag in {"thead", "tbody", "tfoot"}:
                self.scope.table.section = element
            yield from self._children(element)

    def _shifted(self, element: Element) -> Visit:
        """Read a superscript or a subscript. Whole phrases are raised or lowered only to make them small."""
        inner = list(islice(element.iter(), 10))
        is_plain = len(inner) < 10 and not any(each.tag in _NOT_SHIFTED for each in inner)
        if is_plain and len((text := text_of(element)).split()) <= 3:
            self._write((superscript if element.tag == "sup" else subscript)(text))
        else:
            self._write("" if any(each.tag == NOTE for each in inner) else " ")
            yield from self._children(element)

    def _link(self, element: Element, address: str) -> Visit:
        line, start = self.writer.line, len(self.writer.line.pieces)
        is_address = address != "#" and not address.lower().startswith("javascript:")
        yield from self._children(element, link=address if is_address else "")
        opening = line.pieces[start : start + 20]  # Links that are not closed each hold the rest of the page.
        words = "".join(piece[:500] for piece in opening).removeprefix(f"{self.writer.marker} ")
        needed = needed_address(address, words) if self.writer.kind != Kind.CODE else ""
        if needed and not any(inner.tag in _STRUCK_TAGS for inner in islice(element.iter(), 10)):
            self.writer.write(f" ({needed})")

    def _image(self, element: Element) -> None:
        if character := emoji(element):
            self._write(character)
        else:
            self._set_aside(self.pictures.of_image(element))

    def _set_aside(self, blocks: list[Block]) -> None:
        if self.scope.asides is None:
            self.writer.set_aside(blocks)
        else:
            self.scope.asides.extend(blocks)
