"""Decides where the words of a line part, in letter-spaced text too."""

import re
from itertools import pairwise
from statistics import median_low

from knowledge.parsing.pdf.glyphs import Glyph, Space

# In font sizes.
MIN_TRACKING, MAX_TRACKING, MAX_WORD_GAP = 0.06, 0.75, 2.0
NARROWEST_SPACE = 0.17
TOLERANCE = 0.03

MIN_LETTERS = 4
# Matches a line's gaps, as c (close), w (wide) or e (the end of a cell): several wide ones, or a cell of just one.
_WIDE_GAPS = re.compile("ww+|(?<![cw])w(?![cw])")


def mend_spaces(lines: list[list[Glyph]]) -> None:
    """Remove the spaces that PDFium infers between letters which are only set wide."""
    unsure, known = [], set()
    for stretch, is_whole in (found for line in lines for found in _wide_stretches(line)):
        gaps = [a.gap_to(b) for a, b in pairwise(stretch) if b.space != Space.TYPED]
        if not gaps or (tracking := median_low(gaps)) > MAX_TRACKING:
            continue
        text = "".join(glyph.text for glyph in stretch)
        letters, is_even = sum(map(str.isalpha, text)), sum(abs(gap - tracking) < 0.1 for gap in gaps) > 0.6 * len(gaps)
        is_wordy = letters >= MIN_LETTERS and sum(map(str.isalnum, text)) > 0.7 * len(text)
        is_one_string = not any(glyph.space == Space.INFERRED for glyph in stretch[1:])
        if is_even and len(gaps) >= MIN_LETTERS - 1 and (is_wordy or is_one_string):
            known.add((round(tracking, 2), round(stretch[0].size)))
            _close_up(stretch, tracking)
        elif is_whole or tracking < NARROWEST_SPACE:
            unsure.append((stretch, (tracking, max(gaps))))  # Kerning may narrow most gaps of a short word.
    # Figures and short words could be separate ones, unless the page has words with just that spacing.
    for stretch, trackings in unsure:
        others = [other for other, size in known if size == round(stretch[0].size)]
        if matches := [own for own in trackings if any(abs(own - other) <= TOLERANCE for other in others)]:
            _close_up(stretch, matches[0])


def _wide_stretches(line: list[Glyph]) -> list[tuple[list[Glyph], bool]]:
    """Return each series of glyphs that all stand apart, and whether no closely set text adjoins it."""
    gaps = [(b.box.left - a.box.right) / (a.source.size if a.source.size > 2 else a.size) for a, b in pairwise(line)]
    kinds = "".join(["c" if gap <= MIN_TRACKING else "w" if gap < MAX_WORD_GAP else "e" for gap in gaps])
    found = []
    for match in _WIDE_GAPS.finditer(kinds):
        start, end = match.span()
        is_open, is_closed = kinds[start - 1 : start] != "c", kinds[end : end + 1] != "c"
        # A glyph at either end may belong to an ordinary word.
        first = start + (not is_open and gaps[start] >= NARROWEST_SPACE)
        last = end - (not is_closed and gaps[end - 1] >= NARROWEST_SPACE)
        if last > first:
            found.append((line[first : last + 1], is_open and is_closed))
    return found


def _close_up(stretch: list[Glyph], tracking: float) -> None:
    for glyph, following in pairwise(stretch):
        if following.space != Space.TYPED:
            is_apart = glyph.gap_to(following) > tracking + NARROWEST_SPACE
            following.space = Space.INFERRED if is_apart else Space.NONE
        # The wider gap between two such words must not start a new cell.
        glyph.box = glyph.box._replace(right=min(glyph.box.right + 2 * tracking * glyph.size, following.box.left))
