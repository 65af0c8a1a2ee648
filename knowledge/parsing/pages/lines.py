"""Gathers words into lines, with a new cell wherever the gap is wider than a space."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, pairwise
from statistics import median

from knowledge.parsing.inline import TICKED, UNTICKED, InlineText
from knowledge.parsing.pages.page import Page, Rectangle, Word, union
from knowledge.text.blocks import Box, Mark
from ragsite.text import clean, clean_line

CELL_GAP = 1.0  # In font sizes. Wider than the space between words, even in justified text.
MAX_SPACES = 120  # In a row, in code.
LINE_END_HYPHENS = "\x02\ufffe\xad"
LEADER = " … "  # Stands for the dots that lead to a page number or a price.
UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
RIGHT_TO_LEFT = re.compile("[\u05be-\u05f4\u061b-\u064a\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
MARKER = re.compile(r"(?:(?P<bullet>[•◦▪■●○‣·*–-])|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)])(?= )|(?P<joined>[•◦▪■●○‣])")
_SECTION_NUMBER = re.compile(r"\d+\.(?:\d+\.?)*")
_LEADER = re.compile(r"(?: ?\.){6,} ?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_SYMBOL_BULLET = re.compile("^[\ue000-\uf8ff\x7f]")


@dataclass(slots=True)
class Cell:
    text: str
    box: Rectangle
    marks: Sequence[Mark] = ()
    is_bold: bool = False


@dataclass(eq=False, slots=True)
class Line:
    cells: list[Cell]
    box: Rectangle
    size: float
    is_bold: bool
    page: int
    frame: Rectangle
    turns: int
    is_row: bool = False
    opens_table: bool = False
    is_mirrored: bool = False
    code: str = ""  # If it is all monospaced, its text with as many spaces as the page shows.

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells if cell.text)

    @property
    def marks(self) -> list[Mark]:
        """Return the cells' marks, counted from the start of the line's text."""
        marks, start = [], 0
        for cell in self.cells:
            marks += moved(cell.marks, start)
            start += len(cell.text) + bool(cell.text)
        return marks

    @property
    def height_on_page(self) -> float:
        """Return the line's position, from 0 at the foot to 1 at the head."""
        return (self.box.centre[1] - self.frame.bottom) / max(self.frame.height, 1)

    @property
    def has_cells(self) -> bool:
        """Return whether the line has several cells, not counting a bullet or a clause's number."""
        first = self.cells[0].text
        is_label = MARKER.fullmatch(first) or (" " not in first and MARKER.match(f"{first} "))
        return len(self.cells) > (2 if is_label or _SECTION_NUMBER.fullmatch(first) else 1)

    def box_of(self, start: int, text: str, area: Rectangle | None = None) -> Box:
        """Return the box of a text that stands at `start` in its block, and fills the line or an area of it."""
        box = (area or self.box).mirrored() if self.is_mirrored else area or self.box
        left, bottom, right, top = (round(edge, 1) for edge in box.turned(-self.turns))
        return Box(start, start + len(text), self.page, left, bottom, right, top)

    def with_cells(self, cells: Sequence[Cell]) -> "Line":
        return replace(self, cells=list(cells), box=union(cell.box for cell in cells))


def line_of(words: Sequence[Word], page: Page) -> Line:
    if len(words) > 1 and words[0].text == "o" and words[0].is_code and not words[1].is_code:
        words = [replace(words[0], text="•", is_code=False), *words[1:]]  # Word's bullet for the second level.
    size = round(median(word.size for word in words) * 2) / 2 or 1
    cells = [cell for phrase in phrases(words, size) if (cell := cell_of(phrase)).text]
    box = union(word.box for word in words)
    line = Line(cells, box, size, all(word.is_bold for word in words), page.number, page.frame, page.turns)
    line.is_mirrored = page.is_mirrored
    line.code = _verbatim(words) if all(word.is_code for word in words) else ""
    return line


def phrases(words: Sequence[Word], size: float) -> list[list[Word]]:
    found: list[list[Word]] = []
    for word in words:
        if found and not word.opens_cell and word.box.left - found[-1][-1].box.right <= CELL_GAP * size:
            found[-1].append(word)
        else:
            found.append([word])
    return found


