"""Renders part of a page, to see what the page's objects alone cannot tell."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pdf.objects import TextObject

MAX_PIXELS = 8_000_000
MAX_SIDE = 100_000
DARK = 140  # Lightness, of 255.
# The least difference in a colour channel that can be read, on a light ground and on a dark one.
LIGHT_CONTRAST, DARK_CONTRAST = 16, 56


class Rendering:
    """An area of a page with its annotations, in the page's own coordinates."""

    def __init__(self, page: pdfium.PdfPage, area: Rectangle, scale: float, is_grey: bool = False) -> None:
        self.frame = frame = Rectangle(*page.get_bbox())
        area = area.grown(2).within(frame)
        scale = min(scale, math.sqrt(MAX_PIXELS / max(area.area, 1)), MAX_SIDE / max(frame.width, frame.height, 1))
        width, height = math.ceil(frame.width * scale), math.ceil(frame.height * scale)
        self.across, self.down = width / (frame.width or 1), height / (frame.height or 1)
        self.x, self.y = int((area.left - frame.left) * self.across), int((frame.top - area.top) * self.down)
        size = int(area.width * self.across) + 1, int(area.height * self.down) + 1
        bitmap = pdfium.PdfBitmap.new_native(*size, raw.FPDFBitmap_Gray if is_grey else raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        turns = -page.get_rotation() // 90 % 4
        raw.FPDF_RenderPageBitmap(bitmap, page, -self.x, -self.y, width, height, turns, raw.FPDF_ANNOT)
        self.pixels: NDArray[np.uint8] = bitmap.to_numpy().copy()
        bitmap.close()

    def __getitem__(self, box: Rectangle) -> NDArray[np.uint8]:
        left, right = (round((x - self.frame.left) * self.across) - self.x for x in (box.left, box.right))
        top, bottom = (round((self.frame.top - y) * self.down) - self.y for y in (box.top, box.bottom))
        return self.pixels[max(top, 0) : max(bottom, top + 1, 0), max(left, 0) : max(right, left + 1, 0)]

    def is_black(self, box: Rectangle) -> bool:
        """Return whether the box is evenly dark, but for specks. The rendering must be grey."""
        values = np.sort(self[box], axis=None)
        if not values.size:
            return False
        darkest, lightest = int(values[values.size // 20]), int(values[-1 - values.size // 25])
        return lightest < DARK and lightest - darkest < DARK_CONTRAST

    def is_blank(self, box: Rectangle) -> bool:
        values = self[box]
        return not values.size or int(values.max()) - int(values.min()) < 2 * LIGHT_CONTRAST


@contextmanager
def switched_off(texts: Iterable[TextObject]) -> Iterator[None]:
    """Leave text objects out of what is rendered."""
    handles = [text.handle for text in texts]
    for handle in handles:
        raw.FPDFPageObj_SetIsActive(handle, False)
    try:
        yield
    finally:
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, True)
