"""Reads what lies on top of a page: links, strike-outs, filled-in values, and anything that may cover text."""

import sys
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle
from knowledge.parsing.pdf.appearances import Appearances
from knowledge.parsing.pdf.calls import narrow_string
from knowledge.parsing.pdf.forms import Field, read_field
from knowledge.parsing.pdf.objects import Shape
from knowledge.parsing.pdf.paths import around

PAGE_ANCHOR = "page={number}"
_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_SEE_THROUGH = {raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY, raw.FPDF_ANNOT_TEXT}


@dataclass
class Annotations:
    links: list[tuple[Rectangle, str]] = field(default_factory=list)
    strikes: list[Rectangle] = field(default_factory=list)
    covers: list[Shape] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    redactions: list[Rectangle] = field(default_factory=list)


def read_annotations(
    document: pdfium.PdfDocument, page: pdfium.PdfPage, number: int, appearances: Appearances
) -> Annotations:
    """Return the page's annotations, and black out on the loaded page what they mark for redaction."""
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            _add(found, document, page, annotation)
            if not raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN:
                appearances.draw_if_missing(page, number, index, annotation)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    for box in found.redactions:
        path = raw.FPDFPageObj_CreateNewRect(box.left, box.bottom, box.width, box.height)
        raw.FPDFPageObj_SetFillColor(path, 0, 0, 0, 255)
        raw.FPDFPath_SetDrawMode(path, raw.FPDF_FILLMODE_WINDING, False)
        raw.FPDFPage_InsertObject(page, path)
    return found


def _add(found: Annotations, document: pdfium.PdfDocument, page: pdfium.PdfPage, annotation: Any) -> None:
    subtype, edges = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, edges)
    box = around([(edges.left, edges.bottom), (edges.right, edges.top)])
    is_hidden = bool(raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN)
    if value := read_field(document, page, annotation, box, is_hidden):
        found.fields.append(value)
    if subtype == raw.FPDF_ANNOT_REDACT:
        found.redactions += _quadrilaterals(annotation) or [box]
    elif is_hidden or subtype in _SEE_THROUGH:
        return
    elif subtype == raw.FPDF_ANNOT_LINK:
        if target := _target(document, raw.FPDFAnnot_GetLink(annotation)):
            found.links += [(area, target) for area in _quadrilaterals(annotation) or [box]]
    elif subtype == raw.FPDF_ANNOT_STRIKEOUT:
        found.strikes += _quadrilaterals(annotation) or [box]
    else:
        found.covers += [Shape(sys.maxsize, area) for area in _quadrilaterals(annotation) or [box]]


def _quadrilaterals(annotation: Any) -> list[Rectangle]:
    corners, boxes = raw.FS_QUADPOINTSF(), list[Rectangle]()
    while raw.FPDFAnnot_GetAttachmentPoints(annotation, len(boxes), corners):
        boxes.append(around((getattr(corners, f"x{n}"), getattr(corners, f"y{n}")) for n in "1234"))
    return boxes


def _target(document: pdfium.PdfDocument, link: Any) -> str:
    action = raw.FPDFLink_GetAction(link)
    kind = raw.FPDFAction_GetType(action) if action else raw.PDFACTION_GOTO
    if kind == raw.PDFACTION_URI:
        return narrow_string(raw.FPDFAction_GetURIPath, document, action)
    if kind in (raw.PDFACTION_REMOTEGOTO, raw.PDFACTION_LAUNCH):
        return narrow_string(raw.FPDFAction_GetFilePath, action)
    destination = raw.FPDFLink_GetDest(document, link)
    index = raw.FPDFDest_GetDestPageIndex(document, destination) if destination else -1
    return "#" + PAGE_ANCHOR.format(number=index + 1) if index >= 0 else ""
