"""Tells code from other monospaced text, and sets its lines as the page shows them."""

import re
from dataclasses import replace

from knowledge.parsing.pages.lines import MAX_SPACES, Cell, Line
from knowledge.text.blocks import Block, Kind, MarkKind

MAX_CODE_SHARE = 0.8  # With more, the font is the document's own.
MAX_EMPTY_LINES = 2
_NO_CODE = re.compile(r"\d+|https?://\S+|[\w.-]+@[\w.-]+")  # Page numbers and addresses.


def settle_code(lines: list[Line]) -> None:
    """Decide which of a file's monospaced lines are code, and make each one cell, so that its gaps make no table."""
    length = sum(mark.end - mark.start for line in lines for mark in line.marks if mark.kind == MarkKind.CODE)
    is_typewritten = length > MAX_CODE_SHARE * sum(len(cell.text) for line in lines for cell in line.cells)
    columns = 0  # Of the line above, if that may be a table's.
    for line in lines if length else ():
        if is_typewritten:
            line.cells = [
                replace(cell, marks=[m for m in cell.marks if m.kind != MarkKind.CODE]) for cell in line.cells
            ]
        if is_typewritten or line.is_row or 1 < columns == len(line.cells) or _NO_CODE.fullmatch(line.text):
            line.code = ""
        if line.code:
            line.cells = [Cell(line.code, line.box, line.marks if line.code == line.text else ())]
        columns = len(line.cells)


def continues_code(above: Line, line: Line) -> bool:
    drop = above.box.bottom - line.box.bottom
    is_near = line.page != above.page or 0 < drop < (MAX_EMPTY_LINES + 1.5) * 1.2 * line.size
    return bool(above.code and line.code) and is_near and abs(above.size - line.size) <= 0.1 * line.size


def code_block(lines: list[Line]) -> Block:
    """Return lines of code as one block, with their indentation and the empty lines between them."""
    block = Block(Kind.CODE, page=lines[0].page)
    longest = max(lines, key=lambda line: len(line.text))
    pitch, margin = longest.box.width / len(longest.text) or 1, min(line.box.left for line in lines)
    drops = [above.box.bottom - line.box.bottom for above, line in zip(lines[:1] + lines, lines, strict=False)]
    leading = min([drop for drop in drops if drop > 0.8 * longest.size] + [1.6 * longest.size])
    pieces, length = list[str](), 0
    for line, drop in zip(lines, drops, strict=True):
        breaks = min(max(round(drop / leading), 1), MAX_EMPTY_LINES + 1) if pieces else 0
        start = "\n" * breaks + " " * min(round((line.box.left - margin) / pitch), MAX_SPACES)
        block.boxes.append(line.box_of(length + len(start), line.text))
        pieces += [start, line.text]
        length += len(start) + len(line.text)
    block.text = "".join(pieces)
    return block
