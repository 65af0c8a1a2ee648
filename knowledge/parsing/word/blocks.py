"""Makes blocks of what a Word file shows: headings, list items, code, warnings, tables and pictures."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from knowledge.parsing.inline import InlineText
from knowledge.parsing.office.paragraphs import is_code_style, is_warning
from knowledge.parsing.reading import Context
from knowledge.parsing.tables import table_blocks
from knowledge.parsing.word.content import Content, Paragraph, Picture, Table, paragraphs_in
from knowledge.parsing.word.lists import OpenItems, labelled
from knowledge.parsing.word.outline import Role
from knowledge.parsing.word.pictures import PackagePictures
from knowledge.text.blocks import Block, Kind, MarkKind, TableCell


@dataclass
class BlockWriter:
    roles: dict[Paragraph, Role]
    pictures: PackagePictures
    context: Context
    is_typewritten: bool  # The whole document is monospaced, so the font marks nothing as code.
    _open_items: OpenItems = field(default_factory=OpenItems)

    def write(self, content: Sequence[Content]) -> list[Block]:
        blocks: list[Block] = []
        for each in content:
            match each:
                case Paragraph():
                    block = self._paragraph(each)
                    attached = replace(self, _open_items=OpenItems()).write(each.attached) if each.attached else []
                    blocks += [block, *_inside(attached, block.level + 1 if block.kind == Kind.ITEM else _level(block))]
                case Table() if self._is_for_layout(each):
                    blocks += self.write([inner for row in each.rows for cell in row.cells for inner in cell.content])
                case Table():
                    blocks += self._table(each)
                case Picture():
                    blocks += self.pictures.blocks(each)
                case Block():
                    blocks.append(replace(each))
        return blocks

    def _paragraph(self, paragraph: Paragraph) -> Block:
        role = self.roles[paragraph]
        is_code = any(map(is_code_style, paragraph.style.names)) or (
            paragraph.is_monospaced and not self.is_typewritten
        )
        if not paragraph.text.strip():
            return Block(Kind.CODE if is_code else Kind.PARAGRAPH, marks=paragraph.marks)
        if is_code and role.rank is None and not role.is_item:
            marks = [mark for mark in paragraph.marks if mark.kind != MarkKind.CODE]
            level = self._open_items.level_of(role)
            return Block(Kind.CODE, paragraph.text, level, paragraph.page, marks=marks)
        inline, is_item = self._labelled(paragraph)
        if role.rank is not None:
            self._open_items.clear()
            kind, level = Kind.HEADING, role.rank
        elif is_item:
            kind, level = Kind.ITEM, self._open_items.open(role)
        else:
            kind = Kind.WARNING if is_warning(inline.text, paragraph.style.names) else Kind.PARAGRAPH
            level = self._open_items.level_of(role)
        return Block(kind, inline.text, level, paragraph.page, marks=inline.marks)

    def _labelled(self, paragraph: Paragraph) -> tuple[InlineText, bool]:
        marks = [mark for mark in paragraph.marks if not (self.is_typewritten and mark.kind == MarkKind.CODE)]
        return labelled(paragraph.text, marks, self.roles[paragraph])

    def _is_for_layout(self, table: Table) -> bool:
        """Return whether a table is a frame around text, or sets it in columns, and holds no data."""
        filled = [[cell for cell in row.cells if cell.continues_above or _has_text(cell.content)] for row in table.rows]
        if all(len(cells) < 2 for cells in filled):
            return True
        inside = [each for cell in table.rows[0].cells for each in cell.content]
        return len(table.rows) == 1 and any(
            isinstance(each, Table) or (isinstance(each, Paragraph) and self.roles[each].rank) for each in inside
        )

    def _table(self, table: Table) -> list[Block]:
        """Return a table's rows, followed by the pictures and notes of its cells."""
        self._open_items.clear()
        following: list[Content] = []
        rows = self._grid(table, following)
        pages: dict[str, deque[int | None]] = defaultdict(deque)
        for cells, row in zip(rows, table.rows, strict=True):
            pages[_signature(cells)].append(row.page)
        blocks, page = table_blocks(rows), table.rows[0].page
        for block in blocks:
            same_rows = pages.get(_signature(block.cells))
            block.page = page = same_rows.popleft() if same_rows and block.cells else page
        return blocks + self.write(following)

    def _grid(self, table: Table, following: list[Content]) -> list[list[TableCell]]:
        rows: list[list[TableCell]] = []
        for row in table.rows:
            cells: list[TableCell] = []
            for cell in row.cells:
                if cell.continues_above and rows and len(cells) < len(rows[-1]):
                    source = rows[-1][len(cells)]
                    self.context.unpack(len(source.text))
                else:
                    inline = InlineText()
                    self._flatten(cell.content, inline, following)
                    source = TableCell(inline.text, inline.marks)
                cells.append(replace(source, column_span=cell.column_span, is_header=row.is_header))
                cells += [TableCell("", is_header=row.is_header)] * (cell.column_span - 1)
            rows.append(cells)
        return rows

    def _flatten(self, content: Sequence[Content], inline: InlineText, following: list[Content]) -> None:
        """Add a cell's text to `inline`, and to `following` what has no place in a line."""
        for each in content:
            if isinstance(each, Paragraph) and not each.is_note:
                text = self._labelled(each)[0] if each.text.strip() else InlineText(marks=list(each.marks))
                inline.add(" " * bool(inline.length and text.length))
                inline.add_marked(text.text, text.marks)
                self._flatten(each.attached, inline, following)
            elif isinstance(each, Table):
                separator = " " * bool(inline.length)
                for row in self._grid(each, following):
                    for cell in (cell for cell in row if cell.text.strip()):
                        inline.add(separator)
                        inline.add_marked(cell.text, cell.marks)
                        separator = ", "
                    separator = separator.replace(",", ";")
            else:
                following.append(each)


def _has_text(content: Sequence[Content]) -> bool:
    return any(paragraph.text.strip() for paragraph in paragraphs_in(content))


def _signature(cells: Sequence[TableCell]) -> str:
    return "".join("".join(cell.text.split()) for cell in cells)


def _level(block: Block) -> int:
    return 0 if block.kind == Kind.HEADING else block.level


def _inside(blocks: list[Block], items: int) -> list[Block]:
    for block in blocks:
        block.level += items * (block.kind != Kind.HEADING)
    return blocks
