"""Scanned pages: their invisible text layer, the boxes that black out parts of them, and OCR."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageDraw

from knowledge.parsing.ocr import DPI, STAMP_CHARACTERS, Recogniser, fitting_scale
from knowledge.parsing.pages.page import Page, Rectangle, union
from knowledge.parsing.pdf.calls import lightness
from knowledge.parsing.pdf.glyphs import Glyph, Unseen
from knowledge.parsing.pdf.objects import Contents, Shape, TextObject
from knowledge.parsing.pdf.pixels import DARK, DARK_CONTRAST, LIGHT_CONTRAST, Rendering, switched_off
from knowledge.parsing.pdf.surroundings import Surroundings

LARGE_PICTURE = 0.25  # Of the page.
MIN_OUTLINE_CURVES = 300  # With more, the page's letters may be drawn as shapes.
MIN_BOX_SIDE = 5.0  # Points.
SCALE = 1.5  # Pixels to a point. Enough to tell print from a black box or blank paper.


def text_layer_of(contents: Contents, around: Surroundings) -> set[TextObject]:
    """Return the texts that stand for drawn or scanned words: those that are invisible on them, or kept beneath."""
    invisible = {text for text in contents.texts.values() if not text.opacity}
    if contents.curves > MIN_OUTLINE_CURVES and len(invisible) == len(contents.texts):
        return invisible
    return (invisible & around.with_shape) | around.under_scan


def check_text_layer(page: pdfium.PdfPage, glyphs: list[Glyph], contents: Contents, around: Surroundings) -> None:
    """Mark the glyphs of a scan's text layer that stand where the page is black or blank."""
    area = union(glyph.box for glyph in glyphs)
    with switched_off(contents.texts.values()):
        scan = Rendering(page, area, SCALE, is_grey=True)
    words = [(word, union(glyph.box for glyph in word)) for word in _words(glyphs)]
    for word, box in words:
        if (pixels := scan[box]).size and (pixels < DARK).mean() > 0.25:
            black = [glyph for glyph in word if scan.is_black(_core(glyph.box))]
            for glyph in word if len(black) >= 0.4 * len(word) else black if len(black) > 1 else ():
                glyph.unseen = Unseen.COVERED
    words = [(word, box) for word, box in words if not word[0].unseen]
    # Text on or under a photograph stands for nothing in it.
    is_paper = 2 * sum(scan[box].size > 0 and scan[box].mean() > DARK for _, box in words) >= len(words)
    for _, members in groupby(words, key=lambda pair: round(pair[1].centre[1] / 4)):
        line = [(word, not is_paper or scan.is_blank(_core(box))) for word, box in members]
        # A layer seldom fits its picture exactly, so one word on blank paper proves nothing.
        length, printed = sum(len(word) for word, _ in line), sum(len(word) for word, is_blank in line if not is_blank)
        is_unprinted = printed < length / 3 and (length > 3 or not contents.pictures)
        for glyph in (glyph for word, is_blank in line if is_blank or is_unprinted for glyph in word):
            if glyph.source in around.overlaid or is_unprinted:
                glyph.unseen = Unseen.INVISIBLE if is_unprinted and not glyph.source.opacity else Unseen.BEHIND
    # A picture with transparent parts, such as a letterhead, leaves the text beneath it in view.
    if beneath := [glyph for glyph in glyphs if glyph.unseen and glyph.source.opacity]:
        shown = Rendering(page, area, SCALE, is_grey=True)
        for word in _words(beneath):
            box, least = union(glyph.box for glyph in word), LIGHT_CONTRAST
            if word[0].unseen == Unseen.COVERED:
                box, least = _core(box).within(box.grown(-1)), DARK_CONTRAST
            if np.abs(shown[box].astype(int) - scan[box]).max(initial=0) >= least:
                for glyph in word:
                    glyph.unseen = None


def has_unread_picture(page: Page, contents: Contents) -> bool:
    length = len(page.text)
    if not length:
        return bool(contents.pictures) or contents.curves > 0
    if length < STAMP_CHARACTERS and contents.curves > MIN_OUTLINE_CURVES:
        return True
    share = sum(picture.area for picture in contents.pictures) / max(page.frame.area, 1)
    if share < (LARGE_PICTURE if length >= STAMP_CHARACTERS else LARGE_PICTURE / 3):
        return False
    pictures = [picture.turned(page.turns) for picture in contents.pictures]
    words = [word for run in page.runs for word in run]
    covered = [word for word in words if any(picture.holds(*word.box.centre) for picture in pictures)]
    return sum(len(word.text) for word in covered) < STAMP_CHARACTERS


def black_boxes(source: pdfium.PdfPage, contents: Contents, covers: list[Shape]) -> list[Rectangle]:
    """Return the black boxes that are painted over a large picture, which still holds what was there."""
    scans = [s for s in contents.shapes if s.is_picture and s.box.area >= LARGE_PICTURE / 3 * contents.frame.area]
    boxes = [
        shape.box
        for shape in (*contents.shapes, *covers)
        if shape.is_filled
        and (shape.colour is None or lightness(shape.colour) < DARK / 2)
        and min(shape.box.width, shape.box.height) >= MIN_BOX_SIDE
        and any(scan.order < shape.order and scan.box.holds(*shape.box.centre) for scan in scans)
    ]
    if not boxes:
        return []
    shown = Rendering(source, union(boxes), SCALE, is_grey=True)
    return [box for box in dict.fromkeys(boxes) if shown.is_black(box.grown(-0.2 * min(box.width, box.height)))]


def recognised(
    source: pdfium.PdfPage, page: Page, boxes: list[Rectangle], recogniser: Recogniser, is_garbled: bool
) -> Page:
    """Return the page with the words that OCR finds on it, as it looks with its annotations."""
    scale = fitting_scale(DPI / 72, page.frame.width, page.frame.height)
    rotation = -(90 * page.turns + source.get_rotation()) % 360
    image: Image.Image = source.render(scale, rotation, grayscale=True, may_draw_forms=False).to_pil().copy()
    for box in boxes:  # OCR would take a black box for letters, or for a table's rules.
        left, bottom, right, top = box.turned(page.turns).grown(0.5)
        edges = (left - page.frame.left, page.frame.top - top, right - page.frame.left, page.frame.top - bottom)
        ImageDraw.Draw(image).rectangle([edge * scale for edge in edges], fill="white")
    return recogniser.add_to(page, image, is_garbled)


def _words(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    word: list[Glyph] = []
    for glyph in glyphs:
        if word and (glyph.space or not word[-1].box.grown(2).within(glyph.box).area):
            yield word
            word = []
        word.append(glyph)
    yield word


def _core(box: Rectangle) -> Rectangle:
    """Return the middle of a box's height, and no less width than would take in both a stroke and the paper by it."""
    (x, y), reach = box.centre, 0.25 * box.height
    return Rectangle(min(box.left, x - reach), y - reach, max(box.right, x + reach), y + reach)
