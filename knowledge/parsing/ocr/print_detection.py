"""Tells a picture with print on it from a photograph or a logo, much faster than OCR does, and in any script."""

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

SIDES = (400, 1000, 2500)  # Pixels. Large letters are found at the first, and small print at the last.
WINDOW = 31  # Pixels. The ground is the mean of this square.
MIN_SIZE = 5  # Pixels.
# In grey levels, after the picture's are stretched to the whole range.
INK_STEP = 25  # From the ground.
MIN_CONTRAST = 60
MAX_UNEVENNESS = 0.15  # Of the ground around a letter, as a share of the letter's contrast.
MAX_MARKS = 1500


def has_print(image: Image.Image) -> bool:
    """Return whether there are marks of one height in a row, across or down, that stand out from a plain ground."""
    image = ImageOps.autocontrast(image)
    for factor in dict.fromkeys(-(-max(image.size) // side) for side in SIDES):
        pixels = np.asarray(image.reduce(factor), np.int16)
        ground = ndimage.uniform_filter(pixels, WINDOW)
        if _has_row_of_marks(pixels, ground) or _has_row_of_marks(-pixels, -ground):
            return True
    return False


def _has_row_of_marks(pixels: np.ndarray, ground: np.ndarray) -> bool:
    ink = pixels < ground - INK_STEP
    labels, _ = ndimage.label(ink, np.ones((3, 3)))
    places = ndimage.find_objects(labels)
    edges = np.array([(rows.start, rows.stop, columns.start, columns.stop) for rows, columns in places]).reshape(-1, 4)
    top, bottom, left, right = edges.T
    sized = np.flatnonzero(np.maximum(bottom - top, right - left) >= MIN_SIZE)
    strong = sized[np.isin(sized + 1, labels[pixels < ground - 1.5 * INK_STEP])][:MAX_MARKS]
    clear = ~ndimage.binary_dilation(ink)
    marks = [index for index in strong if _stands_out(pixels, clear, *edges[index])]
    top, bottom, left, right = edges[marks].reshape(-1, 4).T
    return _are_in_a_row(top, bottom, left, right) or _are_in_a_row(left, right, top, bottom)


def _stands_out(pixels: np.ndarray, clear: np.ndarray, top: int, bottom: int, left: int, right: int) -> bool:
    reach = min(max((bottom - top) // 2, 4), 12)
    around = np.s_[max(top - reach, 0) : bottom + reach, max(left - reach, 0) : right + reach]
    paper = np.sort(pixels[around][clear[around]])
    if not paper.size:
        return False
    contrast = paper[paper.size // 2] - pixels[top:bottom, left:right].min()
    unevenness = paper[paper.size * 9 // 10] - paper[paper.size // 3]
    return bool(contrast > MIN_CONTRAST and unevenness < MAX_UNEVENNESS * contrast)


def _are_in_a_row(top: np.ndarray, bottom: np.ndarray, left: np.ndarray, right: np.ndarray) -> bool:
    """Return whether some mark has another of about its height close before it and close after it."""
    height = (bottom - top)[:, None]
    overlap = np.minimum(bottom[:, None], bottom) - np.maximum(top[:, None], top)
    gap = left - right[:, None]
    is_next = (overlap > 0.5 * np.maximum(height, height.T)) & (gap > -0.2 * height) & (gap < 1.2 * height)
    return bool((is_next.any(axis=0) & is_next.any(axis=1)).any())
