"""Reads the outline of a drawn path, and of the area that an object is clipped to."""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pdf.calls import unchecked

MAX_SEGMENTS = 5000
MAX_CLIP_SEGMENTS = 64  # A more intricate clip is not followed.
MAX_SLANT = 1.0  # Points.
NOWHERE = Rectangle(0, 0, 0, 0)
_get_clip = unchecked(raw.FPDFPageObj_GetClipPath)
_count_clip_paths = unchecked(raw.FPDFClipPath_CountPaths)
_get_segment = unchecked(raw.FPDFPath_GetPathSegment)
_get_segment_type = unchecked(raw.FPDFPathSegment_GetType)


@dataclass(slots=True)
class Outline:
    sides: list[Rectangle] = field(default_factory=list)  # The level and upright lines.
    slants: int = 0
    curves: int = 0

    @property
    def is_rectangle(self) -> bool:
        return 3 <= len(self.sides) <= 4 and not self.slants and not self.curves

    @property
    def is_thin(self) -> bool:
        """Return whether, when filled, it looks like lines. Word's shading of each line of text does not."""
        shortest = min(max(side.width, side.height) for side in self.sides)
        return len({side.width > side.height for side in self.sides}) == 1 or shortest <= 3 or len(self.sides) > 4


def trace(path: Any, matrix: pdfium.PdfMatrix) -> Outline:
    x, y, previous, outline = ctypes.c_float(), ctypes.c_float(), (0.0, 0.0), Outline()
    for index in range(min(raw.FPDFPath_CountSegments(path), MAX_SEGMENTS)):
        segment = _get_segment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point, kind = matrix.on_point(x.value, y.value), _get_segment_type(segment)
        outline.curves += kind == raw.FPDF_SEGMENT_BEZIERTO
        if kind == raw.FPDF_SEGMENT_LINETO:
            width, height = abs(point[0] - previous[0]), abs(point[1] - previous[1])
            if min(width, height) > MAX_SLANT:
                outline.slants += 1
            elif max(width, height) > MAX_SLANT:
                outline.sides.append(around((previous, point)))
        previous = point
    return outline


def clip_of(item: Any, matrix: pdfium.PdfMatrix, outer: Rectangle) -> Rectangle:
    """Return the part of `outer` that an object's clip leaves, or an empty box if that is hard to tell."""
    clip = _get_clip(item)
    for path in range(_count_clip_paths(clip)):
        count = raw.FPDFClipPath_CountPathSegments(clip, path)
        if not 0 < count <= MAX_CLIP_SEGMENTS:
            return NOWHERE
        x, y, points = ctypes.c_float(), ctypes.c_float(), []
        for index in range(count):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
            points.append(matrix.on_point(x.value, y.value))
        outer = outer.within(around(points))
    return outer


def around(points: Iterable[tuple[float, float]]) -> Rectangle:
    xs, ys = zip(*points, strict=True)
    return Rectangle(min(xs), min(ys), max(xs), max(ys))
