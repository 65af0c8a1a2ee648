"""Reads what people filled in or typed onto a page, which is kept in annotations."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.parsing.pages.page import Rectangle, Word

TYPED_SIZE = 10.0
_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def read_fields(document: pdfium.PdfDocument, page: pdfium.PdfPage, turns: int) -> Iterator[Word]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, edges = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        try:
            text = "" if raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN else _value(document.formenv, annotation)
            raw.FPDFAnnot_GetRect(annotation, edges)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
        if text.strip():
            (left, right), (bottom, top) = sorted((edges.left, edges.right)), sorted((edges.bottom, edges.top))
            yield Word(text, Rectangle(left, bottom, right, top).turned(turns), TYPED_SIZE)


def _value(form: Any, annotation: Any) -> str:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != raw.FPDF_ANNOT_WIDGET:
        return ""
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if kind in {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}:
        return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    if kind == -1:  # Merging PDFs often loses the form and leaves its fields.
        value = _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        return "☐" if value == "Off" else value
    if kind in {raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}:
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        if chosen := [index for index in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, index)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, index) for index in chosen)
    is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    return "" if is_secret else _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size + 2)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:size].decode("utf-16-le", errors="ignore").rstrip("\0")
