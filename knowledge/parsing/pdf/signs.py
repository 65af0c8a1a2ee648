"""Tells which way a comparison sign points in right-to-left text, where files and PDFium both may mirror it."""

import pypdfium2 as pdfium

from knowledge.parsing.pages.lines import RIGHT_TO_LEFT
from knowledge.parsing.pages.page import union
from knowledge.parsing.pdf.glyphs import Glyph
from knowledge.parsing.pdf.pixels import Rendering

MIRRORED = {"<": ">", ">": "<", "≤": "≥", "≥": "≤"}


def set_signs_as_drawn(page: pdfium.PdfPage, glyphs: list[Glyph]) -> None:
    signs = [glyph for glyph in glyphs if glyph.text in MIRRORED and not glyph.source.angle]
    if not signs or not any(RIGHT_TO_LEFT.match(glyph.text) for glyph in glyphs):
        return
    shown = Rendering(page, union(sign.box for sign in signs), 4, is_grey=True)
    for sign in signs:
        if shown.is_blank(sign.box):
            continue
        pixels = shown[sign.box].astype(int)
        change = abs(pixels - pixels[0, 0])
        ink = change > change.max() / 2
        tips = ink[ink.any(axis=1).argmax()].nonzero()[0]  # The highest ink is at the open end.
        if (tips.mean() > ink.shape[1] / 2) != (sign.text in "<≤"):
            sign.text = MIRRORED[sign.text]
