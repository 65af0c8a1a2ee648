"""Renders a page with and without the text in doubt. A glyph that changes no pixels is not seen, whatever the cause."""

import ctypes
from collections import defaultdict
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pdf.glyphs import Glyph, Unseen
from knowledge.parsing.pdf.objects import Contents, TextObject
from knowledge.parsing.pdf.pixels import DARK, DARK_CONTRAST, LIGHT_CONTRAST, Rendering, switched_off
from knowledge.parsing.pdf.surroundings import Surroundings

GLYPH_PIXELS = 28  # The size at which text is rendered.
MAX_RENDERINGS = 6
MIN_SHOWN = 0.45  # Of a glyph's height and width.
_BY_RENDERING = (Unseen.COVERED, Unseen.BEHIND, Unseen.CLIPPED)


def settle_doubts(
    page: pdfium.PdfPage,
    layer: Any,
    glyphs: list[Glyph],
    in_doubt: dict[TextObject, list[Glyph]],
    contents: Contents,
    around: Surroundings,
) -> None:
    """Set `unseen` on those of the glyphs in doubt that do not show, and remove their spare copies from `glyphs`."""
    # PDFium gives no glyphs for text that is drawn a second time, and that copy would show through.
    copies = set(contents.texts.values()) - {glyph.source for glyph in glyphs}
    _settle(page, layer, in_doubt, _apart(list(in_doubt)), copies, around)
    repeats, twins = _repeats(glyphs), defaultdict(list)
    # Where no copy was seen, each may have hidden the other.
    for same in repeats:
        for glyph in same if all(glyph.unseen in _BY_RENDERING for glyph in same) else ():
            glyph.unseen = None
            twins[glyph.source].append(glyph)
    if twins:
        _settle(page, layer, twins, [list(twins)], copies, around)
    spare = {glyph for same in repeats for glyph in sorted(same, key=lambda glyph: bool(glyph.unseen))[1:]}
    glyphs[:] = [glyph for glyph in glyphs if glyph not in spare]


def _settle(
    page: pdfium.PdfPage,
    layer: Any,
    in_doubt: dict[TextObject, list[Glyph]],
    batches: list[list[TextObject]],
    copies: set[TextObject],
    around: Surroundings,
) -> None:
    area = union(text.box for text in in_doubt)
    scale = min(max(GLYPH_PIXELS / min(glyphs[0].size for glyphs in in_doubt.values()), 1), 4)
    shown = Rendering(page, area, scale)
    for batch in batches:
        with switched_off([*batch, *copies]):
            ground = Rendering(page, area, scale)
        for text in batch:
            for glyph in in_doubt[text]:
                box = _ink_box(layer, glyph)
                if not (behind := ground[box]).size:
                    continue
                if glyph.unseen:
                    glyph.unseen = Unseen.COVERED if _is_dark(ground, glyph.box) else glyph.unseen
                elif not _shows(glyph, np.abs(shown[box].astype(np.int16) - behind).max(axis=2), ground):
                    glyph.unseen = _cause(text, _is_dark(ground, glyph.box), around)


def _apart(texts: list[TextObject]) -> list[list[TextObject]]:
    """Divide texts into batches within which none lies on another, so that each changed pixel has one cause."""
    texts = sorted(texts, key=lambda text: text.box.top)
    boxes = np.array([text.box for text in texts])
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    numbers = np.zeros(len(texts), dtype=int)
    for index, (box, lowest) in enumerate(zip(boxes, np.searchsorted(boxes[:, 3], boxes[:, 1]), strict=True)):
        level = slice(lowest, index)
        sides = np.minimum(boxes[level, 2:], box[2:]) - np.maximum(boxes[level, :2], box[:2])
        lies_on = np.maximum(sides, 0).prod(axis=1) > 0.3 * np.minimum(areas[level], areas[index])
        taken = set(numbers[level][lies_on])
        numbers[index] = next((number for number in range(MAX_RENDERINGS) if number not in taken), 0)
    return [[texts[index] for index in np.flatnonzero(numbers == number)] for number in np.unique(numbers)]


def _repeats(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Return each set of like glyphs that are drawn in one place, as in a printer driver's bands, and not all seen."""
    unseen = {glyph.text for glyph in glyphs if glyph.unseen}
    rows: dict[tuple[str, int], list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        if glyph.text in unseen and glyph.source.opacity:
            rows[glyph.text, round(glyph.box.bottom / 3)].append(glyph)
    found: list[list[Glyph]] = []
    for row in rows.values():
        for index, glyph in enumerate(sorted(row, key=lambda glyph: glyph.box.left)):
            if not index or glyph.box.left - found[-1][0].box.left > 0.1 * glyph.size:
                found.append([])
            found[-1].append(glyph)
    return [same for same in found if len(same) > 1 and any(glyph.unseen for glyph in same)]


def _is_dark(ground: Rendering, box: Rectangle) -> bool:
    """Return whether most of the middle of a glyph's box is dark, and not just the strokes of other text."""
    pixels = ground[box._replace(bottom=box.bottom + box.height / 3, top=box.top - box.height / 3)]
    return bool(pixels.size) and ((pixels @ (0.11, 0.59, 0.3)) < DARK).mean() > 0.75


def _ink_box(layer: Any, glyph: Glyph) -> Rectangle:
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    raw.FPDFText_GetCharBox(layer, glyph.index, left, right, bottom, top)
    box = Rectangle(left.value, bottom.value, right.value, top.value)
    return box if min(box.width, box.height) > 0.02 * glyph.size else glyph.box


def _shows(glyph: Glyph, change: np.ndarray, ground: Rendering) -> bool:
    """Return whether a glyph changes the page enough to be read, and not just at a tip that a box leaves bare."""
    peak = change.max()
    if peak < LIGHT_CONTRAST or (peak < DARK_CONTRAST and _is_dark(ground, glyph.box)):
        return False
    ink, enough = change > peak / 5, 0.35 * glyph.size * ground.down
    lines = (ink.any(axis=0), ink.any(axis=1))
    return not glyph.text.isalnum() or all(line.sum() >= min(MIN_SHOWN * len(line), enough) for line in lines)


def _cause(text: TextObject, is_dark: bool, around: Surroundings) -> Unseen:
    if text in around.overlaid or text in around.under_scan:
        return Unseen.COVERED if is_dark else Unseen.BEHIND
    if text in around.faint and is_dark:
        return Unseen.COVERED
    if text in around.faint:
        return Unseen.FAINT
    return Unseen.CLIPPED if text.clip else Unseen.LAYER