def cell_of(words: Sequence[Word]) -> Cell:
    box, is_bold = union(word.box for word in words), all(word.is_bold for word in words)
    if not any(word.link or word.is_code for word in words):
        return Cell(_text_of(words), box, (), is_bold)
    inline = InlineText()
    for (link, is_code), members in groupby(words, key=lambda word: (word.link, word.is_code)):
        part = list(members)
        if text := _text_of(part, is_first=not inline.length):
            inline.add(" " if inline.length and part[0].follows_space else "")
            inline.add(text, link, is_code)
    return Cell(inline.text, box, inline.marks, is_bold)


def moved(marks: Sequence[Mark], offset: int) -> list[Mark]:
    return [mark._replace(start=mark.start + offset, end=mark.end + offset) for mark in marks]


def joined_marks(first: Sequence[Mark], second: Sequence[Mark], offset: int) -> list[Mark]:
    """Return the marks of two lines, of which the second starts at `offset`. One that runs on becomes one mark."""
    marks = list(first)
    for mark in moved(second, offset):
        for index in range(max(len(first) - 2, 0), len(first)) if mark.start == offset else ():
            if (marks[index].kind, marks[index].target) == (mark.kind, mark.target) and marks[index].end >= offset - 1:
                marks[index] = marks[index]._replace(end=mark.end)
                break
        else:
            marks.append(mark)
    return marks


def wrapped(first: Cell, second: Cell) -> Cell:
    """Join two lines of one cell."""
    if not (first.text and second.text):
        return first if first.text else second
    is_unspaced = UNSPACED.match(first.text[-1]) and UNSPACED.match(second.text)
    gap = "" if is_unspaced or re.search(r"\w-$", first.text) else " "
    marks = joined_marks(first.marks, second.marks, len(first.text + gap))
    return Cell(first.text + gap + second.text, union([first.box, second.box]), marks, first.is_bold and second.is_bold)


def attach(field: Line, lines: list[Line]) -> None:
    """Put a form's value beside its label, or else below the line above it."""
    level = [line for line in lines if line.cells and line.box.is_level_with(field.box)]
    if not level or not field.cells:
        above = [index for index, line in enumerate(lines) if line.box.bottom > field.box.centre[1]]
        lines.insert(min(above, key=lambda index: lines[index].box.bottom, default=-1) + 1, field)
        return
    line = min(level, key=lambda line: max(field.box.left - line.box.right, line.box.left - field.box.right))
    [value] = field.cells
    if line.is_row:
        index = max((i for i, cell in enumerate(line.cells) if cell.box.left <= value.box.centre[0]), default=0)
        line.cells[index] = wrapped(line.cells[index], value)
        return
    cells = sorted([*line.cells, value], key=lambda cell: cell.box.left)
    index = next(index for index, cell in enumerate(cells) if cell is value)
    if (
        value.text in (TICKED, UNTICKED) and len(cells) > 1
    ):  # A tick box belongs to the label after it, if there is one.
        index = min(index, len(cells) - 2)
        # Choices that follow one another are one cell.
        start = index - (index > 0 and cells[index].box.left - cells[index - 1].box.right <= CELL_GAP * line.size)
        cells[start : index + 2] = [reduce(wrapped, cells[start : index + 2])]
    line.cells = cells


def _text_of(words: Sequence[Word], is_first: bool = True) -> str:
    text = _mended("".join(" " * word.follows_space + word.text for word in words).strip())
    return clean_line(_LEADER.sub(LEADER, _SYMBOL_BULLET.sub("•", text) if is_first else text))


def _mended(text: str) -> str:
    # PDFium hands over characters beyond the basic plane as two halves.
    text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="ignore")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return re.sub(f"[{LINE_END_HYPHENS}]", "-", text)


def _verbatim(words: Sequence[Word]) -> str:
    pitch = median(word.box.width / len(word.text) for word in words) or 1
    pieces = [words[0].text]
    for before, word in pairwise(words):
        spaces = min(round((word.box.left - before.box.right) / pitch), MAX_SPACES)
        pieces += [" " * max(spaces, word.follows_space), word.text]
    return clean(_mended("".join(pieces))).strip()
