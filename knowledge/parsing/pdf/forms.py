"""Reads what people filled in or typed onto a page, which is kept in annotations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.inline import TICKED, UNTICKED
from knowledge.parsing.pages.page import Rectangle, union
from knowledge.parsing.pdf.calls import lightness, wide_string
from knowledge.parsing.pdf.glyphs import Unseen
from knowledge.parsing.pdf.objects import Shape
from knowledge.parsing.pdf.pixels import DARK, Rendering

TYPED_SIZE = 10.0


@dataclass
class Field:
    text: str
    box: Rectangle
    unseen: Unseen | None = None


def read_field(
    document: pdfium.PdfDocument, page: pdfium.PdfPage, annotation: Any, box: Rectangle, is_hidden: bool
) -> Field | None:
    if not (text := _value(document.formenv, annotation).strip()):
        return None
    shown = box.within(Rectangle(*page.get_bbox()))
    is_hidden = is_hidden or min(shown.width, shown.height) <= 2
    if is_hidden or (raw.FPDFAnnot_HasKey(annotation, b"OC") and not _is_drawn(page, annotation, box)):
        return Field(text, box, Unseen.FIELD)
    return Field(text, box)


def mark_covered(page: pdfium.PdfPage, fields: list[Field], shapes: list[Shape], redactions: list[Rectangle]) -> None:
    """Mark the values that are blacked out, or are to be."""
    dark = [s.box for s in shapes if s.is_filled and (s.colour is None or lightness(s.colour) < DARK)]
    doubted = []
    for field in fields:
        if any(box.within(field.box).area > 0.2 * min(box.area, field.box.area) for box in redactions):
            field.unseen = Unseen.COVERED
        elif field.text not in (TICKED, UNTICKED) and sum(box.holds(*field.box.centre) for box in dark) > 1:
            doubted.append(field)  # One of those shapes is the field itself.
    if doubted:
        shown = Rendering(page, union(field.box for field in doubted), 2, is_grey=True)
        for field in doubted:
            core = field.box.grown(-0.2 * min(field.box.width, field.box.height))
            # A short value changes few of a wide field's pixels.
            if shown.is_black(core) and shown[core].max() < DARK:
                field.unseen = Unseen.COVERED


def _is_drawn(page: pdfium.PdfPage, annotation: Any, box: Rectangle) -> bool:
    flags, shown = raw.FPDFAnnot_GetFlags(annotation), Rendering(page, box, 1)
    raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
    ground = Rendering(page, box, 1)
    raw.FPDFAnnot_SetFlags(annotation, flags)
    return not np.array_equal(shown.pixels, ground.pixels)


def _value(form: Any, annotation: Any) -> str:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype == raw.FPDF_ANNOT_FREETEXT:
        return wide_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != raw.FPDF_ANNOT_WIDGET:
        return ""
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if kind in {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}:
        return TICKED if raw.FPDFAnnot_IsChecked(form, annotation) else UNTICKED
    if kind == -1:  # Merging PDFs often loses the form and leaves its fields.
        value = wide_string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        state = wide_string(raw.FPDFAnnot_GetStringValue, annotation, b"AS")
        return UNTICKED if "Off" in (state, value) else TICKED if state else value
    if kind in {raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}:
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        if chosen := [index for index in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, index)]:
            return ", ".join(wide_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, index) for index in chosen)
    is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    return "" if is_secret else wide_string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
