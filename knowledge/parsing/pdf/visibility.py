"""Finds the glyphs that a reader of the page does not see. Most pages raise no doubt, and are never rendered."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from statistics import median
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pdf.doubts import settle_doubts
from knowledge.parsing.pdf.glyphs import Glyph, Space, Unseen, read_glyphs
from knowledge.parsing.pdf.objects import Contents, TextObject
from knowledge.parsing.pdf.scans import check_text_layer, text_layer_of
from knowledge.parsing.pdf.surroundings import Surroundings

TINY = 2.05  # Points. Half of this where all the page's text is very small, as on a reduced drawing.


def glyphs_on(
    page: pdfium.PdfPage, contents: Contents, around: Surroundings, reads_hidden: bool
) -> tuple[pdfium.PdfTextPage, list[Glyph]]:
    """Return the page's text layer and its glyphs, with `unseen` set on those that are not visible."""
    layer = page.get_textpage()
    glyphs = read_glyphs(layer.raw, contents.texts)
    _mark_unseen(page, layer.raw, glyphs, contents, around)
    hidden = {glyph.source for glyph in glyphs if glyph.unseen in (Unseen.BEHIND, Unseen.LAYER)}
    hidden -= {glyph.source for glyph in glyphs if not glyph.unseen} if hidden else set()
    if not reads_hidden and _lie_under_text(hidden, contents):
        # PDFium drops a glyph that stands on a like one, so "80" typed over a hidden "50" would read as "8".
        for text in hidden:
            raw.FPDFPageObj_Transform(text.handle, 1, 0, 0, 1, 0, -1e5)
            del contents.texts[bytes(text.handle)]
        layer.close()
        layer, left_out = page.get_textpage(), [glyph for glyph in glyphs if glyph.source in hidden]
        glyphs = read_glyphs(layer.raw, contents.texts)
        _mark_unseen(page, layer.raw, glyphs, contents, around)
        shown = {_place(glyph) for glyph in glyphs if not glyph.unseen}
        glyphs += [replace(glyph, index=-1) for glyph in left_out if _place(glyph) not in shown]
    return layer, glyphs


def _lie_under_text(hidden: set[TextObject], contents: Contents) -> bool:
    others = np.array([text.box for text in contents.texts.values() if text not in hidden] if hidden else [])
    return bool(others.size) and any(
        (np.minimum(others[:, 2:], text.box[2:]) - np.maximum(others[:, :2], text.box[:2]) > 1).all(axis=1).any()
        for text in hidden
    )


def _place(glyph: Glyph) -> tuple[str, int, int]:
    return glyph.text, round(glyph.box.left), round(glyph.box.bottom)


def _mark_unseen(
    page: pdfium.PdfPage, layer: Any, glyphs: list[Glyph], contents: Contents, around: Surroundings
) -> None:
    """Set `unseen` on each glyph that is not visible. A scan's own text layer counts as visible."""
    scanned = text_layer_of(contents, around)
    doubted = around.overlaid | around.faint | around.under_scan
    doubted |= {text for text in contents.texts.values() if text.is_optional}
    clipped = {text for text in contents.texts.values() if text.clip}
    frame = contents.frame
    small = {text for text in contents.texts.values() if text.size < TINY}
    outer = {text for text in contents.texts.values() if not frame.encloses(text.box)}
    if not (glyphs and (suspects := doubted | clipped | small | outer | scanned)):
        return
    tiny = _tiny(small, glyphs) if small else set()
    in_doubt: dict[TextObject, list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        if (text := glyph.source) not in suspects:
            continue
        if text in outer and not frame.holds(*glyph.box.centre):
            glyph.unseen = Unseen.OUTSIDE
        elif text not in scanned:
            glyph.unseen = Unseen.INVISIBLE if not text.opacity else Unseen.TINY if text in tiny else None
            is_cut = text.clip is not None and not text.clip.holds(*glyph.box.centre)
            if text in around.overlaid or (not glyph.unseen and (is_cut or text in doubted)):
                in_doubt[text].append(glyph)
    if in_doubt:
        settle_doubts(page, layer, glyphs, in_doubt, contents, around)
    if layer_glyphs := [glyph for glyph in glyphs if glyph.source in scanned and not glyph.unseen]:
        check_text_layer(page, layer_glyphs, contents, around)
    _keep_words_whole(glyphs)


def _tiny(small: set[TextObject], glyphs: list[Glyph]) -> set[TextObject]:
    """Return the texts that are too small to see. A font that scales its own glyphs is judged by its tallest."""
    limit = TINY if median(glyph.size for glyph in glyphs) > 2 * TINY else TINY / 2
    legible = {(g.source.font, g.source.size) for g in glyphs if g.source in small and g.size >= limit}
    return {text for text in small if (text.font, text.size) not in legible}


def _keep_words_whole(glyphs: list[Glyph]) -> None:
    """Let a small sign follow the glyphs around it, and keep the rest of a word that an edge cuts: 1,250 is not 1,2."""
    stretches = [list(stretch) for _, stretch in groupby(glyphs, key=lambda glyph: glyph.unseen)]
    for before, stretch, after in zip(stretches, stretches[1:], [*stretches[2:], stretches[-1]], strict=False):
        first, unseen = stretch[0], before[-1].unseen
        if len(stretch) == 1 and first.text in ".,:'’-" and not first.space and after[0].unseen == unseen:
            first.unseen = unseen
        elif first.unseen in (Unseen.CLIPPED, Unseen.OUTSIDE) and not unseen:
            previous = before[-1]
            for glyph in stretch[:12]:
                if glyph.space > Space.BREAK or not previous.box.grown(1).within(glyph.box).area:
                    break
                glyph.unseen, previous = None, glyph
