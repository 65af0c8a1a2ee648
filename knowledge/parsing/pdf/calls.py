"""Helpers for PDFium's C interface."""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle

Colour = tuple[int, int, int]

_CHANNELS = [ctypes.c_uint() for _ in range(4)]
_EDGES = [ctypes.c_float() for _ in range(4)]


def wide_string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size + 2)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:size].decode("utf-16-le", errors="ignore").rstrip("\0")


def narrow_string(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0) + 1)
    getter(*arguments, buffer, len(buffer))
    return buffer.value.decode(errors="ignore")


def paint_of(item: Any, is_stroke: bool = False) -> tuple[Colour, float]:
    """Return the colour and opacity of an object's fill or stroke."""
    red, green, blue, alpha = _CHANNELS
    if not (raw.FPDFPageObj_GetStrokeColor if is_stroke else raw.FPDFPageObj_GetFillColor)(item, *_CHANNELS):
        return (0, 0, 0), 1.0
    return (red.value, green.value, blue.value), alpha.value / 255


def bounds_of(item: Any) -> Rectangle:
    """Return an object's bounds, in the coordinates of the page or form that holds it."""
    left, bottom, right, top = _EDGES
    raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    return Rectangle(left.value, bottom.value, right.value, top.value)


def lightness(colour: Colour) -> float:
    return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]
