"""Removes a table's lines and dark headers from a picture, since they make Tesseract skip its cells."""

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from knowledge.parsing.pages.page import Rectangle

INK, DARK = 200, 140  # Grey levels, from 0 for black.


def without_rules(image: Image.Image) -> tuple[Image.Image, list[Rectangle]]:
    """Return the cleaned picture, and the lines that it had, in the coordinates of `OcrWord.box`."""
    pixels = np.array(ImageOps.autocontrast(image))
    length, thickness = max(max(image.size) // 25, 90) | 1, max(max(image.size) // 300, 7) | 1
    rules = _invert_dark_bands(pixels, length, thickness)
    # Shaded cells and shadows become white, since Tesseract tells ink from paper by one threshold.
    paper = np.maximum(ndimage.grey_closing(pixels, size=5 * thickness), DARK // 2)
    pixels = np.minimum(pixels * (255 / paper.astype(np.float32)), 255).astype(np.uint8)
    ink = pixels < INK
    solid = _opening(_opening(ink, thickness, 0), thickness, 1)
    for axis in (0, 1):
        lines = _opening(ink & ~solid, length, axis)
        beside = _dilation(lines, 7, 1 - axis) & ~_dilation(lines, 3, 1 - axis)
        labels, _ = ndimage.label(lines)
        for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
            around = np.s_[max(rows.start - 3, 0) : rows.stop + 3, max(columns.start - 3, 0) : columns.stop + 3]
            # In small print the feet of the letters run together, but a rule has paper on both sides.
            if beside[around].any() and ink[around][beside[around]].mean() < 0.2:
                pixels[around][_dilation(labels[around] == number, 3, 1 - axis)] = 255
                box = Rectangle(columns.start, -rows.stop, columns.stop, -rows.start)
                x, y = box.centre
                rules.append(box._replace(bottom=y, top=y) if axis else box._replace(left=x, right=x))
    return Image.fromarray(pixels), rules


def is_mostly_paper(image: Image.Image) -> bool:
    return sum(image.histogram()[:INK]) < 0.15 * image.width * image.height


def unread_share(image: Image.Image, words: list[Rectangle]) -> float:
    """Return the share of a picture's ink that is outside the words that were read."""
    ink = np.array(image) < DARK
    total = ink.sum()
    _erase(ink, words)
    return float(ink.sum() / max(total, 1))


def _erase(ink: np.ndarray, words: list[Rectangle]) -> None:
    for left, bottom, right, top in (map(int, box) for box in words):
        ink[max(-top - 3, 0) : -bottom + 3, max(left - 3, 0) : right + 3] = False


def has_unread_letters(image: Image.Image, words: list[Rectangle]) -> bool:
    """Return whether marks of a letter's size are left, level with words that were read."""
    ink, is_line = np.array(image) < DARK, np.zeros(image.height, bool)
    _erase(ink, words)
    for box in words:
        is_line[-int(box.top) : -int(box.bottom)] = True
    usual = np.median([box.height for box in words])
    return any(
        0.5 < (rows.stop - rows.start) / usual < 1.5 and is_line[(rows.start + rows.stop) // 2]
        for rows, _ in ndimage.find_objects(ndimage.label(ink)[0])
    )


def _invert_dark_bands(pixels: np.ndarray, length: int, thickness: int) -> list[Rectangle]:
    dark, edges = pixels < DARK, []
    labels, _ = ndimage.label(_opening(_opening(dark, thickness, 0), thickness, 1))
    for rows, columns in ndimage.find_objects(labels):
        band = pixels[rows, columns]
        if band.shape[1] > length and band.shape[0] > 4 * thickness and dark[rows, columns].mean() > 0.7:
            ground = float(np.median(band))
            pixels[rows, columns] = 255 - np.clip((band - ground) * 255 / (255 - ground), 0, 255)
            box = Rectangle(columns.start, -rows.stop, columns.stop, -rows.start)
            edges += [box._replace(top=box.bottom), box._replace(bottom=box.top)]
            edges += [box._replace(right=box.left), box._replace(left=box.right)]
    return edges


def _opening(mask: np.ndarray, size: int, axis: int) -> np.ndarray:
    """Keep only the runs of at least `size` pixels along `axis`."""
    return _dilation(~_dilation(~mask, size, axis), size, axis)


def _dilation(mask: np.ndarray, size: int, axis: int) -> np.ndarray:
    """Dilate by an odd `size` along `axis`. SciPy's `maximum_filter1d` converts to floats, and is far slower."""
    wide, reach = mask.copy().swapaxes(0, axis), 0
    while step := min(reach + 1, size // 2 - reach):
        before = wide.copy(order="K")
        wide[step:] |= before[:-step]
        wide[:-step] |= before[step:]
        reach += step
    return wide.swapaxes(0, axis)
