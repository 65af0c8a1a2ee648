"""Finds the gutters of a table that is only as wide as its text, where they may be narrower than a space.

What gives such a gap away is that no space is typed in it, and that the rows around have a gap in the same place.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from knowledge.parsing.pages.figures import CLOSING, OPENING, is_figure
from knowledge.parsing.pages.lines import CELL_GAP, MARKER
from knowledge.parsing.pages.page import Word, union

# In font sizes.
WIDE_SPACE = 0.7  # A typed space is narrower, except in justified text.
MIN_GUTTER = 0.45  # A space is about 0.3.
MAX_ROW_GAP, MAX_CELL_HEIGHT = 2.0, 8.0

ALIGNMENT = 1.2  # Points.
REACH = 10  # How many runs above and below are looked at.
MAX_GAPS = 40  # In one run.


class _Gap(NamedTuple):
    position: int  # Of the word after it.
    left: float
    right: float
    size: float
    is_within_word: bool  # Unless it is a gutter, it is only kerning.
    ends: tuple[float, ...] = ()  # Where the cell after it may end.

    @property
    def width(self) -> float:
        return (self.right - self.left) / self.size

    def is_aligned_with(self, other: "_Gap") -> bool:
        """Return whether the cells after two gaps have a side or their middle in line."""
        start = self.right - other.right
        ends = [one - another for one in self.ends for another in other.ends]
        return min(map(abs, [start, *ends, *((start + end) / 2 for end in ends)])) < ALIGNMENT


def narrow_gutters(runs: list[list[Word]]) -> list[list[int]]:
    """Return for each run the indexes of the words that open a cell, though they stand close to the one before."""
    gaps = [_gaps(run) for run in runs]
    found = [_gutters(runs, gaps, index) for index in range(len(runs))]
    # Justified text, and text whose spaces are never typed, has other gaps too. Such a line is no evidence.
    gaps = [[] if gutters is None else own for own, gutters in zip(gaps, found, strict=True)]
    return [(gutters and _gutters(runs, gaps, index)) or [] for index, gutters in enumerate(found)]


def _gaps(run: list[Word]) -> list[_Gap]:
    size = run[0].size
    gaps = [
        _Gap(index, before.box.right, word.box.left, size, not (word.follows_space or word.opens_cell))
        for index, (before, word) in enumerate(pairwise(run), 1)
        if word.is_placed or word.opens_cell or word.box.left - before.box.right > WIDE_SPACE * size
    ]
    if len(gaps) > MAX_GAPS or all(word.is_code for word in run):
        return []
    nearest = clear = run[-1].box.right
    for index, gap in reversed(list(enumerate(gaps))):
        gaps[index] = gap._replace(ends=(nearest, clear))
        nearest, clear = gap.left, clear if gap.is_within_word else gap.left
    return gaps


def _gutters(runs: list[list[Word]], gaps: list[list[_Gap]], index: int) -> list[int] | None:
    """Return the positions of a run's narrow gutters, or None if a gap between its words is no gutter."""
    found = []
    for gap in gaps[index]:
        if gap.width > CELL_GAP or runs[index][gap.position].opens_cell:
            continue
        if _is_gutter(runs, gaps, index, gap):
            found.append(gap.position)
        elif not gap.is_within_word:
            return None
    return found


def _is_gutter(runs: list[list[Word]], gaps: list[list[_Gap]], index: int, gap: _Gap) -> bool:
    above, below = (list(_in_line(runs, gaps, index, gap, step)) for step in (-1, 1))
    before, word = runs[index][gap.position - 1 : gap.position + 1]
    # An empty cell makes one gap of two. But the end of a long figure may stand just under a short one.
    may_share = not (gap.is_within_word and is_figure(word.text))
    others = [
        (opener, other)
        for opener, other in (*above, *below)
        if _widest(gaps[index], other) is gap or (may_share and abs(other.right - gap.right) < ALIGNMENT)
    ]
    # Which figure a sign or a bracket belongs to is decided with the whole row.
    is_sign = CLOSING.fullmatch(word.text) or (OPENING.fullmatch(word.text) and is_figure(before.text))
    if not others or is_sign or (gap.position == 1 and _is_marker(before.text, runs[max(index - 1, 0) : index + 2])):
        return False
    is_heading = not (above or gap.is_within_word) and word.is_bold and not others[0][0].is_bold
    # The lines of a cell that wraps are runs of their own.
    starts = (run[0].box.left for run in runs[max(index - REACH, 0) : index + REACH + 1])
    is_aligned = any(gap.is_aligned_with(other) for _, other in others)
    if not (is_heading or is_aligned or any(abs(start - gap.right) < ALIGNMENT for start in starts)):
        return False
    # Where all rows are equally wide, no gap is wider than a space.
    are_figures = len(others) > 1 and all(is_figure(each.text) for each, _ in others[1:]) and not gap.is_within_word
    has_header = is_heading or others[0][0].is_bold > word.is_bold
    widest = max(gap.width, *(other.width for _, other in (*above, *below)))
    return widest > MIN_GUTTER or (are_figures and has_header)


def _is_marker(text: str, runs: list[list[Word]]) -> bool:
    """Return whether a word marks an item. A bullet may read as any letter, but then it opens the next run too."""
    is_repeated = sum(run[0].text == text for run in runs) > 1
    return bool(MARKER.match(f"{text} ")) or (is_repeated and sum(map(str.isprintable, text)) < 2)


def _in_line(
    runs: list[list[Word]], gaps: list[list[_Gap]], index: int, gap: _Gap, step: int
) -> Iterator[tuple[Word, _Gap]]:
    """Yield the gaps above or below one, each with the word after it, as far as no text runs across."""
    passed = runs[index][0].box
    for other in range(index + step, min(max(index + step * (REACH + 1), -1), len(runs)), step):
        run = runs[other]
        box = run[0].box
        distance = max(passed.bottom - box.top, box.bottom - passed.top) / gap.size
        match = _widest(gaps[other], gap)
        if distance > (MAX_ROW_GAP if match else MAX_CELL_HEIGHT):
            return
        if match:
            yield run[match.position], match
        elif box.left < gap.left and gap.right < run[-1].box.right:
            return
        passed = union([passed, box])


def _widest(gaps: list[_Gap], other: _Gap) -> _Gap | None:
    """Return the widest of a run's gaps that meets a gap in another run."""
    met = [gap for gap in gaps if gap.left <= other.right and other.left <= gap.right]
    return max(met, key=lambda gap: gap.width) if met else None
