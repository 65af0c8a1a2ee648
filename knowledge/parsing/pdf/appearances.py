"""Draws the lines and polygons that have no stored appearance, which other viewers show and PDFium does not."""

import ctypes
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

MAX_VERTICES = 5000
_KINDS = (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_POLYLINE)


class _Style(NamedTuple):
    width: float = 1.0
    is_stroked: bool = True
    is_filled: bool = True


class Appearances:
    """Those that one file lacks."""

    def __init__(self, file: Path | IO[bytes]) -> None:
        self.file = file

    def draw_if_missing(self, page: pdfium.PdfPage, number: int, index: int, annotation: Any) -> None:
        """Add a path for such an annotation to the loaded page, above all that is there."""
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype not in _KINDS or raw.FPDFAnnot_HasKey(annotation, b"AP") or len(points := _points(annotation)) < 2:
            return
        style, is_closed = self._style(number, index), subtype == raw.FPDF_ANNOT_POLYGON
        is_filled = is_closed and style.is_filled and raw.FPDFAnnot_HasKey(annotation, b"IC")
        path = raw.FPDFPageObj_CreateNewPath(*points[0])
        for point in points[1:]:
            raw.FPDFPath_LineTo(path, *point)
        if is_closed:
            raw.FPDFPath_Close(path)
        raw.FPDFPageObj_SetFillColor(path, *_paint(annotation, raw.FPDFANNOT_COLORTYPE_InteriorColor))
        raw.FPDFPageObj_SetStrokeColor(path, *_paint(annotation, raw.FPDFANNOT_COLORTYPE_Color))
        raw.FPDFPageObj_SetStrokeWidth(path, style.width)
        raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_WINDING if is_filled else 0, style.is_stroked)
        raw.FPDFPage_InsertObject(page, path)

    def _style(self, number: int, index: int) -> _Style:
        """Return what PDFium has no call for: the border's width, and whether a colour is the transparent one."""
        try:
            entries = self._pages[number - 1]["/Annots"][index].get_object()
            own = {key: entries[key] for key in ("/BS", "/Border", "/C", "/IC") if key in entries}
            width = float(own["/BS"].get("/W", 1) if "/BS" in own else own.get("/Border", (0, 0, 1))[2])
            return _Style(width, width > 0 and own.get("/C") != [], bool(own.get("/IC")))
        except Exception:  # pypdf raises all kinds of errors for a damaged file, which PDFium may still read.
            return _Style()

    @cached_property
    def _pages(self) -> Any:
        import pypdf  # Few files need it.

        try:
            return pypdf.PdfReader(self.file).pages
        except Exception:  # As above. The file is not tried again for each annotation.
            return []


def _points(annotation: Any) -> list[tuple[float, float]]:
    start, end = raw.FS_POINTF(), raw.FS_POINTF()
    if raw.FPDFAnnot_GetLine(annotation, start, end):
        return [(start.x, start.y), (end.x, end.y)]
    if (count := raw.FPDFAnnot_GetVertices(annotation, None, 0)) > MAX_VERTICES:
        return []
    vertices = (raw.FS_POINTF * count)()
    raw.FPDFAnnot_GetVertices(annotation, vertices, count)
    return [(vertex.x, vertex.y) for vertex in vertices]


def _paint(annotation: Any, kind: int) -> list[int]:
    """Return red, green, blue and opacity."""
    channels = [ctypes.c_uint() for _ in range(4)]
    raw.FPDFAnnot_GetColor(annotation, kind, *channels)
    return [channel.value for channel in channels]
