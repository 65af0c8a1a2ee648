"""Finds the meaning in how upright text is set: struck through, raised, lowered or linked."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from knowledge.parsing.inline import subscript, superscript
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pdf.glyphs import LETTER_GAP, Glyph, Space, Unseen, text_of

# In font sizes.
STRIKE_LOW, STRIKE_HIGH = 0.14, 0.5  # Above the baseline.
MAX_OVERHANG = 1.0  # Of a strike, past its words. A table's or a chart's line runs on.
RAISED, LOWERED, MAX_SHIFT = 0.18, -0.07, 0.75
MIN_SCRIPT_SIZE, MAX_SCRIPT_SIZE = 0.45, 0.9
MAX_SCRIPT_GAP = 0.4

MAX_SCRIPT_LENGTH = 16


class GlyphIndex:
    """Finds the glyphs in an area, by their centres."""

    def __init__(self, glyphs: list[Glyph]) -> None:
        self.rows: dict[int, list[Glyph]] = defaultdict(list)
        for glyph in sorted(glyphs, key=_middle):
            self.rows[int((glyph.box.bottom + glyph.box.top) // 8)].append(glyph)
        self.heights = sorted(self.rows)

    def within(self, area: Rectangle) -> list[Glyph]:
        found = []
        for height in self.heights[
            bisect_left(self.heights, area.bottom // 4) : bisect_right(self.heights, area.top // 4)
        ]:
            row = self.rows[height]
            level = row[bisect_left(row, area.left, key=_middle) : bisect_right(row, area.right, key=_middle)]
            found += [glyph for glyph in level if area.bottom <= glyph.box.centre[1] <= area.top]
        return found


def bars_near_text(bars: list[Rectangle], baselines: set[tuple[float, float]]) -> list[Rectangle]:
    """Return the level bars at the height of a strike for any of these baselines, each with its font's size."""
    level = sorted((bar for bar in bars if bar.width > bar.height), key=lambda bar: bar.top)
    heights, found = [bar.top for bar in level], set()
    for baseline, size in baselines:
        low, high = baseline + STRIKE_LOW * size, baseline + STRIKE_HIGH * size
        found.update(level[bisect_left(heights, low) : bisect_right(heights, high)])
    return list(found)


def struck_by(bar: Rectangle, index: GlyphIndex, turns: int) -> list[Glyph]:
    """Return the glyphs that a level bar strikes through."""
    crossed = [
        glyph
        for glyph in index.within(bar._replace(bottom=bar.top - 12, top=bar.top + 12))
        if STRIKE_LOW <= (bar.top - glyph.source.baseline(turns)) / glyph.size <= STRIKE_HIGH
        and glyph.unseen != Unseen.COVERED
        and (glyph.source.angle + 90 * turns) % 360 == 0
    ]
    if not crossed:
        return []
    words = union(glyph.box for glyph in crossed)
    is_fitted = max(words.left - bar.left, bar.right - words.right) <= MAX_OVERHANG * crossed[0].size
    # A short line through part of a glyph, or through a sign, belongs to a formula or a drawing.
    return crossed if is_fitted and bar.width > 0.6 * words.width else []


def with_scripts(line: list[Glyph], turns: int) -> list[Glyph]:
    """Return the line with each superscript and subscript spelled out as one glyph."""
    if len({glyph.source.size for glyph in line}) == 1:
        return line
    parts = [
        list(part)
        for _, part in groupby(line, key=lambda g: (round(g.source.size, 1), round(g.source.baseline(turns))))
    ]
    result: list[Glyph] = []
    base: Glyph | None = None  # The last glyph that is no script.
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        first, shift, host = part[0], 0.0, base
        if base and not _is_kerned_in(part, base) and -0.8 < (gap := result[-1].gap_to(first)) < MAX_SCRIPT_GAP:
            shift = _shift(part, base, turns)
            first.space = Space.NONE if shift and gap < LETTER_GAP else first.space
        if not shift and following and (not base or first.space) and part[-1].gap_to(following[0]) < 2 * MAX_SCRIPT_GAP:
            host = following[0]
            shift = max(_shift(part, host, turns), 0)  # Such as the mark that opens a footnote.
        if shift and following and following[0].text == "⁄":  # A fraction, which must not join its whole number.
            first.space = Space.TYPED if result and result[-1].text.isdigit() else first.space
            result += part
        elif shift and host:
            if not result and following and part[-1].gap_to(following[0]) > 0.05:
                following[0].space = Space.TYPED
            text, box = (superscript if shift > 0 else subscript)(text_of(part)), union(glyph.box for glyph in part)
            result.append(replace(first, text=text, box=box, source=host.source))
        else:
            result += part
            base = part[-1]
    return result


def _shift(part: list[Glyph], host: Glyph, turns: int) -> float:
    """Return how far small text stands above its host's baseline, or zero if it is no script."""
    text = part[0].source
    shift = (text.baseline(turns) - host.source.baseline(turns)) / host.size
    is_small = MIN_SCRIPT_SIZE <= part[0].size / host.size <= MAX_SCRIPT_SIZE and len(part) <= MAX_SCRIPT_LENGTH
    is_shifted = not LOWERED < shift < RAISED and abs(shift) < MAX_SHIFT
    # A scan's text layer has sizes and baselines by chance, and a symbol's font has its own.
    is_typeset = text.opacity and text.angle == host.source.angle and host.text not in "•◦▪■●○☐☒"
    return shift if is_small and is_shifted and is_typeset else 0


def _is_kerned_in(part: list[Glyph], host: Glyph) -> bool:
    """Return whether a small capital is set into the letter before it, as in the logo of LaTeX."""
    return len(part) == 1 and part[0].text.isupper() and host.gap_to(part[0]) < -0.2


def _middle(glyph: Glyph) -> float:
    return (glyph.box.left + glyph.box.right) / 2
