"""Compares each text object with the shapes above and below it, to find those that may not be visible."""

from dataclasses import dataclass, field

import numpy as np

from knowledge.parsing.pdf.calls import lightness
from knowledge.parsing.pdf.objects import Contents, Shape, TextObject
from knowledge.parsing.pdf.pixels import DARK

CLEAR_CONTRAST = 64  # In a colour channel. With less, only the rendered page can tell.
MIN_SIDE = 2.0  # Points. A thinner shape is a rule.
MIN_OPACITY = 0.5  # Of a shape that can hide text.
BACKGROUND = 0.25  # Of the page. Dark text on a picture this large is taken to be legible.
WHOLE_PAGE = 0.7


@dataclass
class Surroundings:
    overlaid: set[TextObject] = field(default_factory=set)  # Something is painted over some of it.
    faint: set[TextObject] = field(default_factory=set)  # It may have the colour of its ground.
    on_dark: set[TextObject] = field(default_factory=set)  # Its ground may be dark.
    with_shape: set[TextObject] = field(default_factory=set)  # A picture or a filled path is above or below it.
    under_scan: set[TextObject] = field(default_factory=set)  # A picture of the whole page is painted over it.


def survey(contents: Contents, covers: list[Shape]) -> Surroundings:
    """Return how the texts stand to the page's shapes, and to `covers`, which are above them all."""
    texts = list(contents.texts.values())
    if not texts:
        return Surroundings()
    table = np.array([(*text.box, text.order, text.opacity, *text.colour) for text in texts])
    (left, bottom, right, top, order, opacity), colours = table.T[:6], table[:, 6:]
    least_side = 0.3 * np.minimum(right - left, top - bottom)
    is_faint = (255 - colours).max(axis=1) * opacity < CLEAR_CONTRAST
    is_dark = (colours.max(axis=1) < 128) & (opacity > MIN_OPACITY)
    is_overlaid, is_on_dark, is_with_shape, is_under_scan = np.zeros((4, len(texts)), dtype=bool)
    for shape in (*contents.shapes, *covers):
        box = shape.box
        if not shape.is_filled or shape.opacity < MIN_OPACITY or min(box.width, box.height) < MIN_SIDE:
            continue
        across = np.minimum(right, box.right) - np.maximum(left, box.left)
        down = np.minimum(top, box.top) - np.maximum(bottom, box.bottom)
        meets = np.minimum(across, down) > least_side
        if not meets.any():
            continue
        share, is_above = box.area / max(contents.frame.area, 1), order > shape.order
        under, on = meets & ~is_above, meets & is_above
        is_with_shape |= meets
        if shape.is_picture and share >= WHOLE_PAGE:
            is_under_scan |= under
        else:
            is_overlaid |= under
        if shape.colour is None:
            is_faint |= on & ~is_dark if share >= BACKGROUND else on
            is_on_dark |= on
            continue
        blends = np.abs(colours[on] - shape.colour).max(axis=1) * opacity[on] < CLEAR_CONTRAST
        is_inside = (across[on] >= (right - left)[on] - 1) & (down[on] >= (top - bottom)[on] - 1) & shape.is_plain
        is_faint[on] = blends | (is_faint[on] & ~is_inside)
        is_on_dark |= on & (lightness(shape.colour) < DARK)
    flags = (is_overlaid, is_faint, is_on_dark, is_with_shape, is_under_scan)
    return Surroundings(*({texts[index] for index in np.flatnonzero(flag)} for flag in flags))
