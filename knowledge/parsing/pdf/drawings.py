"""Reads a page's graphics: lines that may rule a table, and pictures that may hold words."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle

MAX_FORM_DEPTH = 8
MAX_SEGMENTS = 5000
MAX_SLANT = 1.0  # Points.


@dataclass
class Drawings:
    rules: list[Rectangle] = field(default_factory=list)
    pictures: list[Rectangle] = field(default_factory=list)
    curves: int = 0  # Many, on a page without text, are letters drawn as outlines.


def read_drawings(page: pdfium.PdfPage, turns: int) -> Drawings:
    drawings = Drawings()
    objects = (raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page)))
    _gather(drawings, objects, pdfium.PdfMatrix(), turns, 0)
    return drawings


def _gather(drawings: Drawings, objects: Iterator[Any], outer: pdfium.PdfMatrix, turns: int, depth: int) -> None:
    own = raw.FS_MATRIX()
    for item in objects:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_TEXT or not raw.FPDFPageObj_GetMatrix(item, own):
            continue
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            drawings.pictures.append(Rectangle(*matrix.on_rect(0, 0, 1, 1)).turned(turns))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            _trace(drawings, item, matrix, turns)
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_FORM_DEPTH:
            inner = [raw.FPDFFormObj_GetObject(item, index) for index in range(raw.FPDFFormObj_CountObjects(item))]
            _gather(drawings, iter(inner), matrix, turns, depth + 1)


def _trace(drawings: Drawings, path: Any, matrix: pdfium.PdfMatrix, turns: int) -> None:
    x, y, previous, outline = ctypes.c_float(), ctypes.c_float(), (0.0, 0.0), []
    for index in range(min(raw.FPDFPath_CountSegments(path), MAX_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point, kind = matrix.on_point(x.value, y.value), raw.FPDFPathSegment_GetType(segment)
        drawings.curves += kind == raw.FPDF_SEGMENT_BEZIERTO
        if kind == raw.FPDF_SEGMENT_LINETO:
            (left, right), (bottom, top) = map(sorted, zip(previous, point, strict=True))
            if min(right - left, top - bottom) <= MAX_SLANT < max(right - left, top - bottom):
                outline.append(Rectangle(left, bottom, right, top).turned(turns))
        previous = point
    if outline and _draws_lines(path, outline):
        drawings.rules += outline


def _draws_lines(path: Any, outline: list[Rectangle]) -> bool:
    """Return whether a path is a stroke, or a fill as thin as one. Word's shading of each line is neither."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    lengths = sorted(max(side.width, side.height) for side in outline)
    is_thin = len({side.width > side.height for side in outline}) == 1 or lengths[0] <= 3 or len(outline) > 4
    return bool(stroke.value or (fill.value and is_thin))
