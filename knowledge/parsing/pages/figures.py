"""Recognises the figures in a table's cells, and mends those that typesetting has pulled apart or run together."""

import re
from collections.abc import Sequence
from itertools import pairwise

from knowledge.parsing.pages.lines import LEADER, Cell
from knowledge.parsing.pages.page import union
from knowledge.text.cells.units import CURRENCY

MAX_FIGURE_LENGTH = 32
_SIGN = f"(?:{CURRENCY})"
_DIGITS = r"(?:\d{1,3}(?: \d{3})+(?:[.,]\d+)?|\d+(?:[,.'’]\d{3}|,\d\d(?=,))*(?:[.,]\d+)?|\.\d+)"
_AMOUNT = re.compile(
    rf"(?:[(+−–-] ?)?(?:{_SIGN} ?)?(?:[(+−–-] ?)?(?:{_DIGITS}|[—–-]{{1,2}})(?: ?(?:%|[kKmMx]|bn))?(?: ?\))?"
    rf"(?: ?(?:%|-|CR|DR|{_SIGN}))?[*†⁰¹²³⁴-⁹⁽⁾]*"
)
_YEAR_OR_UNIT = re.compile(rf"(?:19|20)\d\d[*†⁰¹²³⁴-⁹⁽⁾]*|\(?(?:{_SIGN} ?)?000\)?")
OPENING = re.compile(rf"\(?{_SIGN}\(?|\(")
_ANY_SIGN = re.compile(rf"(?<![^\W\d]){_SIGN}$")
CLOSING = re.compile(r"\)%?|%\)?")
_GROUPED = re.compile(r"\d[,.]\d{3}\b")
_TRAILING_LEADER = re.compile(r"(?: ?…| \.{2,5}|\.{4,5})$")


def is_amount(text: str) -> bool:
    """Return whether a cell is a quantity, or a dash for none. Years and "£000" are not, since they head columns."""
    return len(text) <= MAX_FIGURE_LENGTH and bool(_AMOUNT.fullmatch(text)) and not _YEAR_OR_UNIT.fullmatch(text)


def is_figure(text: str) -> bool:
    """Return whether a cell is an amount, or else digits without letters, as a year or a date is."""
    return is_amount(text) or (any(map(str.isdigit, text)) and not any(map(str.isalpha, text)))


def is_period(text: str) -> bool:
    """Return whether a heading is a year, a quarter, or a date with its year."""
    return bool(re.search(r"\b(?:(?:19|20)\d\d|FY ?\d{2,4}|[QH][1-4])\b", text))


def with_whole_figures(cells: Sequence[Cell]) -> list[Cell]:
    """Return a line's cells with one figure in each, joined to its currency sign and brackets, and without leaders."""
    parts = [part for cell in cells for piece in _split_at_leader(cell) for part in _separate_figures(piece)]
    signs_follow = _signs_follow([part.text for part in parts])
    if not signs_follow and any(is_amount(part.text) for part in parts):
        parts = [piece for part in parts[:-1] for piece in _without_next_sign(part)] + parts[-1:]
    joined: list[Cell] = []
    for part in parts:
        last = joined[-1].text if joined else ""
        if OPENING.fullmatch(last) and is_figure(part.text):
            joined[-1] = _joined(joined[-1], part, " " * last[-1].isalpha())
        elif is_figure(last) and CLOSING.fullmatch(part.text):
            joined[-1] = _joined(joined[-1], part, "")
        elif signs_follow and is_amount(last) and re.fullmatch(_SIGN, part.text):
            joined[-1] = _joined(joined[-1], part, " ")
        else:
            joined.append(part)
    return joined


def without_leader(cell: Cell) -> Cell:
    dots = _TRAILING_LEADER.search(cell.text[-6:])
    return Cell(cell.text[: -len(dots[0])], cell.box, cell.marks) if dots and dots[0] != cell.text else cell


def part_of(cell: Cell, start: int, end: int) -> Cell:
    """Return a range of a cell's text, at the place that it would have if all characters were equally wide."""
    box, step = cell.box, cell.box.width / len(cell.text)
    marks = [
        mark._replace(start=max(mark.start, start) - start, end=min(mark.end, end) - start)
        for mark in cell.marks
        if mark.start < end and start < mark.end
    ]
    return Cell(cell.text[start:end], box._replace(left=box.left + start * step, right=box.left + end * step), marks)


def _signs_follow(texts: list[str]) -> bool:
    """Return whether a line's currency signs stand after their figures, as in "48 €"."""
    marked = [(before, text) for before, text in pairwise(["", *texts]) if _ANY_SIGN.search(text[-4:])]
    if not marked or any(OPENING.match(text) and is_amount(text) for text in texts if text[0] != "("):
        return False
    before, first = marked[0]
    if OPENING.fullmatch(first):  # After a note's number, it may still belong to the figure that follows.
        return is_amount(before) and (texts[-1].endswith("%") or not is_amount(texts[-1]))
    return is_amount(first)


def _joined(first: Cell, second: Cell, gap: str) -> Cell:
    return Cell(first.text + gap + second.text, union([first.box, second.box]))


def _without_next_sign(cell: Cell) -> list[Cell]:
    """Split off the next column's currency sign, which may stand nearer to this cell than to its own figure."""
    if len(cell.text) < 2 or cell.text[-1] not in "$€£¥" or cell.text[-2].isalpha() or OPENING.fullmatch(cell.text):
        return [cell]
    end = len(cell.text) - 1
    return [part_of(cell, 0, len(cell.text[:end].rstrip())), part_of(cell, end, end + 1)]


def _split_at_leader(cell: Cell) -> list[Cell]:
    label, leader, rest = cell.text.rpartition(LEADER)
    if leader and label and _AMOUNT.match(rest):
        # The dots fill the space between, so the figure is at the very end.
        edge = max(cell.box.right - 0.45 * cell.box.height * len(rest), cell.box.left + 2)
        return [Cell(label, cell.box._replace(right=edge - 1), cell.marks), Cell(rest, cell.box._replace(left=edge))]
    return [without_leader(cell)]


def _separate_figures(cell: Cell) -> list[Cell]:
    """Split a cell that is only figures, from columns that stand close. "1 250", "5 - 9" and "1,250 (4%)" are one."""
    text = cell.text
    if " " not in text or len(text) > 20 * MAX_FIGURE_LENGTH or not text[-1].strip("abcdefghijklmnopqrstuvwxyz."):
        return [cell]
    words = list(re.finditer(rf"(?:{_SIGN} )?\S+(?: \))?", text))
    if all(_YEAR_OR_UNIT.fullmatch(word[0]) for word in words):
        return [part_of(cell, *word.span()) for word in words]
    is_several = (
        _GROUPED.search(text)
        and not is_amount(text)
        and not re.search(r"%\)| [–-] \W?\d", text)
        and all(_AMOUNT.fullmatch(word[0]) or word[0] in "$£" for word in words)
    )
    return [part_of(cell, *word.span()) for word in words] if is_several else [cell]
