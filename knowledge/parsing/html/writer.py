"""Gathers running text into blocks."""

from dataclasses import dataclass, field

from knowledge.parsing.inline import InlineText, joined_blocks
from knowledge.parsing.prose import add_with_links, opens_with_warning
from knowledge.text.blocks import Block, Kind, Mark, MarkKind, TableCell


@dataclass
class BlockWriter:
    level: int = 0  # How many list items the text is inside.
    kind: Kind = Kind.PARAGRAPH
    marker: str = ""  # Of a list item whose text has not begun.
    anchors: list[str] = field(default_factory=list)  # They wait for the next text.
    blocks: list[Block] = field(default_factory=list)
    asides: list[Block] = field(default_factory=list)  # Pictures and notes, which follow the open block.
    line: InlineText = field(default_factory=InlineText)

    def write(self, text: str, link: str = "", is_code: bool = False) -> None:
        if self.marker and not self.line.length and text.strip().replace("•", "-") == self.marker:
            return  # The page writes the marker itself.
        if text.strip():
            if self.marker and not self.line.length:
                self.line.add(f"{self.marker} ")
            self._place_anchors()
        elif not (text and (self.line.length or self.kind == Kind.CODE)):
            return
        if link or is_code or self.kind == Kind.CODE:
            self.line.add(text, link, is_code)
        else:
            add_with_links(self.line, text)

    def set_aside(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block.kind not in {Kind.HEADING, Kind.ITEM}:
                block.level = self.level
        (self.asides if self.line.length else self.blocks).extend(blocks)

    def end_block(self) -> None:
        if not self.line.length:
            return
        self._place_anchors()
        kind, level = (Kind.ITEM, self.level - 1) if self.marker else (self.kind, self.level)
        text = self.line.text if kind == Kind.CODE else self.line.text.rstrip()
        if kind == Kind.PARAGRAPH and opens_with_warning(text):
            kind = Kind.WARNING
        self.blocks += [Block(kind, text, level, marks=self.line.marks), *self.asides]
        self.line, self.asides, self.marker = InlineText(), [], ""

    def join_title(self, index: int) -> None:
        """Make one block of a warning's title, which is at `index`, and the paragraph that follows it."""
        if [block.kind for block in self.blocks[index : index + 2]] == [Kind.WARNING] * 2:
            self.blocks[index : index + 2] = [joined_blocks(self.blocks[index : index + 2])]

    def place_number(self) -> None:
        """End the open block. An item that opens with code, a table or a list gets its number as a block."""
        self.end_block()
        if self.marker not in {"", "-"}:
            self.blocks.append(Block(Kind.ITEM, f"{self.marker} ", self.level - 1))
            self.marker = ""

    def as_line(self) -> InlineText:
        """Return all the blocks' text as one line, as a cell or a heading needs."""
        line = InlineText()
        for block in self.blocks:
            for part in block.cells or [TableCell(block.text, block.marks)] * bool(block.text):
                if line.length:
                    line.add(" ")
                code = [Mark(MarkKind.CODE, 0, len(part.text))] if block.kind == Kind.CODE else []
                line.add_marked(part.text.replace("\n", " "), [*code, *part.marks])
        return line

    def _place_anchors(self) -> None:
        for name in self.anchors:
            self.line.add_anchor(name)
        self.anchors.clear()
