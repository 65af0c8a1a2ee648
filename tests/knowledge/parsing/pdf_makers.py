"""Makers of PDFs with what reportlab's canvas does not offer."""

import io

import pypdf
from pypdf.generic import ArrayObject, DictionaryObject, FloatObject, NameObject, TextStringObject
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.support.files import drawn

SENTENCE = "The salary is 98,000 a year."
FIGURE = (72 + stringWidth("The salary is ", "Helvetica", 12) - 1, 696, stringWidth("98,000", "Helvetica", 12) + 2, 15)


def page_of(*steps):
    """Return a PDF of one page, drawn by each step in turn with a fresh graphics state."""

    def draw(canvas):
        for step in steps:
            canvas.saveState()
            step(canvas)
            canvas.restoreState()

    return drawn(draw)


def text(words, x=72, y=700, size=12, font="Helvetica", colour="black", alpha=1, angle=0, **options):
    def draw(canvas):
        canvas.translate(x, y)
        canvas.rotate(angle)
        canvas.setFont(font, size)
        canvas.setFillColor(colour, alpha)
        canvas.drawString(0, 0, words, **options)

    return draw


def box(area=FIGURE, colour="black", alpha=1):
    def draw(canvas):
        canvas.setFillColor(colour, alpha)
        canvas.rect(*area, stroke=0, fill=1)

    return draw


def pdf_object(value):
    if isinstance(value, pypdf.generic.PdfObject):
        return value
    if isinstance(value, dict):
        return DictionaryObject({NameObject(f"/{key}"): pdf_object(item) for key, item in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(pdf_object, value))
    if isinstance(value, str):
        return NameObject(value) if value.startswith("/") else TextStringObject(value)
    return pypdf.generic.NumberObject(value) if isinstance(value, int) else FloatObject(value)


def edited(pdf, edit):
    writer, output = pypdf.PdfWriter(clone_from=io.BytesIO(pdf)), io.BytesIO()
    edit(writer)
    writer.write(output)
    return output.getvalue()


def annotated(pdf, subtype, area=FIGURE, **entries):
    left, bottom, right, top = area[0], area[1], area[0] + area[2], area[1] + area[3]
    annotation = {"Type": "/Annot", "Subtype": f"/{subtype}", "Rect": [left, bottom, right, top], "F": 4} | entries
    if subtype in ("Highlight", "StrikeOut", "Underline", "Redact"):
        annotation["QuadPoints"] = [left, top, right, top, left, bottom, right, bottom]
    return edited(pdf, lambda writer: writer.add_annotation(0, pdf_object(annotation)))
