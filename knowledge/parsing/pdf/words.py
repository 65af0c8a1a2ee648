"""Gathers upright glyphs into lines and words."""

import math
from dataclasses import replace
from itertools import groupby, pairwise

from knowledge.parsing.pages.lines import CELL_GAP, LINE_END_HYPHENS
from knowledge.parsing.pages.page import Rectangle, Word, union
from knowledge.parsing.pdf.bidi import in_logical_order, in_visual_order
from knowledge.parsing.pdf.cell_edges import Edges
from knowledge.parsing.pdf.glyphs import LETTER_GAP, Glyph, Space, text_of
from knowledge.parsing.pdf.spacing import mend_spaces

MAX_SKEW = 20  # Degrees.
MIN_JUMP = 0.06  # Of a glyph's height. Two cells may stand as close as this.
_HYPHENS = (*LINE_END_HYPHENS, "-")


def lines_of(glyphs: list[Glyph]) -> list[list[Glyph]]:
    lines = [glyphs[:1]] if glyphs else []
    for previous, glyph in pairwise(glyphs):
        box, before = glyph.box, previous.box
        if glyph.space or glyph.source is not previous.source or previous.text in _HYPHENS:
            is_level = (box.top == before.top and box.bottom == before.bottom) or before.is_level_with(box)
            if glyph.space == Space.BREAK:
                is_joined = is_level and abs(box.left - before.right) < LETTER_GAP * box.height
                glyph.space = Space.NONE if is_joined else Space.INFERRED
            # PDFium marks no break before a line of one character, so "30" above "7" would read as "307".
            is_below = box.top < before.centre[1] and glyph.text.isascii()
            if not is_level and (glyph.space or is_below or previous.text in _HYPHENS):
                lines.append([])
        lines[-1].append(glyph)
    return lines


def words_of(line: list[Glyph], cell_edges: Edges, rules: Edges) -> list[Word]:
    starts = [(0, False, False)]
    for index, (previous, glyph) in enumerate(pairwise(line), 1):
        box, source = glyph.box, glyph.source
        gap = (box.left - previous.box.right) / (box.top - box.bottom or 1)
        opens_cell = is_placed = False
        if source is not previous.source:
            opens_cell = not source.font.is_monospaced and cell_edges.part(previous, glyph)
            is_placed = glyph.space != Space.TYPED and (gap > MIN_JUMP or rules.part(previous, glyph))
        if (
            glyph.space
            or opens_cell
            or is_placed
            or gap > LETTER_GAP
            or glyph.link != previous.link
            or source.font.is_monospaced != previous.source.font.is_monospaced
        ):
            starts.append((index, is_placed or glyph.space == Space.INFERRED, opens_cell))
    ends = [*(start for start, _, _ in starts[1:]), len(line)]
    return [_word(line[start:end], *flags) for (start, *flags), end in zip(starts, ends, strict=True)]


def with_turned_phrases(glyphs: list[Glyph], turns: int) -> list[Glyph]:
    """Replace text that is set at an angle, such as a table's headers, by one glyph for each phrase."""
    angles = {glyph.source.angle for glyph in glyphs}
    turned = {angle for angle in angles if MAX_SKEW < (angle + 90 * turns) % 360 < 360 - MAX_SKEW}
    if not turned:
        return glyphs
    result: list[Glyph] = []
    for angle, members in groupby(glyphs, key=lambda glyph: glyph.source.angle):
        part = list(members)
        result += phrases_at_angle(part, angle + 90 * turns) if angle in turned else part
    return result


def phrases_at_angle(glyphs: list[Glyph], angle: int) -> list[Glyph]:
    """Return one glyph for each phrase of text that runs at this angle."""
    boxes = {replace(glyph, box=_levelled(glyph, angle)): glyph.box for glyph in glyphs}
    lines = lines_of(list(boxes))
    mend_spaces(lines)
    lines = [in_logical_order(in_visual_order(line), False) for line in lines]
    phrases: list[list[Glyph]] = []
    for line in lines:
        for index, glyph in enumerate(line):
            if not index or line[index - 1].gap_to(glyph) > CELL_GAP:
                phrases.append([])
            phrases[-1].append(glyph)
    return [
        replace(phrase[0], text=text_of(phrase), box=union(boxes[glyph] for glyph in phrase), space=Space.TYPED)
        for phrase in phrases
    ]


def _levelled(glyph: Glyph, angle: int) -> Rectangle:
    """Return the glyph's box on a page that is turned until its text is level."""
    if angle % 90 == 0:
        return glyph.box.turned(-angle // 90)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    (x, y), height = glyph.box.centre, 1.1 * glyph.size
    width = max((glyph.box.width + glyph.box.height) / (abs(cos) + abs(sin)) - height, 0.2 * glyph.size)
    x, y = x * cos + y * sin, y * cos - x * sin
    return Rectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _word(glyphs: list[Glyph], is_placed: bool, opens_cell: bool) -> Word:
    first, text = glyphs[0], "".join([glyph.text for glyph in glyphs])
    font, box = first.source.font, union([glyph.box for glyph in glyphs])
    is_code = font.is_monospaced and first.source.opacity > 0  # A scan's text layer may have any font.
    return Word(text, box, first.size, font.is_bold, bool(first.space), is_code, first.link, is_placed, opens_cell)
