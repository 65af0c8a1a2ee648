"""Helpers for PDFium's C interface."""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle

Colour = tuple[int, int, int]


def unchecked(function: Any) -> Callable[..., Any]:
    """Return a getter that skips ctypes' checks of its arguments, which cost more than the call does.

    It takes only integers, handles and `byref` pointers.
    """
    prototype: Any = ctypes.PYFUNCTYPE(function.restype)
    getter: Callable[..., Any] = prototype(ctypes.cast(function, ctypes.c_void_p).value)
    return getter


_CHANNELS, _EDGES = (ctypes.c_uint * 4)(), (ctypes.c_float * 4)()
_TO_CHANNELS, _TO_EDGES = ([ctypes.byref(array, 4 * index) for index in range(4)] for array in (_CHANNELS, _EDGES))
_get_fill, _get_stroke = unchecked(raw.FPDFPageObj_GetFillColor), unchecked(raw.FPDFPageObj_GetStrokeColor)
_get_bounds = unchecked(raw.FPDFPageObj_GetBounds)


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
    if not (_get_stroke if is_stroke else _get_fill)(item, *_TO_CHANNELS):
        return (0, 0, 0), 1.0
    red, green, blue, alpha = _CHANNELS[:]
    return (red, green, blue), alpha / 255


def bounds_of(item: Any) -> Rectangle:
    """Return an object's bounds, in the coordinates of the page or form that holds it."""
    _get_bounds(item, *_TO_EDGES)
    return Rectangle._make(_EDGES[:])


def lightness(colour: Colour) -> float:
    return 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]
